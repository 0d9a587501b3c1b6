#include "sdm/families/family.h"

#include <math.h>

#define ADDRESS(name, unused) &gfold_sdm_family_##name,
static const gfold_sdm_family_descriptor *const FAMILIES[] = {GFOLD_SDM_FAMILIES(ADDRESS, )};

const gfold_sdm_family_descriptor *gfold_sdm_family_get(gfold_sdm_family family) {
    return FAMILIES[family];
}

const gfold_sdm_family_info *gfold_sdm_family_describe(gfold_sdm_family family) {
    return (unsigned)family < GFOLD_SDM_FAMILY_COUNT ? &FAMILIES[family]->info : NULL;
}

static const gfold_sdm_family_descriptor *first_part(gfold_sdm_family family) {
    return FAMILIES[family]->presences != NULL ? FAMILIES[family]->presences : FAMILIES[family];
}

const gfold_sdm_family_descriptor *gfold_sdm_family_of(const gfold_sdm_options *options) {
    return first_part(options->family);
}

bool gfold_sdm_amount_options(const gfold_sdm_options *options, gfold_sdm_options *of_amounts) {
    const gfold_sdm_family_info *amounts = FAMILIES[options->family]->info.amounts;
    if (amounts != NULL) {
        *of_amounts = *options;
        of_amounts->family = amounts->family;
        of_amounts->factors = 0;
    }
    return amounts != NULL;
}

size_t gfold_sdm_shape_rows(const gfold_sdm_family_descriptor *family, double least, double most) {
    return family->info.has_classes ? (size_t)fmax(most - least - 1, 0) : family->info.shapes != NULL;
}

void gfold_sdm_shift_shape(gfold_sdm_shape *shape, size_t parameter, double change) {
    if (parameter < shape->count) {
        shape->rows[parameter] += change;
    } else {
        shape->dispersion *= exp(change);
    }
}

const gfold_sdm_family_descriptor *gfold_sdm_marginal_family(const gfold_sdm_options *options) {
    const gfold_sdm_family_descriptor *family = gfold_sdm_family_of(options);
    return family->overdispersed != NULL && options->factors > 0 ? family->overdispersed : family;
}

static double scale_of(gfold_sdm_family family, gfold_sdm_link link) {
    return FAMILIES[family]->info.has_links && link == GFOLD_SDM_PROBIT ? GFOLD_SDM_PROBIT_SCALE : 1;
}

double gfold_sdm_link_scale(const gfold_sdm_options *options) {
    return scale_of(options->family, options->link);
}

double gfold_sdm_null_intercept(const gfold_sdm_options *options, double count, double mean) {
    return gfold_sdm_family_of(options)->start_intercept(count, mean) / gfold_sdm_link_scale(options);
}

double gfold_sdm_draw(gfold_random *random, gfold_sdm_family family, gfold_sdm_link link, double eta,
                      const gfold_sdm_shape *shape) {
    return isnan(eta) ? eta : first_part(family)->draw(random, scale_of(family, link) * eta, shape);
}
