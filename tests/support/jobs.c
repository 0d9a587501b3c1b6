#include "jobs.h"

#include <math.h>
#include <string.h>

enum {
    BASELINES = 80,
    SITES = 24,
    SPECIES = 4,
    FOLDS = 2
};

static gfold_status grid_source(gfold_cells **cells) {
    const gfold_image_grid grid = {JOB_NPIX, 0.1};
    const double step = 1 / (grid.npix * grid.cell * GFOLD_ARCSEC);
    double u[BASELINES], v[BASELINES], re[BASELINES], im[BASELINES], weight[BASELINES];
    for (int i = 0; i < BASELINES; i++) {
        const double radius = 0.05 * i;
        u[i] = step * radius * cos(2.4 * i);
        v[i] = step * radius * sin(2.4 * i);
        re[i] = exp(-radius * radius / 8);
        im[i] = 0;
        weight[i] = 100;
    }
    // This file is compiled as C++17 too, which has no designated initializers.
    gfold_visibilities block;
    memset(&block, 0, sizeof block);
    block.size = sizeof block;
    block.count = BASELINES;
    block.u = u;
    block.v = v;
    block.re = re;
    block.im = im;
    block.weight = weight;
    gfold_status status = GFOLD_OK;
    gfold_gridder *gridder = NULL;
    GFOLD_TRY(gfold_gridder_create(grid, 1, true, &gridder));
    GFOLD_TRY(gfold_gridder_add(gridder, &block));
    GFOLD_TRY(gfold_gridder_finish(gridder, cells));
done:
    gfold_gridder_destroy(gridder);
    return status;
}

gfold_status job_image_data(gfold_context *context, gfold_image_data **data) {
    gfold_status status = GFOLD_OK;
    gfold_cells *cells = NULL;
    gfold_folds *folds = NULL;
    GFOLD_TRY(grid_source(&cells));
    GFOLD_TRY(gfold_cells_folds(cells, FOLDS, 1, NULL, &folds));
    GFOLD_TRY(gfold_image_data_create(context, cells, folds, NULL, data));
done:
    gfold_folds_destroy(folds);
    gfold_cells_destroy(cells);
    return status;
}

gfold_status job_species_data(gfold_context *context, gfold_sdm_data **data) {
    double gradient[SITES];
    uint8_t present[SITES][SPECIES];
    for (int site = 0; site < SITES; site++) {
        gradient[site] = site;
        for (int species = 0; species < SPECIES; species++) {
            present[site][species] = site + (site * 7 + species) % 5 > 9 + 3 * species;
        }
    }
    gfold_sdm_survey survey;
    memset(&survey, 0, sizeof survey);
    survey.size = sizeof survey;
    survey.sites = SITES;
    survey.species = SPECIES;
    survey.env_columns = 1;
    survey.env = gradient;
    gfold_status status = GFOLD_OK;
    gfold_folds *folds = NULL;
    GFOLD_TRY(gfold_sdm_data_create(context, &survey, data));
    GFOLD_TRY(gfold_sdm_data_add_responses(*data, present, SITES));
    GFOLD_TRY(gfold_folds_random(SITES, FOLDS, 1, &folds));
    GFOLD_TRY(gfold_sdm_data_set_folds(*data, folds));
done:
    gfold_folds_destroy(folds);
    return status;
}

static gfold_image_options image_options(const job_settings *settings) {
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    options.max_evaluations = settings->steps;
    options.tsv = 1e-6;
    if (settings->varied) {
        options.likelihood = GFOLD_LIKELIHOOD_EXACT;
        options.tv = options.sparsity = options.entropy = 1e-6;
        options.total_flux = 1;
        options.smoothing = 0.05;
    }
    return options;
}

static gfold_sdm_options species_options(const job_settings *settings) {
    gfold_sdm_options options;
    gfold_sdm_options_init(&options, sizeof options);
    options.epochs = settings->steps;
    options.batch = SITES;
    options.factors = 2;
    options.samples = 16;
    options.score_samples = 16;
    options.sampler = settings->varied ? GFOLD_SDM_SAMPLER_POSTERIOR : GFOLD_SDM_SAMPLER_PRIOR;
    if (settings->varied) {
        memcpy(options.env.hidden, "4", 2);
        options.assoc_l1 = 1e-3;
    }
    if (settings->learned) {
        // Every epoch stalls, so that six of them reach the Newton steps.
        options.shrinkage = GFOLD_AUTO;
        options.sampler = GFOLD_SDM_SAMPLER_POSTERIOR;
        options.patience = 1;
        options.tolerance = 1;
    }
    return options;
}

static gfold_status tune(const job_settings *settings, gfold_problem *problem, const char *option,
                         double *score) {
    const gfold_axis axis = {option, "1e-6,0.25"};
    gfold_status status = GFOLD_OK;
    gfold_search *search = NULL;
    int best = 0;
    gfold_run_options run;
    gfold_run_options_init(&run, sizeof run);
    run.jobs_per_device = settings->workers;
    GFOLD_TRY(gfold_search_create(problem, &axis, 1, NULL, &search));
    GFOLD_TRY(gfold_search_run(search, &problem, 1, &run, settings->observer));
    GFOLD_TRY(gfold_search_best(search, &best));
    gfold_search_score(search, best, score, NULL);
done:
    gfold_search_destroy(search);
    return status;
}

gfold_status job_fit_image(const job_settings *settings, double *result) {
    const gfold_image_options options = image_options(settings);
    gfold_status status = GFOLD_OK;
    gfold_image_data *data = NULL;
    gfold_image_model *model = NULL;
    float image[JOB_NPIX * JOB_NPIX];
    GFOLD_TRY(job_image_data(settings->context, &data));
    GFOLD_TRY(gfold_image_model_create(data, &options, &model));
    GFOLD_TRY(gfold_image_model_fit(model, GFOLD_NO_FOLD, settings->observer, NULL, 0));
    GFOLD_TRY(gfold_image_model_get_image(model, image));
    *result = 0;
    for (int pixel = 0; pixel < JOB_NPIX * JOB_NPIX; pixel++) {
        *result += 0.01 * image[pixel];
    }
done:
    gfold_image_model_destroy(model);
    gfold_image_data_destroy(data);
    return status;
}

gfold_status job_search_image(const job_settings *settings, double *result) {
    const gfold_image_options options = image_options(settings);
    gfold_status status = GFOLD_OK;
    gfold_image_data *data = NULL;
    gfold_problem *problem = NULL;
    GFOLD_TRY(job_image_data(settings->context, &data));
    GFOLD_TRY(gfold_image_problem_create(data, &options, &problem));
    GFOLD_TRY(tune(settings, problem, "tsv", result));
done:
    gfold_problem_destroy(problem);
    gfold_image_data_destroy(data);
    return status;
}

gfold_status job_fit_species(const job_settings *settings, double *result) {
    const gfold_sdm_options options = species_options(settings);
    gfold_status status = GFOLD_OK;
    gfold_sdm_data *data = NULL;
    gfold_sdm_model *model = NULL;
    gfold_sdm_metrics metrics;
    GFOLD_TRY(job_species_data(settings->context, &data));
    GFOLD_TRY(gfold_sdm_fit(data, GFOLD_NO_FOLD, &options, settings->observer, &model));
    GFOLD_TRY(gfold_sdm_evaluate(model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN, NULL, &metrics, sizeof metrics,
                                 NULL));
    *result = metrics.log_loss;
done:
    gfold_sdm_model_destroy(model);
    gfold_sdm_data_destroy(data);
    return status;
}

gfold_status job_search_species(const job_settings *settings, double *result) {
    const gfold_sdm_options options = species_options(settings);
    gfold_status status = GFOLD_OK;
    gfold_sdm_data *data = NULL;
    gfold_problem *problem = NULL;
    GFOLD_TRY(job_species_data(settings->context, &data));
    GFOLD_TRY(gfold_sdm_problem_create(data, &options, &problem));
    GFOLD_TRY(tune(settings, problem, "env-l2", result));
done:
    gfold_problem_destroy(problem);
    gfold_sdm_data_destroy(data);
    return status;
}
