#include "core/hash.h"
#include "core/memory.h"
#include "io/files/stream.h"
#include <errno.h>
#include <fcntl.h>
#include <gridfold/file.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    HASH_BLOCK = 1 << 20,
    SUFFIX_BYTES = 48
};

struct gfold_draft {
    char *path, *temporary;
    FILE *stream;
    bool committed;
};

static gfold_status refuse_write(const gfold_draft *draft) {
    return GFOLD_FAIL(GFOLD_ERROR_SYSTEM,
                      "cannot write %s: %s; check that its folder exists, is writable and has room",
                      draft->path, strerror(errno));
}

gfold_status gfold_draft_create(const char *path, gfold_draft **draft) {
    static atomic_uint serial;
    GFOLD_REQUIRE(path != NULL && draft != NULL);
    *draft = NULL;
    gfold_status status = GFOLD_OK;
    gfold_draft *created = NULL;
    const size_t bytes = strlen(path) + SUFFIX_BYTES;
    GFOLD_TRY(GFOLD_NEW(created, 1));
    GFOLD_TRY(gfold_copy_text(path, &created->path));
    GFOLD_TRY(GFOLD_NEW(created->temporary, bytes));
    snprintf(created->temporary, bytes, "%s.%ld-%u.draft", path, (long)getpid(),
             atomic_fetch_add(&serial, 1));
    remove(created->temporary); // a killed process may have had our number
    *draft = created;
    created = NULL;
done:
    gfold_draft_destroy(created);
    return status;
}

gfold_status gfold_draft_stream(gfold_draft *draft, FILE **stream) {
    GFOLD_REQUIRE(draft != NULL && stream != NULL);
    if (draft->stream == NULL) {
        draft->stream = gfold_create_stream(draft->temporary, O_TRUNC);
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

gfold_status gfold_draft_commit(gfold_draft *draft) {
    GFOLD_REQUIRE(draft != NULL && !draft->committed);
    if (draft->stream != NULL) {
        GFOLD_CHECK(close_stream(draft));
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
    free(draft->path);
    free(draft->temporary);
    free(draft);
}

gfold_status gfold_file_hash(const char *path, uint64_t *hash) {
    GFOLD_REQUIRE(path != NULL && hash != NULL);
    char *block = NULL;
    GFOLD_CHECK(GFOLD_NEW(block, HASH_BLOCK));
    FILE *file = fopen(path, "rb");
    for (size_t bytes = HASH_BLOCK; file != NULL && bytes == HASH_BLOCK;) {
        bytes = fread(block, 1, HASH_BLOCK, file);
        *hash = gfold_hash(*hash, block, bytes);
    }
    const gfold_status status =
        file != NULL && !ferror(file)
            ? GFOLD_OK
            : GFOLD_FAIL(GFOLD_ERROR_INPUT, "cannot read %s: %s; check the path", path, strerror(errno));
    if (file != NULL) {
        fclose(file);
    }
    free(block);
    return status;
}
