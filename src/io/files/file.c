#include "core/memory.h"
#include "io/files/memory_file.h"
#include "io/files/memory_stream.h"
#include "io/files/stream.h"
#include <errno.h>
#include <fcntl.h>
#include <gridfold/file.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    SUFFIX_BYTES = 48
};

struct gfold_draft {
    char *path;
    char *temporary; // NULL for a file in memory, which is gathered in `block`
    gfold_memory_block block;
    FILE *stream;
    bool committed;
};

static gfold_status refuse_write(const gfold_draft *draft) {
    if (draft->temporary == NULL) {
        return gfold_no_memory(draft->block.count + 1, 1);
    }
    return GFOLD_FAIL(GFOLD_ERROR_SYSTEM,
                      "cannot write %s: %s; check that its folder exists, is writable and has room",
                      draft->path, strerror(errno));
}

static gfold_status name_temporary(gfold_draft *draft) {
    static atomic_uint serial;
    const size_t bytes = strlen(draft->path) + SUFFIX_BYTES;
    GFOLD_CHECK(GFOLD_NEW(draft->temporary, bytes));
    snprintf(draft->temporary, bytes, "%s.%ld-%u.draft", draft->path, (long)getpid(),
             atomic_fetch_add(&serial, 1));
    remove(draft->temporary); // a killed process may have had our number
    return GFOLD_OK;
}

gfold_status gfold_draft_create(const char *path, gfold_draft **draft) {
    GFOLD_REQUIRE(path != NULL && draft != NULL);
    *draft = NULL;
    gfold_status status = GFOLD_OK;
    gfold_draft *created = NULL;
    GFOLD_TRY(GFOLD_NEW(created, 1));
    GFOLD_TRY(gfold_copy_text(path, &created->path));
    GFOLD_TRY(gfold_memory_find(path) == NULL ? name_temporary(created) : GFOLD_OK);
    *draft = created;
    created = NULL;
done:
    gfold_draft_destroy(created);
    return status;
}

gfold_status gfold_draft_stream(gfold_draft *draft, FILE **stream) {
    GFOLD_REQUIRE(draft != NULL && stream != NULL);
    if (draft->stream == NULL) {
        draft->stream = draft->temporary != NULL ? gfold_create_stream(draft->temporary, O_TRUNC)
                                                 : gfold_memory_stream(&draft->block);
    }
    *stream = draft->stream;
    return draft->stream != NULL ? GFOLD_OK : refuse_write(draft);
}

const char *gfold_draft_path(const gfold_draft *draft) {
    return draft != NULL ? draft->temporary : NULL;
}

static gfold_status close_stream(gfold_draft *draft) {
    const bool written = fflush(draft->stream) == 0 && !ferror(draft->stream);
    const gfold_status status = written ? GFOLD_OK : refuse_write(draft);
    const bool closed = fclose(draft->stream) == 0;
    draft->stream = NULL;
    return closed || !written ? status : refuse_write(draft);
}

static gfold_status commit_to_memory(gfold_draft *draft) {
    const gfold_memory_block block = draft->block;
    if (block.bytes == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s is in memory; write it through gfold_draft_stream",
                          draft->path);
    }
    draft->block = (gfold_memory_block){0};
    draft->committed = true;
    return gfold_memory_store(draft->path, block.bytes, block.count);
}

gfold_status gfold_draft_commit(gfold_draft *draft) {
    GFOLD_REQUIRE(draft != NULL && !draft->committed);
    if (draft->stream != NULL) {
        GFOLD_CHECK(close_stream(draft));
    }
    if (draft->temporary == NULL) {
        return commit_to_memory(draft);
    }
    const int descriptor = open(draft->temporary, O_WRONLY);
    if (descriptor < 0) {
        return refuse_write(draft);
    }
    draft->committed = fsync(descriptor) == 0 && rename(draft->temporary, draft->path) == 0;
    const gfold_status status = draft->committed ? GFOLD_OK : refuse_write(draft);
    close(descriptor);
    return status;
}

void gfold_draft_destroy(gfold_draft *draft) {
    if (draft == NULL) {
        return;
    }
    if (draft->stream != NULL) {
        fclose(draft->stream);
    }
    if (draft->temporary != NULL && !draft->committed) {
        remove(draft->temporary);
    }
    free(draft->block.bytes);
    free(draft->path);
    free(draft->temporary);
    free(draft);
}
