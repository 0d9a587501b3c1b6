#include "io/arrays/fits_arrays.h"

#include "core/memory.h"
#include "io/arrays/arrays.h"
#include "io/fits/sky_frame.h"

#include <float.h>
#include <math.h>

enum {
    KEYWORD_LENGTH = 8
};

// ---- From arrays

// Whether a name is a keyword that describes the sky. Those on how a file stores its pixels do not apply.
static bool is_about_sky(const char *name) {
    const size_t length = strlen(name);
    char card[FLEN_CARD];
    snprintf(card, sizeof card, "%-8s= 0", name);
    for (char *letter = card; *letter != '\0'; letter++) {
        *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    }
    if (length > KEYWORD_LENGTH || strspn(card, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != length) {
        return false;
    }
    const int kind = fits_get_keyclass(card);
    return kind == TYP_UNIT_KEY || kind == TYP_WCS_KEY || kind == TYP_REFSYS_KEY || kind == TYP_USER_KEY;
}

static void put_keyword(fitsfile *header, const char *name, const gfold_array *value, int *code) {
    if (gfold_array_is_text(value)) {
        char text[FLEN_VALUE];
        const char *given = gfold_array_text(value, value->data);
        snprintf(text, sizeof text, "%s", given != NULL ? given : "");
        gfold_keep_printable(text);
        fits_write_key_str(header, name, text, NULL, code);
        return;
    }
    double parts[2] = {0};
    gfold_array_read_doubles(value, 0, 1, parts);
    if (isnormal(parts[0]) || parts[0] == 0) {
        fits_write_key_dbl(header, name, parts[0], -DBL_DECIMAL_DIG, NULL, code);
    }
}

static bool names_pixels(const char *name) {
    return *name == '\0' || strcmp(name, "pixels") == 0;
}

static gfold_status find_pixels(const char *path, const gfold_arrays *arrays, const gfold_array **pixels) {
    *pixels = NULL;
    for (size_t i = 0; i < gfold_arrays_count(arrays); i++) {
        const char *name = gfold_arrays_name(arrays, i);
        const gfold_array *array = gfold_arrays_get(arrays, i);
        if (names_pixels(name) ? *pixels != NULL : gfold_array_count(array) != 1) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "%s, array '%s': an image is one array, named 'pixels' or unnamed, with a single "
                "value for each keyword of its header",
                path, name);
        }
        *pixels = names_pixels(name) ? array : *pixels;
    }
    if (*pixels == NULL || (*pixels)->rank < 2 || gfold_array_count(*pixels) == 0 ||
        gfold_array_is_complex(*pixels) || gfold_array_is_text(*pixels)) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s holds no image; give real numbers of shape (row, column) or (plane, row, column), "
            "named 'pixels' or unnamed",
            path);
    }
    return GFOLD_OK;
}

gfold_status gfold_fits_from_arrays(const char *path, const gfold_arrays *arrays, const gfold_array **pixels,
                                    fitsfile **header) {
    GFOLD_CHECK(find_pixels(path, arrays, pixels));
    int code = 0;
    fits_create_file(header, GFOLD_FITS_IN_MEMORY, &code);
    GFOLD_CHECK(gfold_fits_check(path, code));
    fits_create_img(*header, BYTE_IMG, 0, NULL, &code);
    for (size_t i = 0; i < gfold_arrays_count(arrays); i++) {
        const char *name = gfold_arrays_name(arrays, i);
        if (!names_pixels(name) && is_about_sky(name)) {
            put_keyword(*header, name, gfold_arrays_get(arrays, i), &code);
        }
    }
    return gfold_fits_check(path, code);
}

void gfold_fits_read_array(const gfold_array *pixels, size_t first, size_t count, double *values) {
    const double least = pixels->type == GFOLD_FLOAT32 ? FLT_MIN : DBL_MIN;
    gfold_array_read_doubles(pixels, first, count, values);
    for (size_t i = 0; i < count; i++) {
        values[i] = fabs(values[i]) < least ? 0 : values[i];
    }
}

// ---- To arrays

static gfold_status read_pixels(fitsfile *file, const char *path, gfold_arrays *arrays) {
    gfold_fits_axis axes[GFOLD_FITS_MAX_AXES];
    gfold_array image = {.type = GFOLD_FLOAT32};
    GFOLD_CHECK(gfold_fits_axes(file, path, axes, &image.rank));
    size_t count = image.rank > 0 && image.rank <= GFOLD_MAX_RANK;
    for (int axis = 0; count > 0 && axis < image.rank; axis++) {
        image.shape[axis] = axes[image.rank - 1 - axis].length;
        count = gfold_product(count, image.shape[axis]);
    }
    if (count == 0 || count > GFOLD_MAX_FITS_PIXELS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has no image of up to %d axes and 2^32 pixels in its primary HDU; give a FITS "
                          "image, not UVFITS or a table",
                          path, GFOLD_MAX_RANK);
    }
    GFOLD_CHECK(gfold_fits_check_length(file, path));
    void *pixels = NULL;
    GFOLD_CHECK(gfold_arrays_allocate(arrays, count, sizeof(float), &pixels));
    int code = 0;
    int bits = 0;
    fits_get_img_type(file, &bits, &code);
    // Looking for blanks among floats, which are NaN already, would flush the smallest to zero.
    fits_read_img_flt(file, 1, 1, (LONGLONG)count, bits > 0 ? NAN : 0, pixels, &(int){0}, &code);
    GFOLD_CHECK(gfold_fits_check(path, code));
    image.data = pixels;
    return gfold_arrays_add_read(arrays, path, "pixels", image);
}

static gfold_status add_value(gfold_arrays *arrays, const char *path, const char *name,
                              gfold_element_type type, const void *value) {
    void *copy = NULL;
    GFOLD_CHECK(gfold_arrays_allocate(arrays, 1, gfold_element_bytes(type), &copy));
    memcpy(copy, value, gfold_element_bytes(type));
    return gfold_arrays_add_read(arrays, path, name, (gfold_array){.data = copy, .type = type});
}

static gfold_status add_text(gfold_arrays *arrays, const char *path, const char *name, const char *text) {
    const char *copy = NULL;
    GFOLD_CHECK(gfold_arrays_keep_text(arrays, text, &copy));
    return add_value(arrays, path, name, GFOLD_TEXT, &copy);
}

// Passes over a card without a value, or with one that is complex or spoilt.
static gfold_status read_keyword(fitsfile *file, const char *path, int number, gfold_arrays *arrays) {
    char name[FLEN_CARD] = "";
    char text[FLEN_CARD] = "";
    char kind = 0;
    int code = 0;
    fits_read_keyn(file, number, name, text, NULL, &code);
    fits_get_keytype(text, &kind, &code);
    gfold_keep_printable(name);
    if (code != 0 || kind == 'X' || *name == '\0' || gfold_arrays_find(arrays, name) != NULL) {
        return GFOLD_OK;
    }
    fits_movabs_key(file, number, &code); // where the search for the name starts
    if (kind == 'C') {
        gfold_fits_text(file, name, 0, text);
        return add_text(arrays, path, name, text);
    }
    if (kind == 'L') {
        return add_value(arrays, path, name, GFOLD_BOOL, &(uint8_t){*text == 'T'});
    }
    LONGLONG whole = 0;
    if (kind == 'I' && fits_read_key_lnglng(file, name, &whole, NULL, &code) == 0) {
        return add_value(arrays, path, name, GFOLD_INT64, &(int64_t){whole});
    }
    const double real = gfold_fits_real(file, name, 0, NAN);
    return isnan(real) ? GFOLD_OK : add_value(arrays, path, name, GFOLD_FLOAT64, &real);
}

// HISTORY and COMMENT each become one text, with a line for each card.
static gfold_status read_remarks(fitsfile *file, const char *path, int cards, const char *keyword,
                                 gfold_arrays *arrays) {
    char *lines = NULL;
    GFOLD_CHECK(GFOLD_NEW(lines, (size_t)cards * FLEN_CARD + 1));
    char *end = lines;
    for (int number = 1; number <= cards; number++) {
        char name[FLEN_CARD] = "";
        char value[FLEN_CARD];
        char remark[FLEN_CARD];
        if (fits_read_keyn(file, number, name, value, remark, &(int){0}) == 0 && strcmp(name, keyword) == 0) {
            gfold_keep_printable(remark);
            end += snprintf(end, FLEN_CARD, "\n%.79s", remark);
        }
    }
    const gfold_status status = end > lines ? add_text(arrays, path, keyword, lines + 1) : GFOLD_OK;
    free(lines);
    return status;
}

gfold_status gfold_fits_to_arrays(const char *path, gfold_arrays *arrays) {
    gfold_status status = GFOLD_OK;
    fitsfile *file = NULL;
    int cards = 0;
    int code = 0;
    GFOLD_TRY(gfold_fits_open(path, &file));
    GFOLD_TRY(read_pixels(file, path, arrays));
    GFOLD_TRY(gfold_fits_check(path, fits_get_hdrspace(file, &cards, NULL, &code)));
    for (int number = 1; number <= cards; number++) {
        GFOLD_TRY(read_keyword(file, path, number, arrays));
    }
    GFOLD_TRY(read_remarks(file, path, cards, "COMMENT", arrays));
    GFOLD_TRY(read_remarks(file, path, cards, "HISTORY", arrays));
done:
    gfold_fits_close(file);
    return status;
}
