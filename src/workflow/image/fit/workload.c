// Imaging as a workload: what is loaded, what is tuned, and what cross-validation adds to a fit's results.
#include "workflow/image/fit/workload.h"

#include "workflow/image/checks/warnings.h"
#include "workflow/image/products/pictures.h"

#include <math.h>

enum {
    OVERALL_METRIC = 2 // of gfold_image_problem_create
};

typedef struct tuning_options {
    size_t size;
    int channel;
    double fold_tolerance;
} tuning_options;

const gfold_option_table *gfold_job_image_tuning_table(void) {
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

static gfold_status choose_tuned_channel(gfold_job *job, gfold_image_state *state) {
    const gfold_observation_info *info = state->input.info;
    tuning_options fitting = {.channel = GFOLD_AUTO};
    tuning_options *tuning =
        gfold_job_fold_count(job) > 0 ? gfold_job_values(job, gfold_job_image_tuning_table()) : &fitting;
    const bool given = tuning->channel != GFOLD_AUTO;
    if (state->joint) {
        return given && (info->channels > 1 || tuning->channel != info->frame->first_channel)
                   ? GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                "--tune-channel needs a cube of independent channels; use "
                                "--spectral cube, without --tv-channel or --selfcal")
                   : GFOLD_OK;
    }
    state->tuned_plane = given ? tuning->channel - info->frame->first_channel
                               : gfold_job_image_brightest_plane(state->input.cells);
    const size_t *start = gfold_cells_get_info(state->input.cells)->channel_start;
    const size_t pointings = state->input.beams.count;
    if (state->tuned_plane < 0 || state->tuned_plane >= info->planes ||
        start[(size_t)state->tuned_plane * pointings] ==
            start[(size_t)(state->tuned_plane + 1) * pointings]) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--tune-channel must be a channel with data, from %d to %d",
                          info->frame->first_channel, info->frame->first_channel + info->planes - 1);
    }
    if (tuning != &fitting) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE, "tuning on channel %d, for all %d",
                  info->frame->first_channel + state->tuned_plane, info->planes);
        GFOLD_CHECK(gfold_job_record_option(job, "tune-channel",
                                            json_integer(info->frame->first_channel + state->tuned_plane)));
    }
    return gfold_cells_extract(state->input.cells, state->tuned_plane, &state->one_channel);
}

static size_t tuned_pixels(const gfold_image_state *state) {
    return (state->joint ? state->input.planes : 1) * state->input.pixels;
}

static gfold_status prepare_tuning(gfold_job *job, gfold_image_state *state) {
    // A score settles long before the last of the χ² is gained.
    const tuning_options *tuning = gfold_job_values(job, gfold_job_image_tuning_table());
    if (tuning->fold_tolerance > 0 &&
        (gfold_job_given(job, "fold-tolerance") || !gfold_job_given(job, "tolerance"))) {
        state->tried_tolerance = tuning->fold_tolerance;
    }
    GFOLD_CHECK(gfold_cells_folds(image_tuned_cells(state), gfold_job_fold_count(job), gfold_job_seed(job),
                                  gfold_job_values(job, gfold_cell_split_option_table()), &state->folds));
    GFOLD_CHECK(
        gfold_job_image_auto_strength(image_tuned_cells(state), state->options, "tsv", &state->auto_tsv));
    GFOLD_CHECK(gfold_stability_create(tuned_pixels(state), &state->stability));
    return JOB_NEW(state->stability_map, tuned_pixels(state));
}

static gfold_status load(gfold_job *job, void **loaded) {
    gfold_image_state *state = NULL;
    GFOLD_CHECK(JOB_NEW(state, 1));
    *loaded = state;
    state->maps.size = sizeof state->maps;
    state->options = gfold_job_values(job, gfold_image_option_table());
    GFOLD_CHECK(gfold_job_image_check_product_options(job, &state->refits));
    GFOLD_CHECK(gfold_job_image_add_map_inputs(job));
    GFOLD_CHECK(gfold_job_image_read_penalty(job, state->options));
    GFOLD_CHECK(gfold_job_image_settle_defaults(job, &state->options->likelihood));
    GFOLD_CHECK(gfold_job_recall_choices(job));
    GFOLD_CHECK(gfold_job_image_settle_selfcal(job, state->options));
    // A fit is refused before the long read; a search is not known until the data has scaled its axes.
    GFOLD_CHECK(gfold_job_fold_count(job) == 0 ? gfold_job_image_claim_results(job)
                                               : gfold_job_reserve_output(job));
    double field = 0;
    GFOLD_CHECK(gfold_job_image_input_open(job, state->options, &state->input));
    GFOLD_CHECK(gfold_job_image_start_selfcal(job, state));
    GFOLD_CHECK(gfold_job_image_find_field(job, state, &field));
    GFOLD_CHECK(gfold_job_image_input_grid(job, field, state->options->likelihood != GFOLD_LIKELIHOOD_GRIDDED,
                                           &state->input));
    GFOLD_CHECK(gfold_job_image_read_maps(job, &state->input, &state->maps));
    const char *joining = gfold_job_image_penalty_in_use(job, state->options, true);
    if (joining != NULL && state->input.planes == 1) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--%s needs a cube, and there is one plane; leave it out, or "
                          "keep several channels apart with --spectral cube",
                          joining);
    }
    state->joint =
        joining != NULL || state->input.planes == 1 || state->options->selfcal != GFOLD_SELFCAL_NONE;
    GFOLD_CHECK(choose_tuned_channel(job, state));
    GFOLD_CHECK(gfold_job_image_resolve_strengths(job, state));
    gfold_job_image_warn_of_options(job, state->options, state->input.grid);
    state->tried_tolerance = state->options->tolerance;
    return gfold_job_fold_count(job) > 0 ? prepare_tuning(job, state) : GFOLD_OK;
}

static gfold_status claim(gfold_job *job, const void *loaded) {
    const gfold_image_state *state = loaded;
    const bool compares_folds = state->folds != NULL && gfold_folds_count(state->folds) > 1;
    GFOLD_CHECK(gfold_job_image_claim_results(job));
    GFOLD_CHECK(gfold_job_image_claim_data_results(job, state));
    return gfold_job_claim_output(job, compares_folds ? "stability.fits stability.png" : "");
}

static gfold_image_maps tuned_maps(const gfold_image_state *state) {
    gfold_image_maps maps = state->maps;
    const size_t first = (size_t)state->tuned_plane * state->input.pixels;
    if (!state->joint && maps.start_planes > 1) {
        maps.start += first;
        maps.start_planes = 1;
    }
    if (!state->joint && maps.prior_planes > 1) {
        maps.prior += first;
        maps.prior_planes = 1;
    }
    return maps;
}

static gfold_status make_problem(gfold_job *job, void *loaded, gfold_context *context,
                                 gfold_problem **problem) {
    (void)job;
    gfold_image_state *state = loaded;
    const gfold_image_maps maps = tuned_maps(state);
    gfold_image_data *data = NULL;
    GFOLD_CHECK(gfold_image_data_create(context, image_tuned_cells(state), state->folds, &maps, &data));
    gfold_image_options options = *state->options;
    options.tolerance = state->tried_tolerance;
    const gfold_status status = gfold_image_problem_create(data, &options, problem);
    if (state->data == NULL) {
        state->data = data;
        state->data_context = context;
    } else {
        gfold_image_data_destroy(data);
    }
    return status;
}

// A fold's record is its image.
static size_t record_bytes(const void *loaded, int fold) {
    (void)fold;
    const gfold_image_state *state = loaded;
    return gfold_folds_count(state->folds) > 1 ? tuned_pixels(state) * sizeof(float) : 0;
}

static gfold_status extract(void *loaded, int fold, void *model, void *record) {
    (void)loaded;
    (void)fold;
    return gfold_image_model_get_image(model, record);
}

static gfold_status absorb(void *loaded, int fold, const void *record) {
    (void)fold;
    gfold_image_state *state = loaded;
    state->fold_images++;
    return gfold_stability_add(state->stability, record);
}

static gfold_status write_folds(gfold_job *job, const gfold_image_state *state) {
    const gfold_cells_info *cells = gfold_cells_get_info(image_tuned_cells(state));
    const uint8_t *labels = gfold_folds_labels(state->folds);
    const double spacing = 1 / (cells->grid.npix * cells->grid.cell * GFOLD_ARCSEC);
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "folds.csv",
                                    cells->pointing_count > 1 ? "channel,iu,iv,u,v,weight,fold,pointing"
                                                              : "channel,iu,iv,u,v,weight,fold",
                                    &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (int channel = 0; channel < cells->channels; channel++) {
        for (size_t cell = cells->channel_start[channel]; cell < cells->channel_start[channel + 1]; cell++) {
            gfold_csv_integer(csv, state->input.info->frame->first_channel + state->tuned_plane +
                                       channel / cells->pointing_count);
            gfold_csv_integer(csv, cells->iu[cell]);
            gfold_csv_integer(csv, cells->iv[cell]);
            const float values[] = {(float)(cells->iu[cell] * spacing), (float)(cells->iv[cell] * spacing),
                                    (float)cells->weight[cell]};
            gfold_csv_floats(csv, values, 3);
            gfold_csv_integer(csv, labels[cell] == GFOLD_ALWAYS_TRAIN ? -1 : labels[cell]);
            if (cells->pointing_count > 1) {
                gfold_csv_integer(csv, channel % cells->pointing_count);
            }
            GFOLD_TRY(gfold_csv_end_row(csv));
        }
    }
done:
    return gfold_job_end_table(csv, status);
}

static gfold_status write_stability(gfold_job *job, const gfold_image_state *state) {
    GFOLD_CHECK(gfold_stability_get_map(state->stability, state->stability_map));
    for (size_t i = 0; i < tuned_pixels(state); i++) {
        state->stability_map[i] = image_is_blank(&state->input.beams, i) ? NAN : state->stability_map[i];
    }
    gfold_sky_frame frame = *state->input.info->frame;
    frame.size = sizeof frame;
    image_product product = {
        "stability", "standard deviation between folds",
        gfold_job_image_input_cube(&state->input, state->stability_map, GFOLD_JY_PER_ARCSEC2), &frame, false};
    if (!state->joint) {
        product.image.planes = 1;
        frame.frequency = frame.frequency != NULL ? frame.frequency + state->tuned_plane : NULL;
    }
    return gfold_job_image_write_product(job, &product);
}

static gfold_status finish(gfold_job *job, void *loaded) {
    gfold_image_state *state = loaded;
    const gfold_cells *tuned = image_tuned_cells(state);
    if (state->folds != NULL) {
        GFOLD_CHECK(write_folds(job, state));
    }
    if (state->fold_images > 1) {
        GFOLD_CHECK(write_stability(job, state));
    }
    GFOLD_CHECK(
        gfold_job_image_draw_coverage(job, tuned, gfold_job_image_brightest_channel(tuned), state->folds));
    return gfold_job_image_solve(job, state);
}

// The folds' fits do not settle a χ² of 4.
static gfold_score_scales scales(const void *loaded) {
    const gfold_image_state *state = loaded;
    const gfold_cells_info *cells = gfold_cells_get_info(image_tuned_cells(state));
    const bool gridded = state->options->likelihood == GFOLD_LIKELIHOOD_GRIDDED;
    return (gfold_score_scales){2 / (gridded ? (double)cells->count : (double)cells->visibilities),
                                state->auto_tsv, OVERALL_METRIC};
}

static size_t count_final_fits(const void *loaded) {
    const gfold_image_state *state = loaded;
    return (state->joint ? 1 : state->input.planes) * (1 + (size_t)state->refits);
}

static void destroy(void *loaded) {
    gfold_image_state *state = loaded;
    if (state != NULL) {
        free(state->gains);
        free(state->stability_map);
        gfold_stability_destroy(state->stability);
        gfold_image_data_destroy(state->data);
        gfold_split_destroy(state->split);
        gfold_folds_destroy(state->folds);
        gfold_cells_destroy(state->one_channel);
        gfold_job_image_release_maps(&state->maps);
        gfold_job_image_input_release(&state->input);
        free(state);
    }
}

const gfold_workload gfold_job_image_workload = {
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
