// Times imaging and prints one line of JSON.
//
//     bench_imaging DEVICE WORK FILE NPIX CELL [OPTION=VALUE]...
//
// WORK is `grid`, `fit`, `profile` (a fit, with each kernel's time) or `search` (over the options that are
// given as lists). Beside the model's options there are `folds`, `repeats` of a fit, and `jobs`.
#include "core/memory.h"
#include "core/progress.h"
#include <gridfold/gridfold.h>
#include <gridfold/io.h>

typedef struct job {
    gfold_image_options options;
    gfold_context_options context_options;
    gfold_run_options run_options;
    gfold_axis axes[GFOLD_MAX_AXES];
    size_t axis_count;
    int fold_count, repeats;
    double started;
    gfold_observation *observation;
    gfold_gridder *gridder;
    double gridder_seconds;
    gfold_cells *cells;
    gfold_folds *folds;
    gfold_context *context;
    gfold_image_data *data;
    gfold_image_model *model;
    gfold_problem *problem;
    gfold_search *search;
} job;

static gfold_status read_option(job *work, char *name) {
    char *value = strchr(name, '=');
    GFOLD_REQUIRE(value != NULL && work->axis_count < GFOLD_MAX_AXES);
    *value++ = '\0';
    if (strchr(value, ',') != NULL) {
        work->axes[work->axis_count++] = (gfold_axis){name, value};
    } else if (strcmp(name, "folds") == 0) {
        work->fold_count = (int)strtol(value, NULL, 10);
    } else if (strcmp(name, "repeats") == 0) {
        work->repeats = (int)strtol(value, NULL, 10);
    } else if (strcmp(name, "jobs") == 0) {
        work->run_options.jobs_per_device = (int)strtol(value, NULL, 10);
    } else {
        return gfold_options_set(gfold_image_option_table(), &work->options, name, value);
    }
    return GFOLD_OK;
}

static gfold_status load(job *work, const char *path, gfold_image_grid grid) {
    const bool exact = work->options.likelihood != GFOLD_LIKELIHOOD_GRIDDED;
    GFOLD_CHECK(gfold_observation_open(&path, NULL, 1, NULL, NULL, &work->observation));
    GFOLD_CHECK(gfold_observation_grid(work->observation, grid, exact, NULL, &work->cells));
    const gfold_cells_info *info = gfold_cells_get_info(work->cells);
    double power = 0;
    int reach = 0;
    for (size_t i = 0; i < info->count; i++) {
        power += info->weight[i] * (info->re[i] * info->re[i] + info->im[i] * info->im[i]);
        reach = GFOLD_MAX(reach, abs(info->iu[i]));
    }
    printf("\"load_seconds\": %.9g, \"cells\": %zu, \"power\": %.15g, \"columns\": %d",
           gfold_seconds() - work->started, info->count, power, reach + 1);
    return work->fold_count > 0 ? gfold_cells_folds(work->cells, work->fold_count, 0, NULL, &work->folds)
                                : GFOLD_OK;
}

static gfold_status add_timed(void *user, const gfold_visibilities *block) {
    job *work = user;
    const double started = gfold_seconds();
    GFOLD_CHECK(gfold_gridder_add(work->gridder, block));
    work->gridder_seconds += gfold_seconds() - started;
    return GFOLD_OK;
}

// Grids the file again, and times the gridder without the reading and the checks.
static gfold_status time_gridder(job *work) {
    gfold_cells *cells = NULL;
    GFOLD_CHECK(gfold_gridder_create(gfold_cells_get_info(work->cells)->grid, 1, false, &work->gridder));
    GFOLD_CHECK(gfold_observation_read(work->observation, add_timed, work, NULL));
    const double started = gfold_seconds();
    GFOLD_CHECK(gfold_gridder_finish(work->gridder, &cells));
    printf(", \"grid_seconds\": %.9g", work->gridder_seconds + gfold_seconds() - started);
    gfold_cells_destroy(cells);
    return GFOLD_OK;
}

// Each fit starts afresh. Its `ready` is the time from the program's start to its own.
static gfold_status time_fits(job *work) {
    GFOLD_CHECK(gfold_image_data_create(work->context, work->cells, NULL, NULL, &work->data));
    printf(", \"fits\": [");
    for (int repeat = 0; repeat < work->repeats; repeat++) {
        gfold_image_fit fit;
        size_t count = 0;
        gfold_image_model_destroy(work->model);
        GFOLD_CHECK(gfold_image_model_create(work->data, &work->options, &work->model));
        gfold_profile_reset(work->context);
        const double ready = gfold_seconds() - work->started;
        GFOLD_CHECK(gfold_image_model_fit(work->model, GFOLD_NO_FOLD, NULL, &fit, sizeof fit));
        const gfold_image_step *history = gfold_image_model_history(work->model, &count);
        printf("%s{\"ready\": %.9g, \"loss\": %.9g, \"converged\": %d, \"history\": [",
               repeat > 0 ? ", " : "", ready, fit.loss, fit.converged);
        for (size_t i = 0; i < count; i++) {
            printf("%s[%.9g, %.9g]", i > 0 ? ", " : "", history[i].seconds, history[i].loss);
        }
        printf("]}");
    }
    printf("], \"kernels\": {");
    gfold_profile_entry entry;
    for (size_t i = 0; gfold_profile_get(work->context, i, &entry, sizeof entry); i++) {
        printf("%s\"%s\": [%lld, %.9g]", i > 0 ? ", " : "", entry.name, (long long)entry.calls,
               entry.seconds);
    }
    printf("}");
    return GFOLD_OK;
}

static gfold_status time_search(job *work) {
    const double started = gfold_seconds();
    GFOLD_CHECK(gfold_image_data_create(work->context, work->cells, work->folds, NULL, &work->data));
    GFOLD_CHECK(gfold_image_problem_create(work->data, &work->options, &work->problem));
    GFOLD_CHECK(gfold_search_create(work->problem, work->axes, work->axis_count, NULL, &work->search));
    GFOLD_CHECK(gfold_search_run(work->search, &work->problem, 1, &work->run_options, NULL));
    printf(", \"seconds\": %.9g, \"tasks\": [", gfold_seconds() - started);
    const int folds = gfold_search_fold_count(work->search);
    for (int i = 0; i < gfold_search_setting_count(work->search) * folds; i++) {
        const gfold_task_result *task = gfold_search_result(work->search, i / folds, i % folds);
        printf("%s{\"converged\": %d, \"evaluations\": %lld, \"loss\": %.9g, \"test\": %.9g}",
               i > 0 ? ", " : "", task->state == GFOLD_TASK_CONVERGED, (long long)task->steps,
               task->metrics[0], task->test);
    }
    printf("]");
    return GFOLD_OK;
}

static gfold_status run(job *work, int argc, char **argv) {
    GFOLD_REQUIRE(argc >= 6);
    const char *kind = argv[2];
    gfold_image_options_init(&work->options, sizeof work->options);
    gfold_context_options_init(&work->context_options, sizeof work->context_options);
    gfold_run_options_init(&work->run_options, sizeof work->run_options);
    for (int i = 6; i < argc; i++) {
        GFOLD_CHECK(read_option(work, argv[i]));
    }
    printf("{");
    GFOLD_CHECK(
        load(work, argv[3], (gfold_image_grid){(int)strtol(argv[4], NULL, 10), strtod(argv[5], NULL)}));
    if (strcmp(kind, "grid") == 0) {
        GFOLD_CHECK(time_gridder(work));
    } else {
        gfold_context_usage usage;
        work->context_options.profile = strcmp(kind, "profile") == 0;
        GFOLD_CHECK(gfold_context_create(argv[1], &work->context_options, &work->context));
        GFOLD_CHECK(strcmp(kind, "search") == 0 ? time_search(work) : time_fits(work));
        gfold_context_get_usage(work->context, &usage, sizeof usage);
        printf(", \"device_bytes\": %llu", (unsigned long long)usage.peak_bytes);
    }
    printf("}\n");
    return GFOLD_OK;
}

int main(int argc, char **argv) {
    job work = {.repeats = 1, .started = gfold_seconds()};
    const gfold_status status = run(&work, argc, argv);
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    gfold_search_destroy(work.search);
    gfold_problem_destroy(work.problem);
    gfold_image_model_destroy(work.model);
    gfold_image_data_destroy(work.data);
    gfold_context_destroy(work.context);
    gfold_folds_destroy(work.folds);
    gfold_cells_destroy(work.cells);
    gfold_gridder_destroy(work.gridder);
    gfold_observation_destroy(work.observation);
    return status != GFOLD_OK;
}
