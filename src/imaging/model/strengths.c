// Strengths scaled to the data; docs/imaging-model.md gives the reasoning.
#include "core/memory.h"
#include "core/random.h"
#include "imaging/likelihood/data_term.h"
#include "imaging/model/options.h"
#include <math.h>
#include <stdio.h>

// Each list has this many values, a factor of ten apart.
#define VALUES 5

typedef struct strength {
    const char *name;
    size_t offset;
    double middle;
} strength;

enum {
    STRENGTHS = 5
};

static void scale_strengths(const gfold_cells *cells, const gfold_image_options *options,
                            strength strengths[STRENGTHS]) {
    const gfold_cells_info *info = &cells->info;
    const double n = info->grid.npix;
    const double area = info->grid.cell * info->grid.cell;
    const double items =
        gfold_data_term_of(options)->counts_visibilities ? (double)info->visibilities : (double)info->count;
    double weight = 0;
    double roughness = 0;
    for (size_t i = 0; i < info->count; i++) {
        const double radius = 2 * GFOLD_PI / n * fmax(hypot(info->iu[i], info->iv[i]), 1);
        weight += info->weight[i];
        roughness +=
            radius * radius * (info->weight[i] * (info->re[i] * info->re[i] + info->im[i] * info->im[i]) + 1);
    }
    // The scatter that the noise gives the data term's slope in one pixel.
    const double slope = area * sqrt(weight / info->channels) / items;
    // The inverse variance of differences between pixels, in an image with the data's power spectrum.
    const double stiffness = area * area * n * n * weight / (2 * items * roughness);
    strengths[0] = (strength){"tsv", offsetof(gfold_image_options, tsv), stiffness};
    strengths[1] = (strength){"tv", offsetof(gfold_image_options, tv), slope};
    strengths[2] = (strength){"sparsity", offsetof(gfold_image_options, sparsity), slope};
    strengths[3] =
        (strength){"entropy", offsetof(gfold_image_options, entropy), 0.1 * slope * options->entropy_flux};
    strengths[4] = (strength){"tv-channel", offsetof(gfold_image_options, tv_channel), 0.3 * slope};
}

// Writes a middle value, times a power of ten, to one digit. Returns the length.
static size_t write_value(double middle, int decades, char *text, size_t room) {
    middle = fmin(fmax(middle, 1e-60), 1e26);
    int exponent = (int)floor(log10(middle));
    int digit = (int)lround(middle / pow(10, exponent));
    if (digit == 10) {
        digit = 1;
        exponent++;
    }
    return (size_t)snprintf(text, room, "%de%d", digit, exponent + decades);
}

gfold_status gfold_image_auto_values(const gfold_cells *cells, const gfold_image_options *options,
                                     const char *name, char values[GFOLD_AUTO_VALUES_TEXT]) {
    GFOLD_REQUIRE(cells != NULL && name != NULL && values != NULL);
    gfold_image_options adopted;
    strength strengths[STRENGTHS];
    GFOLD_CHECK(gfold_image_options_adopt(options, &adopted));
    scale_strengths(cells, &adopted, strengths);
    for (size_t i = 0; i < STRENGTHS; i++) {
        if (strcmp(name, strengths[i].name) != 0) {
            continue;
        }
        size_t length = 0;
        for (int value = 0; value < VALUES; value++) {
            length +=
                write_value(strengths[i].middle, value - VALUES / 2, values + length, GFOLD_NUMBER_TEXT);
            values[length++] = value + 1 < VALUES ? ',' : '\0';
        }
        return GFOLD_OK;
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                      "'%s' is not a strength; those are tsv, tv, sparsity, entropy and tv-channel", name);
}

void gfold_image_options_resolve(gfold_image_options *options, const gfold_cells *cells) {
    strength strengths[STRENGTHS];
    scale_strengths(cells, options, strengths);
    for (size_t i = 0; i < STRENGTHS; i++) {
        double *value = (double *)((char *)options + strengths[i].offset);
        if (*value == GFOLD_AUTO) {
            char text[GFOLD_NUMBER_TEXT];
            write_value(strengths[i].middle, 0, text, sizeof text);
            gfold_parse_real(text, value);
        }
    }
}
