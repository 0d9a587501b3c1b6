#include "io/fits/fits_file.h"

#include "io/files/memory_file.h"
#include "io/fits/sky_frame.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

gfold_status gfold_fits_check(const char *path, int code) {
    if (code == 0) {
        return GFOLD_OK;
    }
    char cause[FLEN_STATUS];
    fits_get_errstatus(code, cause);
    fits_clear_errmsg();
    return GFOLD_FAIL(code == MEMORY_ALLOCATION ? GFOLD_ERROR_HOST_MEMORY : GFOLD_ERROR_INPUT,
                      "%s cannot be read as FITS (%s); check that it is there and complete", path, cause);
}

static gfold_status open_in_memory(gfold_memory_file *memory, fitsfile **file) {
    GFOLD_CHECK(gfold_memory_check_written(memory));
    // CFITSIO would read the whole of a last block that is short.
    if (memory->count == 0 || memory->count % GFOLD_FITS_BLOCK != 0) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s cannot be read as FITS: its %zu bytes are not whole blocks of %d; check that it is complete",
            memory->path, memory->count, GFOLD_FITS_BLOCK);
    }
    int code = 0;
    fits_open_memfile(file, GFOLD_FITS_IN_MEMORY, READONLY, &memory->bytes, &memory->count, 0, NULL, &code);
    return gfold_fits_check(memory->path, code);
}

gfold_status gfold_fits_open(const char *path, fitsfile **file) {
    gfold_memory_file *memory = gfold_memory_find(path);
    *file = NULL;
    if (memory != NULL) {
        return open_in_memory(memory, file);
    }
    // CFITSIO would take another file, with a compressor's suffix, in place of one that is missing.
    struct stat found;
    int code = stat(path, &found) == 0 ? 0 : FILE_NOT_OPENED;
    fits_open_diskfile(file, path, READONLY, &code);
    return gfold_fits_check(path, code);
}

void gfold_fits_close(fitsfile *file) {
    int code = 0;
    if (file != NULL) {
        fits_close_file(file, &code);
    }
}

gfold_status gfold_fits_check_length(fitsfile *file, const char *path) {
    int code = 0;
    LONGLONG start = 0;
    LONGLONG end = 0;
    fits_get_hduaddrll(file, NULL, &start, &end, &code);
    GFOLD_CHECK(gfold_fits_check(path, code));
    if (end < start || end - GFOLD_FITS_BLOCK >= file->Fptr->logfilesize) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s ends before its data does; copy or export it again", path);
    }
    return GFOLD_OK;
}

static bool read_keyword(fitsfile *file, int type, const char *keyword, int index, void *value) {
    char name[FLEN_KEYWORD];
    snprintf(name, sizeof name, "%s%.0d", keyword, index);
    int code = 0;
    fits_write_errmark();
    fits_read_key(file, type, name, value, NULL, &code);
    fits_clear_errmark();
    return code == 0;
}

double gfold_fits_real(fitsfile *file, const char *keyword, int index, double otherwise) {
    double value = 0;
    return read_keyword(file, TDOUBLE, keyword, index, &value) && isfinite(value) ? value : otherwise;
}

void gfold_fits_text(fitsfile *file, const char *keyword, int index, char text[FLEN_VALUE]) {
    if (!read_keyword(file, TSTRING, keyword, index, text)) {
        text[0] = '\0';
    }
    gfold_keep_printable(text);
}

gfold_fits_axis gfold_fits_describe_axis(fitsfile *file, int number, size_t length) {
    gfold_fits_axis axis = {.length = length,
                            .value = gfold_fits_real(file, "CRVAL", number, 0),
                            .step = gfold_fits_real(file, "CDELT", number, 1),
                            .reference = gfold_fits_real(file, "CRPIX", number, 1)};
    gfold_fits_text(file, "CTYPE", number, axis.type);
    return axis;
}

gfold_status gfold_fits_axes(fitsfile *file, const char *path, gfold_fits_axis axes[GFOLD_FITS_MAX_AXES],
                             int *count) {
    LONGLONG lengths[GFOLD_FITS_MAX_AXES] = {0};
    int code = 0;
    fits_get_img_paramll(file, GFOLD_FITS_MAX_AXES, NULL, count, lengths, &code);
    GFOLD_CHECK(gfold_fits_check(path, code));
    if (*count > GFOLD_FITS_MAX_AXES) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has %d axes, and the limit is %d", path, *count,
                          GFOLD_FITS_MAX_AXES);
    }
    for (int i = 0; i < *count; i++) {
        axes[i] = gfold_fits_describe_axis(file, i + 1, (size_t)lengths[i]);
    }
    return GFOLD_OK;
}
