#include "core/memory.h"
#include "io/files/csv_guard.h"
#include <errno.h>
#include <gridfold/csv.h>
#include <gridfold/file.h>
#include <math.h>

enum {
    LEADING_ZEROS = 4,    // smaller numbers get an exponent
    FLOATS_AT_ONCE = 4096 // bytes gathered for one write
};

struct gfold_csv {
    gfold_draft *draft;
    FILE *stream; // NULL once committed
    char *path;
    bool row_started;
};

gfold_status gfold_csv_create(const char *path, gfold_csv **csv) {
    GFOLD_REQUIRE(path != NULL && csv != NULL);
    gfold_status status = GFOLD_OK;
    gfold_csv *made = NULL;
    *csv = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    GFOLD_TRY(gfold_copy_text(path, &made->path));
    GFOLD_TRY(gfold_draft_create(path, &made->draft));
    GFOLD_TRY(gfold_draft_stream(made->draft, &made->stream));
    *csv = made;
    made = NULL;
done:
    gfold_csv_destroy(made);
    return status;
}

static bool start_cell(gfold_csv *csv) {
    if (csv == NULL || csv->stream == NULL) {
        return false;
    }
    if (csv->row_started) {
        putc(',', csv->stream);
    }
    csv->row_started = true;
    return true;
}

void gfold_csv_text(gfold_csv *csv, const char *text) {
    if (!start_cell(csv) || text == NULL) {
        return;
    }
    const size_t length = strlen(text);
    const bool guarded = gfold_csv_needs_guard(text);
    if (!guarded && length > 0 && text[0] != ' ' && text[length - 1] != ' ' &&
        strpbrk(text, ",;\"\t\r\n") == NULL) {
        fputs(text, csv->stream);
        return;
    }
    fputs(guarded ? "\"'" : "\"", csv->stream);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"') {
            putc('"', csv->stream);
        }
        putc(text[i], csv->stream);
    }
    putc('"', csv->stream);
}

void gfold_csv_names(gfold_csv *csv, const char *names) {
    if (names != NULL && start_cell(csv)) {
        fputs(names, csv->stream);
    }
}

void gfold_csv_integer(gfold_csv *csv, int64_t value) {
    if (start_cell(csv)) {
        fprintf(csv->stream, "%lld", (long long)value);
    }
}

// The spellings that R and pandas both read.
static const char *non_finite_text(double value) {
    if (isnan(value)) {
        return "NA";
    }
    return value > 0 ? "Inf" : "-Inf";
}

void gfold_csv_real(gfold_csv *csv, double value) {
    char text[GFOLD_NUMBER_TEXT];
    gfold_csv_names(csv, isfinite(value) ? gfold_format_real(value, text) : non_finite_text(value));
}

// The fewest decimal digits that read back as `size`, which is about digits x 10^-places.
static uint64_t shortest_digits(float size, int *places) {
    double scale = 1;
    for (*places = 0; size * scale < 1e5; ++*places) {
        scale *= 10;
    }
    for (; (float)(rint(size * scale) / scale) != size; ++*places) {
        scale *= 10;
    }
    uint64_t digits = (uint64_t)rint(size * scale);
    for (; digits % 10 == 0 && *places > 0; digits /= 10) {
        --*places;
    }
    return digits;
}

// printf would take most of the time of predicting at a million sites. Returns the end of the text.
static char *append_float(char *text, float value) {
    const float size = fabsf(value);
    if (size < 10 && size == floorf(size) && value >= 0) {
        *text = (char)('0' + (int)size);
        return text + 1;
    }
    // Within these bounds every power of ten that is needed is exact.
    if (!(size > 1e-13F && size < 1e15F)) {
        char scratch[GFOLD_NUMBER_TEXT];
        return text + sprintf(text, "%s",
                              isfinite(value) ? gfold_format_real(value, scratch) : non_finite_text(value));
    }
    int places = 0;
    char reversed[GFOLD_NUMBER_TEXT];
    int count = 0;
    for (uint64_t digits = shortest_digits(size, &places); digits > 0; digits /= 10) {
        reversed[count++] = (char)('0' + digits % 10);
    }
    const int exponent = places >= count + LEADING_ZEROS ? count - 1 - places : 0;
    places += exponent;
    while (count <= places) {
        reversed[count++] = '0';
    }
    if (value < 0) {
        *text++ = '-';
    }
    while (count-- > 0) {
        *text++ = reversed[count];
        if (count == places && count > 0) {
            *text++ = '.';
        }
    }
    return exponent == 0 ? text : text + sprintf(text, "e%d", exponent);
}

void gfold_csv_floats(gfold_csv *csv, const float *values, size_t count) {
    char text[FLOATS_AT_ONCE + GFOLD_NUMBER_TEXT];
    for (size_t next = 0; values != NULL && next < count && start_cell(csv);) {
        char *end = append_float(text, values[next++]);
        while (next < count && end < text + FLOATS_AT_ONCE) {
            *end++ = ',';
            end = append_float(end, values[next++]);
        }
        fwrite(text, 1, (size_t)(end - text), csv->stream);
    }
}

gfold_status gfold_csv_end_row(gfold_csv *csv) {
    GFOLD_REQUIRE(csv != NULL && csv->stream != NULL);
    csv->row_started = false;
    if (putc('\n', csv->stream) == EOF || ferror(csv->stream)) {
        if (gfold_draft_path(csv->draft) == NULL) {
            return GFOLD_FAIL(GFOLD_ERROR_HOST_MEMORY,
                              "the host has no memory for %s; write it to a disk instead", csv->path);
        }
        return GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot write %s: %s; check that the disk has room", csv->path,
                          strerror(errno));
    }
    return GFOLD_OK;
}

gfold_status gfold_csv_commit(gfold_csv *csv) {
    GFOLD_REQUIRE(csv != NULL && csv->stream != NULL);
    if (csv->row_started) {
        GFOLD_CHECK(gfold_csv_end_row(csv));
    }
    csv->stream = NULL;
    return gfold_draft_commit(csv->draft);
}

void gfold_csv_destroy(gfold_csv *csv) {
    if (csv != NULL) {
        gfold_draft_destroy(csv->draft);
        free(csv->path);
        free(csv);
    }
}
