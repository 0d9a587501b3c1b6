#include "core/memory.h"
#include "core/sized.h"
#include "io/fits/sky_frame.h"
#include "io/npz/npz.h"

#include <gridfold/observation.h>

// The arrays of the file, each of shape (channel, row).
typedef struct arrays {
    size_t channels, rows;
    size_t *filled; // rows of each channel
    double *u, *v, *weight, *data;
} arrays;

static gfold_status arrange(const gfold_visibilities *block, arrays *made) {
    GFOLD_CHECK(GFOLD_NEW(made->filled, made->channels));
    for (size_t i = 0; i < block->count; i++) {
        const size_t channel = block->channel == NULL ? 0 : block->channel[i];
        GFOLD_REQUIRE(channel < made->channels);
        made->filled[channel]++;
        made->rows = GFOLD_MAX(made->rows, made->filled[channel]);
    }
    const size_t count = gfold_product(made->channels, made->rows);
    GFOLD_CHECK(GFOLD_NEW(made->u, count));
    GFOLD_CHECK(GFOLD_NEW(made->v, count));
    GFOLD_CHECK(GFOLD_NEW(made->weight, count));
    GFOLD_CHECK(GFOLD_NEW(made->data, 2 * count));
    memset(made->filled, 0, made->channels * sizeof *made->filled);
    for (size_t i = 0; i < block->count; i++) {
        const size_t channel = block->channel == NULL ? 0 : block->channel[i];
        const size_t place = channel * made->rows + made->filled[channel]++;
        made->u[place] = block->u[i];
        made->v[place] = block->v[i];
        made->weight[place] = block->weight[i];
        made->data[2 * place] = block->re[i];
        made->data[2 * place + 1] = block->im[i];
    }
    return GFOLD_OK;
}

static gfold_npz_member column(const arrays *made, const char *name, gfold_npy_kind kind,
                               const double *values) {
    const size_t width = (kind == GFOLD_NPY_COMPLEX ? 2 : 1) * sizeof *values;
    if (made->channels == 1) {
        return (gfold_npz_member){name, kind, width, 1, {made->rows}, values};
    }
    return (gfold_npz_member){name, kind, width, 2, {made->channels, made->rows}, values};
}

// Appends what is known of the frame, so that an image of this file gets the header of the original's.
static size_t describe_frame(const gfold_sky_frame *frame, gfold_npz_member *members) {
    const gfold_npz_member described[] = {
        {"object", GFOLD_NPY_TEXT, .values = &frame->object},
        {"telescope", GFOLD_NPY_TEXT, .values = &frame->telescope},
        {"celestial_system", GFOLD_NPY_TEXT, .values = &frame->celestial_system},
        {"spectral_system", GFOLD_NPY_TEXT, .values = &frame->spectral_system},
        {"equinox", GFOLD_NPY_FLOAT, sizeof(double), .values = &frame->equinox},
        {"rest_frequency_hz", GFOLD_NPY_FLOAT, sizeof(double), .values = &frame->rest_frequency},
        {"start_mjd", GFOLD_NPY_FLOAT, sizeof(double), .values = &frame->start_mjd}};
    size_t count = 0;
    for (const gfold_npz_member *member = described; member < described + GFOLD_COUNT_OF(described);
         member++) {
        if (member->kind == GFOLD_NPY_TEXT ? *(const char *const *)member->values != NULL
                                           : *(const double *)member->values > 0) {
            members[count++] = *member;
        }
    }
    return count;
}

static gfold_status write_arrays(const char *path, const arrays *made, const gfold_sky_frame *frame) {
    const double unit = 1;
    const double pointing[] = {frame->ra, frame->dec};
    gfold_npz_member members[14] = {column(made, "uu", GFOLD_NPY_FLOAT, made->u),
                                    column(made, "vv", GFOLD_NPY_FLOAT, made->v),
                                    column(made, "data", GFOLD_NPY_COMPLEX, made->data),
                                    column(made, "weight", GFOLD_NPY_FLOAT, made->weight),
                                    {"uv_unit_lambda", GFOLD_NPY_FLOAT, sizeof unit, 0, {0}, &unit}};
    size_t count = 5;
    if (frame->frequency != NULL) {
        members[count++] = (gfold_npz_member){"frequency_hz",   GFOLD_NPY_FLOAT, sizeof(double), 1,
                                              {made->channels}, frame->frequency};
    }
    if (frame->has_pointing) {
        members[count++] =
            (gfold_npz_member){"pointing_deg", GFOLD_NPY_FLOAT, sizeof(double), 1, {2}, pointing};
    }
    count += describe_frame(frame, members + count);
    return gfold_npz_write(path, members, count);
}

gfold_status gfold_visibilities_write(const char *path, const gfold_visibilities *block, int channels,
                                      const gfold_sky_frame *frame) {
    GFOLD_ADOPT(gfold_visibilities, block);
    GFOLD_REQUIRE(path != NULL && channels > 0);
    GFOLD_REQUIRE(block->u != NULL && block->v != NULL && block->weight != NULL);
    GFOLD_REQUIRE(block->re != NULL && block->im != NULL);
    gfold_sky_frame adopted;
    GFOLD_CHECK(gfold_frame_adopt(frame, &adopted));
    gfold_status status = GFOLD_OK;
    arrays made = {.channels = (size_t)channels};
    GFOLD_TRY(arrange(block, &made));
    GFOLD_TRY(write_arrays(path, &made, &adopted));
done:
    free(made.filled);
    free(made.u);
    free(made.v);
    free(made.weight);
    free(made.data);
    return status;
}
