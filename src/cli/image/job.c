// Imaging as a workload: what is loaded, what is tuned, and what cross-validation adds to a fit's results.
#include "cli/image/job.h"

#include "cli/image/doubts.h"
#include "cli/image/pictures.h"

enum {
    OVERALL_METRIC = 2 // of gfold_image_problem_create
};

typedef struct tuning_options {
    size_t size;
    int channel;
    double fold_tolerance;
} tuning_options;

const gfold_option_table *image_tuning_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(INT, "tune-channel", tuning_options, channel), .traits = GFOLD_OPTION_ALLOWS_AUTO,
         .initial = "auto", .maximum = GFOLD_MAX_CHANNELS,
         .help = "the channel that is tuned, unless --tv-channel joins them all; auto is the brightest"},
        {GFOLD_OPTION(REAL, "fold-tolerance", tuning_options, fold_tolerance), .maximum = 1,
         .help =
             "the tolerance of the folds' fits, unless --tolerance is given; 0 takes that of the final fit"},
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

static size_t tuned_pixels(const image_job *job) {
    return (job->joint ? job->input.planes : 1) * job->input.pixels;
}

static gfold_status prepare_tuning(cli_run *run, image_job *job) {
    // A score settles long before the last of the χ² is gained.
    const tuning_options *tuning = cli_options(run, image_tuning_table());
    if (tuning->fold_tolerance > 0 && (cli_given(run, "fold-tolerance") || !cli_given(run, "tolerance"))) {
        job->tried_tolerance = tuning->fold_tolerance;
    }
    GFOLD_CHECK(gfold_cells_folds(image_tuned_cells(job), cli_fold_count(run), cli_seed(run),
                                  cli_options(run, gfold_cell_split_option_table()), &job->folds));
    GFOLD_CHECK(image_auto_strength(image_tuned_cells(job), job->options, "tsv", &job->auto_tsv));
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
    GFOLD_CHECK(image_settle_defaults(run, &job->options->likelihood));
    GFOLD_CHECK(cli_recall_choices(run));
    // A fit is refused before the long read; a search is not known until the data has scaled its axes.
    GFOLD_CHECK(cli_fold_count(run) == 0 ? image_claim_results(run) : cli_reserve_output(run));
    double field = 0;
    GFOLD_CHECK(image_input_open(run, &job->input));
    GFOLD_CHECK(image_find_field(run, &job->input, &field));
    GFOLD_CHECK(
        image_input_grid(run, field, job->options->likelihood != GFOLD_LIKELIHOOD_GRIDDED, &job->input));
    GFOLD_CHECK(image_read_maps(run, &job->input, &job->maps));
    const bool ties_channels = job->options->tv_channel != 0 || cli_axis(run, "tv-channel") != NULL;
    if (ties_channels && job->input.planes == 1) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--tv-channel needs a cube, and there is one plane; leave it out, or "
                          "keep several channels apart with --spectral cube");
    }
    job->joint = ties_channels || job->input.planes == 1;
    GFOLD_CHECK(choose_tuned_channel(run, job));
    GFOLD_CHECK(image_resolve_strengths(run, job));
    image_doubt_options(run, job->options, job->input.grid);
    job->tried_tolerance = job->options->tolerance;
    return cli_fold_count(run) > 0 ? prepare_tuning(run, job) : GFOLD_OK;
}

static gfold_status claim(cli_run *run, const void *loaded) {
    const image_job *job = loaded;
    const bool compares_folds = job->folds != NULL && gfold_folds_count(job->folds) > 1;
    GFOLD_CHECK(image_claim_results(run));
    GFOLD_CHECK(cli_claim_output(run, job->input.planes > 1 ? "channels.csv" : ""));
    return cli_claim_output(run, compares_folds ? "stability.fits stability.png" : "");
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
    gfold_image_options options = *job->options;
    options.tolerance = job->tried_tolerance;
    const gfold_status status = gfold_image_problem_create(data, &options, problem);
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
    frame.size = sizeof frame;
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

// The folds' fits do not settle a χ² of 4.
static cli_scales scales(const void *loaded) {
    const image_job *job = loaded;
    const gfold_cells_info *cells = gfold_cells_get_info(image_tuned_cells(job));
    const bool gridded = job->options->likelihood == GFOLD_LIKELIHOOD_GRIDDED;
    return (cli_scales){2 / (gridded ? (double)cells->count : (double)cells->visibilities), job->auto_tsv,
                        OVERALL_METRIC};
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
    .smoother = "tsv",
    .load = load,
    .claim = claim,
    .problem = make_problem,
    .record_bytes = record_bytes,
    .extract = extract,
    .absorb = absorb,
    .finish = finish,
    .scales = scales,
    .final_fits = count_final_fits,
    .destroy = destroy,
};
