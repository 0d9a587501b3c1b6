// An npz file's members, as arrays.
#include "core/memory.h"
#include "io/arrays/arrays.h"
#include "io/npz/npz.h"

static gfold_status read_texts(gfold_npz *archive, const char *name, gfold_arrays *arrays,
                               const char **copies) {
    char **texts = NULL;
    size_t count = 0;
    gfold_status status = gfold_npz_read_texts(archive, name, &texts, &count);
    for (size_t i = 0; status == GFOLD_OK && i < count; i++) {
        status = gfold_arrays_keep_text(arrays, texts[i], &copies[i]);
    }
    gfold_npz_free_texts(texts, count);
    return status;
}

static gfold_status read_member(gfold_npz *archive, const char *path, const char *name,
                                gfold_arrays *arrays) {
    gfold_status status = GFOLD_OK;
    gfold_npy *member = NULL;
    void *data = NULL;
    GFOLD_CHECK(gfold_npy_open(archive, name, &member));
    const gfold_npy_header *header = gfold_npy_describe(member);
    gfold_array array = {.rank = (int)header->rank};
    memcpy(array.shape, header->shape, sizeof array.shape);
    const bool as_stored = gfold_npy_element_type(header, &array.type);
    GFOLD_TRY(gfold_arrays_allocate(arrays, header->count, gfold_element_bytes(array.type), &data));
    if (array.type == GFOLD_TEXT) {
        GFOLD_TRY(read_texts(archive, name, arrays, data));
    } else {
        GFOLD_TRY(as_stored ? gfold_npy_read_stored(member, data)
                            : gfold_npy_read_doubles(member, header->count, data));
    }
    array.data = data;
    status = gfold_arrays_add_read(arrays, path, name, array);
done:
    gfold_npy_close(member);
    return status;
}

gfold_status gfold_npz_to_arrays(const char *path, gfold_arrays *arrays) {
    gfold_npz *archive = NULL;
    char name[GFOLD_NPZ_NAME_SIZE];
    gfold_status status = gfold_npz_open(path, &archive);
    for (size_t i = 0; status == GFOLD_OK && gfold_npz_name(archive, i, name); i++) {
        status =
            gfold_arrays_find(arrays, name) == NULL ? read_member(archive, path, name, arrays) : GFOLD_OK;
    }
    gfold_npz_close(archive);
    return status;
}
