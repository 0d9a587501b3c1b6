#include "core/memory.h"
#include "io/survey/identifier.h"
#include "io/survey/survey.h"
#include <gridfold/sdm_family.h>
#include <math.h>
#include <stdio.h>

// As a share of the responses.
#define MANY_ZEROS 0.2

gfold_status gfold_survey_check_options(const gfold_survey_files *files, gfold_sdm_family family,
                                        const gfold_survey_options *options) {
    GFOLD_REQUIRE(gfold_sdm_family_describe(family) != NULL);
    const gfold_sdm_family_info *info = gfold_sdm_family_describe(family);
    if ((options->binomial_size[0] != '\0') != info->has_trials || (options->presence && info->has_trials)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "successes need --binomial-size, --family binomial or "
                                                "beta-binomial, and no --presence; give just those");
    }
    if (options->presence && !info->presences) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--presence gives 0 and 1, which need --family binomial; leave one of the two out");
    }
    if (options->depth_offset && !options->presence && !(info->discrete && isinf(info->most))) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--depth-offset needs counts; use --family poisson or nbinom, or --presence");
    }
    if (options->unsurveyed && info->least < 0) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "the %s family learns each species' mean from that species alone, so it cannot predict one that "
            "was not surveyed; leave out --unsurveyed, or use --family gamma or hurdle-gamma for amounts",
            info->title);
    }
    if (!gfold_path_is_given(files->traits) &&
        (options->unsurveyed || options->trait_formula[strspn(options->trait_formula, "~. ")] != '\0')) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--trait-formula and --unsurveyed need a table of traits; give it with --traits");
    }
    if (options->space_basis > GFOLD_SPACE_NONE && !gfold_path_is_given(files->coords)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--space-basis needs coordinates; give them with --coords");
    }
    return GFOLD_OK;
}

static bool has_column(const gfold_table *table, const char *name) {
    return table != NULL && (gfold_names_find(&table->layout.names, name) != SIZE_MAX ||
                             gfold_names_find(&table->variables, name) != SIZE_MAX);
}

static gfold_status require_column(const gfold_survey *survey, const char *name, const char *option) {
    for (int i = 0; i < GFOLD_TABLE_COUNT; i++) {
        if (has_column(survey->sources[i].table, name)) {
            return GFOLD_OK;
        }
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "no table has a column named \"%s\"; check %s", name, option);
}

gfold_status gfold_survey_check_columns(const gfold_survey *survey, const gfold_table_options *options) {
    if (gfold_names_a_site_column(options->site_column)) {
        GFOLD_CHECK(require_column(survey, options->site_column, "--site-column"));
    }
    for (const char *list = options->text_columns; *(list += strspn(list, ", ")) != '\0';) {
        char name[sizeof options->text_columns];
        const size_t length = strcspn(list, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        GFOLD_CHECK(require_column(survey, name, "--text-columns"));
        list += length;
    }
    return GFOLD_OK;
}

void gfold_survey_warn_of_lacking_species(const gfold_survey *survey, const gfold_observer *observer) {
    const gfold_responses *responses = &survey->responses;
    const gfold_table *table = survey->sources[GFOLD_TABLE_SPECIES].table;
    // A long table may lack a species because it was never found.
    if (responses->lacking > 0 && (!survey->streamed || table->layout.is_long)) {
        gfold_warn(observer, "missing-species", "%s lacks %zu of the model's species, which count as missing",
                   table->path, responses->lacking);
    }
    if (survey->streamed && survey->schema.view.typical_depth > 0 &&
        responses->lacking + responses->missing > 0) {
        gfold_warn(
            observer, "missing-responses",
            "%s lacks some counts, so its totals understate the depths that this model takes from them; fit "
            "with the depth in a column and --offset",
            table->path);
    }
}

gfold_status gfold_survey_check_codes(const gfold_survey *survey) {
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        const gfold_design_recipe *recipe = gfold_design_get_recipe(survey->schema.designs[part]);
        const gfold_source *source = &survey->sources[gfold_survey_table_of(part)];
        for (size_t i = 0; recipe != NULL && i < recipe->inputs->columns; i++) {
            const size_t variable = gfold_frame_find(&source->frame, recipe->inputs->variables[i].name);
            GFOLD_CHECK(variable != SIZE_MAX ? gfold_table_refuse_codes(source->table, variable, false)
                                             : GFOLD_OK);
        }
    }
    const gfold_source *coords = &survey->sources[GFOLD_TABLE_COORDS];
    for (size_t variable = 0; coords->frame.columns == 2 && variable < 2; variable++) {
        GFOLD_CHECK(gfold_table_refuse_codes(coords->table, variable, false));
    }
    return GFOLD_OK;
}

// Spreadsheets often leave absences blank.
static gfold_status review_missing(const gfold_survey *survey, const gfold_observer *observer) {
    const gfold_responses *responses = &survey->responses;
    const gfold_sdm_family_info *family = gfold_sdm_family_describe(survey->schema.view.family);
    const char *path = survey->sources[GFOLD_TABLE_SPECIES].table->path;
    if (responses->missing == 0) {
        return GFOLD_OK;
    }
    if (responses->has_zero || family->least != 0) {
        gfold_log(observer, GFOLD_LOG_NOTE, "%zu responses are missing, and drop out of the likelihood",
                  responses->missing);
        return GFOLD_OK;
    }
    static const char message[] =
        "%s has no 0, and its %zu empty or NA cells count as not surveyed; write 0 for an absence";
    if (family->presences) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, message, path, responses->missing);
    }
    gfold_warn(observer, "missing-responses", message, path, responses->missing);
    return GFOLD_OK;
}

// Site numbers under an unusual name look like counts in one table and like a covariate in the other.
static void warn_of_shared_columns(const gfold_survey *survey, const gfold_observer *observer) {
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        const gfold_design_recipe *recipe = gfold_design_get_recipe(survey->schema.designs[part]);
        for (size_t i = 0; recipe != NULL && i < recipe->inputs->columns; i++) {
            const char *name = recipe->inputs->variables[i].name;
            if (!gfold_name_is_numbered(name) &&
                gfold_names_find(&survey->schema.species, name) != SIZE_MAX) {
                gfold_warn(
                    observer, "species-as-covariate",
                    "\"%s\" is both a species and a covariate; name it in --site-column if it numbers the "
                    "sites, or else take it out of one table",
                    name);
                return;
            }
        }
    }
}

// In a long table, every slip in typing a name makes another species.
static gfold_status warn_of_spellings(const gfold_survey *survey, const gfold_observer *observer) {
    const gfold_table *table = survey->sources[GFOLD_TABLE_SPECIES].table;
    const gfold_names *species = &survey->schema.species;
    gfold_status status = GFOLD_OK;
    gfold_names simple = {0};
    for (size_t j = 0; table->layout.is_long && j < species->count && simple.repeat == 0; j++) {
        char name[GFOLD_TABLE_MAX_NAME + 1];
        gfold_name_simplify(gfold_names_get(species, j), name, sizeof name);
        GFOLD_TRY(gfold_names_add(&simple, name));
        if (simple.repeat != 0) {
            gfold_warn(observer, "similar-levels",
                       "%s has both \"%s\" and \"%s\"; if they are one species, spell them alike",
                       table->path, gfold_names_get(species, gfold_names_find(&simple, name)),
                       gfold_names_get(species, j));
        }
    }
done:
    gfold_names_clear(&simple);
    return status;
}

// Only of the columns in use, since a table may hold dates and codes that no formula names.
static void warn_of_factors(const gfold_survey *survey, const gfold_observer *observer) {
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        const gfold_design_recipe *recipe = gfold_design_get_recipe(survey->schema.designs[part]);
        const gfold_table *table = survey->sources[gfold_survey_table_of(part)].table;
        for (size_t i = 0; recipe != NULL && i < recipe->inputs->columns; i++) {
            const gfold_variable *input = &recipe->inputs->variables[i];
            if (input->levels != NULL) {
                gfold_table_warn_of_factor(table, gfold_frame_find(&table->frame, input->name), observer);
            }
        }
    }
}

// What the responses look like.
typedef struct appearance {
    double count, zeros, least, most;
    bool whole;
} appearance;

static appearance look_at_responses(const gfold_survey *survey) {
    gfold_sdm_survey numbers = survey->numbers;
    appearance seen = {.least = INFINITY, .most = -INFINITY, .whole = true};
    numbers.species = survey->responses.species;
    for (size_t cell = 0; cell < numbers.sites * numbers.species; cell++) {
        const double y = gfold_sdm_survey_response(&numbers, survey->responses.cells, 0, cell);
        if (!isnan(y)) {
            seen = (appearance){seen.count + 1, seen.zeros + (y == 0), fmin(seen.least, y),
                                fmax(seen.most, y), seen.whole && y == floor(y)};
        }
    }
    return seen;
}

// Responses that a family of measurements can take, but that are of another kind.
static gfold_status review_family(const gfold_survey *survey, const gfold_observer *observer) {
    const gfold_sdm_family_info *family = gfold_sdm_family_describe(survey->schema.view.family);
    const char *path = survey->sources[GFOLD_TABLE_SPECIES].table->path;
    if (family->discrete) {
        return GFOLD_OK;
    }
    const appearance seen = look_at_responses(survey);
    const bool has_absences = seen.least == 0 && seen.zeros > MANY_ZEROS * seen.count;
    const char *suited = seen.whole
                             ? (seen.most <= 1 ? "presences, which suit --family binomial"
                                               : "whole numbers, which suit --family nbinom if they are "
                                                 "counts, and ordinal if they are classes")
                             : (seen.most <= 1 ? "between 0 and 1, and cover suits --family hurdle-beta"
                                               : "amounts with absences, which suit --family hurdle-gamma");
    if (family->least >= 0 && seen.whole && seen.most <= 1) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s holds no amounts but %s; use that", path, suited);
    }
    if (family->least < 0 ? has_absences : seen.whole && seen.most <= GFOLD_SDM_MAX_CLASS) {
        gfold_warn(observer, "unsuited-family",
                   "the %s family is for measurements, and %.0f%% of the responses in %s are 0; they are %s",
                   family->title, 100 * seen.zeros / seen.count, path, suited);
    }
    return GFOLD_OK;
}

gfold_status gfold_survey_review(const gfold_survey *survey, const gfold_observer *observer) {
    size_t unseen = 0;
    size_t *counts = NULL;
    GFOLD_CHECK(review_missing(survey, observer));
    GFOLD_CHECK(review_family(survey, observer));
    GFOLD_CHECK(gfold_responses_count_sites(&survey->responses, survey->numbers.sites, &counts));
    for (size_t j = 0; j < survey->responses.species; j++) {
        unseen += counts[j] == 0;
    }
    free(counts);
    if (unseen > 0 && gfold_sdm_family_describe(survey->schema.view.family)->least == 0) {
        gfold_warn(observer, "unseen-species",
                   "%zu of %zu species are never seen, or have no records; their slopes and associations "
                   "say nothing of them; --min-sites 1 leaves them out",
                   unseen, survey->responses.species);
    }
    warn_of_shared_columns(survey, observer);
    warn_of_factors(survey, observer);
    GFOLD_CHECK(warn_of_spellings(survey, observer));
    const gfold_names *sites = survey->lead->names;
    if (sites != NULL && sites->repeat != 0 && survey->schema.view.groupings == 0) {
        gfold_warn(
            observer, "repeated-sites",
            "%s names the site \"%s\" more than once; each row counts as an independent site, in standard "
            "errors and in random folds too. Add (1 | their column) to --formula, and in cv set --split to "
            "\"groups:\" and that column",
            survey->lead->table->path, gfold_names_get(sites, sites->repeat));
    }
    return GFOLD_OK;
}
