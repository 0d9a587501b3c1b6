#include "io/tables/names.h"
#include "core/hash.h"
#include "core/memory.h"

const char *gfold_names_get(const gfold_names *names, size_t index) {
    return names->text + names->starts[index];
}

// The slot that holds this name, or the free one where it belongs.
static uint32_t *slot_for(const gfold_names *names, const char *name) {
    size_t slot = gfold_hash_text(0, name) & (names->slot_count - 1);
    while (names->slots[slot] != 0 && strcmp(gfold_names_get(names, names->slots[slot] - 1), name) != 0) {
        slot = (slot + 1) & (names->slot_count - 1);
    }
    return &names->slots[slot];
}

static void index_name(gfold_names *names, size_t index) {
    uint32_t *slot = slot_for(names, gfold_names_get(names, index));
    if (*slot == 0) {
        *slot = (uint32_t)index + 1;
    } else if (names->repeat == 0) {
        names->repeat = index;
    }
}

static gfold_status grow_index(gfold_names *names) {
    const size_t slot_count = GFOLD_MAX(2 * names->slot_count, 8);
    uint32_t *slots = NULL;
    GFOLD_CHECK(GFOLD_NEW(slots, slot_count));
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    for (size_t i = 0; i < names->count; i++) {
        index_name(names, i);
    }
    return GFOLD_OK;
}

gfold_status gfold_names_add(gfold_names *names, const char *name) {
    const size_t bytes = strlen(name) + 1;
    if (2 * names->count >= names->slot_count) {
        GFOLD_CHECK(grow_index(names));
    }
    GFOLD_CHECK(GFOLD_RESERVE(names->text, names->text_capacity, names->length + bytes));
    GFOLD_CHECK(GFOLD_RESERVE(names->starts, names->start_capacity, names->count + 1));
    memcpy(names->text + names->length, name, bytes);
    names->starts[names->count] = names->length;
    names->length += bytes;
    index_name(names, names->count++);
    return GFOLD_OK;
}

gfold_status gfold_names_add_all(gfold_names *names, const char *const *list, size_t count) {
    for (size_t index = 0; index < count; index++) {
        GFOLD_REQUIRE(list[index] != NULL);
        GFOLD_CHECK(gfold_names_add(names, list[index]));
    }
    return GFOLD_OK;
}

gfold_status gfold_names_include(gfold_names *names, const char *name, size_t *index) {
    const size_t found = gfold_names_find(names, name);
    if (index != NULL) {
        *index = found != SIZE_MAX ? found : names->count;
    }
    return found != SIZE_MAX ? GFOLD_OK : gfold_names_add(names, name);
}

gfold_status gfold_names_split(const char *list, gfold_names *names) {
    gfold_status status = GFOLD_OK;
    char *item = NULL;
    GFOLD_CHECK(gfold_copy_text(list, &item));
    for (; status == GFOLD_OK && *(list += strspn(list, ", ")) != '\0'; list += strcspn(list, ",")) {
        size_t length = strcspn(list, ",");
        while (list[length - 1] == ' ') {
            length--;
        }
        memcpy(item, list, length);
        item[length] = '\0';
        status = gfold_names_add(names, item);
    }
    free(item);
    return status;
}

size_t gfold_names_find(const gfold_names *names, const char *name) {
    const uint32_t slot = names->count > 0 ? *slot_for(names, name) : 0;
    return slot > 0 ? slot - 1 : SIZE_MAX;
}

gfold_status gfold_names_list(const gfold_names *names, const char ***list) {
    GFOLD_CHECK(GFOLD_NEW(*list, names->count));
    for (size_t i = 0; i < names->count; i++) {
        (*list)[i] = gfold_names_get(names, i);
    }
    return GFOLD_OK;
}

void gfold_names_clear(gfold_names *names) {
    free(names->text);
    free(names->starts);
    free(names->slots);
    *names = (gfold_names){0};
}

void gfold_name_simplify(const char *name, char *simple, size_t size) {
    size_t length = 0;
    for (; *name != '\0' && length + 1 < size; name++) {
        if (strchr(" _.-#", *name) == NULL) {
            simple[length++] = (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
        }
    }
    simple[length] = '\0';
}
