// Strengths scaled to the data; docs/explanation/imaging-model.md gives the reasoning.
#include "core/memory.h"
#include "core/random.h"
#include "core/text.h"
#include "imaging/likelihood/data_term.h"
#include "imaging/model/options.h"
#include "imaging/model/penalty_list.h"
#include <math.h>
#include <stdio.h>

// Each list has this many values, a factor of ten apart.
#define VALUES 5

// What the squared differences between pixels multiply a cell's power by.
static double steepness(const gfold_cells *cells, size_t cell) {
    const double radius =
        2 * GFOLD_PI / cells->info.grid.npix * fmax(hypot(cells->iu[cell], cells->iv[cell]), 1);
    return radius * radius;
}

static gfold_data_scales measure_scales(const gfold_cells *cells, const gfold_image_options *options) {
    const gfold_cells_info *info = &cells->info;
    const double n = info->grid.npix;
    const double area = info->grid.cell * info->grid.cell;
    const double items =
        gfold_data_term_of(options)->counts_visibilities ? (double)info->visibilities : (double)info->count;
    double weight = 0;
    double roughness = 0;
    for (size_t i = 0; i < info->count; i++) {
        weight += info->weight[i];
        roughness += steepness(cells, i) *
                     (info->weight[i] * (info->re[i] * info->re[i] + info->im[i] * info->im[i]) + 1);
    }
    // Unknown phases cancel in a cell's mean, but leave each visibility its power.
    if (options->selfcal != GFOLD_SELFCAL_NONE && cells->info.kept_visibilities) {
        double power = 0;
        for (size_t i = 0; i < info->visibilities; i++) {
            const gfold_kept_visibility *kept = gfold_cells_kept(cells, i);
            power += steepness(cells, kept->cell) *
                     (kept->weight * (kept->re * kept->re + kept->im * kept->im) - 2);
        }
        roughness = fmax(roughness, power);
    }
    return (gfold_data_scales){.slope = area * sqrt(weight / info->channels) / items,
                               .stiffness = area * area * n * n * weight / (2 * items * roughness)};
}

static double middle_value(int index, gfold_data_scales scales, const gfold_image_options *options) {
    return gfold_penalty_list[index].automatic(scales) * gfold_penalty_divisor(index, options);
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

static void write_values(double middle, char text[GFOLD_AUTO_VALUES_TEXT]) {
    size_t length = 0;
    for (int value = 0; value < VALUES; value++) {
        length += write_value(middle, value - VALUES / 2, text + length, GFOLD_NUMBER_TEXT);
        text[length++] = value + 1 < VALUES ? ',' : '\0';
    }
}

gfold_status gfold_image_auto_values(const gfold_cells *cells, const gfold_image_options *options,
                                     const char *name, char values[GFOLD_AUTO_VALUES_TEXT]) {
    GFOLD_REQUIRE(cells != NULL && name != NULL && values != NULL);
    gfold_image_options adopted;
    GFOLD_CHECK(gfold_image_options_adopt(options, &adopted));
    char others[256] = "";
    for (int i = 0; i < GFOLD_PENALTIES; i++) {
        const char *known = gfold_penalty_list[i].description.strength.name;
        if (gfold_penalty_list[i].automatic == NULL) {
            continue;
        }
        if (strcmp(name, known) == 0) {
            write_values(middle_value(i, measure_scales(cells, &adopted), &adopted), values);
            return GFOLD_OK;
        }
        gfold_append(others, sizeof others, "%s%s", others[0] != '\0' ? ", " : "", known);
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "'%s' is not a strength with automatic values; those are %s",
                      name, others);
}

void gfold_image_options_resolve(gfold_image_options *options, const gfold_cells *cells) {
    const gfold_data_scales scales = measure_scales(cells, options);
    for (int i = 0; i < GFOLD_PENALTIES; i++) {
        double *value = (double *)((char *)options + gfold_penalty_list[i].description.strength.offset);
        if (*value == GFOLD_AUTO) {
            char text[GFOLD_NUMBER_TEXT];
            write_value(middle_value(i, scales, options), 0, text, sizeof text);
            gfold_parse_real(text, value);
        }
    }
}
