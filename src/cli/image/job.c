// Imaging as a workload: what is loaded, what is tuned, and what cross-validation adds to a fit's results.
#include "cli/image/job.h"

#include "cli/image/doubts.h"
#include "cli/image/pictures.h"

typedef struct tuning_options {
    size_t size;
    int channel;
} tuning_options;

const gfold_option_table *image_tuning_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(INT, "tune-channel", tuning_options, channel), .traits = GFOLD_OPTION_ALLOWS_AUTO,
         .initial = "auto", .maximum = GFOLD_MAX_CHANNELS,
         .help = "the channel that is tuned, unless --tv-channel joins them all; auto is the brightest"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(tuning_options, options);
    return &table;
}

static gfold_status choose_tuned_channel(cli_run *run, image_job *job) {
    const gfold_observation_info *info = job->input.info;
    tuning_options fitting = {.channel = GFOLD_AUTO};
    tuning_options *tuning = cli_fold_count(run) > 0 ? cli_options(run, image_tuning_table()) : &fitting;
    const bool given = tuning->channel != GFOLD_AUTO;
    if (job->joint) {
        return given && (info->channels > 1 || tuning->channel != info->frame->first_channel)
                   ? GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                "--tune-channel needs a cube of independent channels; use "
                                "--spectral cube, without --tv-channel")
                   : GFOLD_OK;
    }
    job->tuned_plane =
        given ? tuning->channel - info->frame->first_channel : image_brightest_channel(job->input.cells);
    const size_t *start = gfold_cells_get_info(job->input.cells)->channel_start;
    if (job->tuned_plane < 0 || job->tuned_plane >= info->planes ||
        start[job->tuned_plane] == start[job->tuned_plane + 1]) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--tune-channel must be a channel with data, from %d to %d",
                          info->frame->first_channel, info->frame->first_channel + info->planes - 1);
    }
    if (tuning != &fitting) {
        gfold_log(cli_observer(run), GFOLD_LOG_NOTE, "tuning on channel %d, for all %d",
                  info->frame->first_channel + job->tuned_plane, info->planes);
        GFOLD_CHECK(cli_record_option(run, "tune-channel",
                                      json_integer(info->frame->first_channel + job->tuned_plane)));
    }
    return gfold_cells_extract(job->input.cells, job->tuned_plane, &job->one_channel);
}

static gfold_status set_to_middle(gfold_image_options *options, const char *name, const char *list) {
    size_t count = 1;
    for (const char *next = list; *next != '\0'; next++) {
        count += *next == ',';
    }
    char item[64];
    for (size_t i = 0; i <= count / 2 && list != NULL; i++) {
        image_next_item(&list, item);
    }
    return gfold_options_set(gfold_image_option_table(), options, name, item);
}

// A strength that is `auto` becomes an axis of a search, as TSV and sparsity do when no strength is given.
// In a fit it becomes one value, so that every channel gets the same.
static gfold_status resolve_strengths(cli_run *run, image_job *job) {
    gfold_image_options *options = job->options;
    const struct {
        const char *name;
        const double *value;
    } strengths[] = {{"tsv", &options->tsv},
                     {"sparsity", &options->sparsity},
                     {"tv", &options->tv},
                     {"entropy", &options->entropy},
                     {"tv-channel", &options->tv_channel}};
    const size_t count = sizeof strengths / sizeof strengths[0];
    const bool tunes = cli_fold_count(run) > 0;
    bool any_given = false;
    for (size_t i = 0; i < count; i++) {
        any_given |= cli_given(run, strengths[i].name);
    }
    if (tunes && !any_given) {
        options->tsv = options->sparsity = GFOLD_AUTO;
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = strengths[i].name;
        if (*strengths[i].value == GFOLD_AUTO && cli_axis(run, name) == NULL) {
            char values[GFOLD_AUTO_VALUES_TEXT];
            GFOLD_CHECK(gfold_image_auto_values(image_tuned_cells(job), options, name, values));
            GFOLD_CHECK(tunes ? cli_set_axis(run, name, values) : set_to_middle(options, name, values));
        }
    }
    return GFOLD_OK;
}

static size_t tuned_pixels(const image_job *job) {
    return (job->joint ? job->input.planes : 1) * job->input.pixels;
}

static gfold_status prepare_tuning(cli_run *run, image_job *job) {
    GFOLD_CHECK(gfold_cells_folds(image_tuned_cells(job), cli_fold_count(run), cli_seed(run),
                                  cli_options(run, gfold_cell_split_option_table()), &job->folds));
    GFOLD_CHECK(gfold_stability_create(tuned_pixels(job), &job->stability));
    return CLI_NEW(job->stability_map, tuned_pixels(job));
}

static gfold_status load(cli_run *run, void **loaded) {
    image_job *job = NULL;
    GFOLD_CHECK(CLI_NEW(job, 1));
    *loaded = job;
    job->options = cli_options(run, gfold_image_option_table());
    GFOLD_CHECK(image_check_product_options(run));
    GFOLD_CHECK(image_add_map_inputs(run));
    // A fit is refused before the long read; a search is not known until the data has scaled its axes.
    GFOLD_CHECK(cli_fold_count(run) == 0 ? cli_claim_output(run) : GFOLD_OK);
    GFOLD_CHECK(image_input_read(run, job->options->likelihood != GFOLD_LIKELIHOOD_GRIDDED, &job->input));
    GFOLD_CHECK(image_read_maps(run, &job->input, &job->maps));
    const bool ties_channels = job->options->tv_channel != 0 || cli_axis(run, "tv-channel") != NULL;
    if (ties_channels && job->input.planes == 1) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--tv-channel needs a cube, and there is one plane; leave it out, or "
                          "keep several channels apart with --spectral cube");
    }
    job->joint = ties_channels || job->input.planes == 1;
    GFOLD_CHECK(choose_tuned_channel(run, job));
    GFOLD_CHECK(resolve_strengths(run, job));
    image_doubt_options(run, job->options, job->input.grid);
    return cli_fold_count(run) > 0 ? prepare_tuning(run, job) : GFOLD_OK;
}

static gfold_image_maps tuned_maps(const image_job *job) {
    gfold_image_maps maps = job->maps;
    const size_t first = (size_t)job->tuned_plane * job->input.pixels;
    if (!job->joint && maps.start_planes > 1) {
        maps.start += first;
        maps.start_planes = 1;
    }
    if (!job->joint && maps.prior_planes > 1) {
        maps.prior += first;
        maps.prior_planes = 1;
    }
    return maps;
}

static gfold_status make_problem(cli_run *run, void *loaded, gfold_context *context,
                                 gfold_problem **problem) {
    (void)run;
    image_job *job = loaded;
    const gfold_image_maps maps = tuned_maps(job);
    gfold_image_data *data = NULL;
    GFOLD_CHECK(gfold_image_data_create(context, image_tuned_cells(job), job->folds, &maps, &data));
    const gfold_status status = gfold_image_problem_create(data, job->options, problem);
    if (job->data == NULL) {
        job->data = data;
        job->data_context = context;
    } else {
        gfold_image_data_destroy(data);
    }
    return status;
}

// A fold's record is its image.
static size_t record_bytes(const void *loaded, int fold) {
    (void)fold;
    const image_job *job = loaded;
    return gfold_folds_count(job->folds) > 1 ? tuned_pixels(job) * sizeof(float) : 0;
}

static gfold_status extract(void *loaded, int fold, void *model, void *record) {
    (void)loaded;
    (void)fold;
    return gfold_image_model_get_image(model, record);
}

static gfold_status absorb(void *loaded, int fold, const void *record) {
    (void)fold;
    image_job *job = loaded;
    job->fold_images++;
    return gfold_stability_add(job->stability, record);
}

static gfold_status write_folds(cli_run *run, const image_job *job) {
    const gfold_cells_info *cells = gfold_cells_get_info(image_tuned_cells(job));
    const uint8_t *labels = gfold_folds_labels(job->folds);
    const double spacing = 1 / (cells->grid.npix * cells->grid.cell * GFOLD_ARCSEC);
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(cli_start_table(run, "folds.csv", "channel,iu,iv,u,v,weight,fold", &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (int channel = 0; channel < cells->channels; channel++) {
        for (size_t cell = cells->channel_start[channel]; cell < cells->channel_start[channel + 1]; cell++) {
            gfold_csv_integer(csv, job->input.info->frame->first_channel + job->tuned_plane + channel);
            gfold_csv_integer(csv, cells->iu[cell]);
            gfold_csv_integer(csv, cells->iv[cell]);
            const float values[] = {(float)(cells->iu[cell] * spacing), (float)(cells->iv[cell] * spacing),
                                    (float)cells->weight[cell]};
            gfold_csv_floats(csv, values, 3);
            gfold_csv_integer(csv, labels[cell] == GFOLD_ALWAYS_TRAIN ? -1 : labels[cell]);
            GFOLD_TRY(gfold_csv_end_row(csv));
        }
    }
done:
    return cli_end_table(csv, status);
}

static gfold_status write_stability(cli_run *run, const image_job *job) {
    GFOLD_CHECK(gfold_stability_get_map(job->stability, job->stability_map));
    gfold_sky_frame frame = *job->input.info->frame;
    image_product product = {"stability", "standard deviation between folds",
                             image_input_cube(&job->input, job->stability_map, GFOLD_JY_PER_ARCSEC2), &frame,
                             false};
    if (!job->joint) {
        product.image.planes = 1;
        frame.frequency = frame.frequency != NULL ? frame.frequency + job->tuned_plane : NULL;
    }
    return image_write_product(run, &product);
}

static gfold_status finish(cli_run *run, void *loaded) {
    image_job *job = loaded;
    const gfold_cells *tuned = image_tuned_cells(job);
    if (job->folds != NULL) {
        GFOLD_CHECK(write_folds(run, job));
    }
    if (job->fold_images > 1) {
        GFOLD_CHECK(write_stability(run, job));
    }
    GFOLD_CHECK(image_draw_coverage(run, tuned, image_brightest_channel(tuned), job->folds));
    return image_solve(run, job);
}

static size_t count_final_fits(const void *loaded) {
    const image_job *job = loaded;
    return job->joint ? 1 : job->input.planes;
}

static void destroy(void *loaded) {
    image_job *job = loaded;
    if (job != NULL) {
        free(job->stability_map);
        gfold_stability_destroy(job->stability);
        gfold_image_data_destroy(job->data);
        gfold_folds_destroy(job->folds);
        gfold_cells_destroy(job->one_channel);
        image_release_maps(&job->maps);
        image_input_release(&job->input);
        free(job);
    }
}

const cli_workload image_workload = {
    .model_table = gfold_image_option_table,
    .score = "χ²/2N",
    .load = load,
    .problem = make_problem,
    .record_bytes = record_bytes,
    .extract = extract,
    .absorb = absorb,
    .finish = finish,
    .final_fits = count_final_fits,
    .destroy = destroy,
};
