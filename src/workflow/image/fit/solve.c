// The fit of all the data: one model, or one for each channel, spread over the devices.
#include "workflow/image/fit/workload.h"
#include "workflow/image/products/pictures.h"

#include <math.h>
#include <string.h>

typedef struct finished_fit {
    gfold_image_fit outcome;
    gfold_image_step *steps; // NULL for a channel with no data
    size_t step_count;
} finished_fit;

typedef struct solution {
    const gfold_image_state *state;
    float *cube;
    finished_fit *fits;
    size_t fit_count;
} solution;

static gfold_status keep_fit(solution *solved, size_t index, gfold_image_model *model) {
    finished_fit *fit = &solved->fits[index];
    const gfold_image_step *steps = gfold_image_model_history(model, &fit->step_count);
    GFOLD_CHECK(JOB_NEW(fit->steps, fit->step_count));
    memcpy(fit->steps, steps, fit->step_count * sizeof *steps);
    return gfold_image_model_get_image(model, solved->cube + index * solved->state->input.pixels);
}

static gfold_status keep_gains(gfold_image_state *state, gfold_image_model *model) {
    const gfold_gain *gains = NULL;
    GFOLD_CHECK(gfold_image_model_get_gains(model, &gains, &state->gain_count));
    GFOLD_CHECK(JOB_NEW(state->gains, state->gain_count));
    for (size_t i = 0; i < state->gain_count; i++) {
        state->gains[i] = gains[i];
    }
    return GFOLD_OK;
}

static gfold_status create_model(gfold_job *job, gfold_context *context, gfold_image_state *state,
                                 gfold_image_model **model) {
    if (state->split != NULL) {
        const bool is_single = state->input.planes == 1 && state->input.beams.count <= 1;
        GFOLD_CHECK(gfold_image_model_create_split(state->split, state->input.cells, &state->maps,
                                                   state->options, model));
        return gfold_job_report_split(job, state->split,
                                      state->options->selfcal != GFOLD_SELFCAL_NONE
                                          ? "--selfcal needs all the data on one device"
                                      : is_single ? "only channels and pointings can be shared out"
                                                  : NULL);
    }
    if (state->data == NULL || state->data_context != context) {
        // Its device failed during the search. With the same folds, the loss is summed in the same order.
        gfold_folds *folds = state->data != NULL ? state->folds : NULL;
        gfold_image_data_destroy(state->data);
        state->data = NULL;
        GFOLD_CHECK(gfold_image_data_create(context, state->input.cells, folds, &state->maps, &state->data));
    }
    return gfold_image_model_create(state->data, state->options, model);
}

static gfold_status fit_jointly(gfold_job *job, gfold_context *context, gfold_image_state *state,
                                solution *solved) {
    gfold_status status = GFOLD_OK;
    gfold_image_model *model = NULL;
    GFOLD_TRY(create_model(job, context, state, &model));
    gfold_job_enter(job, JOB_PHASE_TRAIN);
    GFOLD_TRY(gfold_image_model_fit(model, GFOLD_NO_FOLD, gfold_job_observer(job), &solved->fits[0].outcome,
                                    sizeof(gfold_image_fit)));
    gfold_job_enter(job, JOB_PHASE_OTHER);
    GFOLD_TRY(keep_fit(solved, 0, model));
    GFOLD_TRY(keep_gains(state, model));
done:
    gfold_image_model_destroy(model);
    return status;
}

static gfold_status keep_channel(void *user, const gfold_task_result *result, void *model) {
    solution *solved = user;
    if (result->state == GFOLD_TASK_DIVERGED) {
        return GFOLD_FAIL(GFOLD_ERROR_DIVERGED, "the fit of channel %d diverged; lower --learning-rate",
                          solved->state->input.info->frame->first_channel + result->fold);
    }
    if (model == NULL) {
        return GFOLD_OK;
    }
    solved->fits[result->fold].outcome =
        (gfold_image_fit){.loss = result->metrics[0],
                          .flux = result->metrics[1],
                          .evaluations = result->steps,
                          .converged = result->state == GFOLD_TASK_CONVERGED};
    return keep_fit(solved, (size_t)result->fold, model);
}

gfold_status gfold_job_image_run_fits(gfold_job *job, const gfold_image_state *state, const float *cube,
                                      gfold_status (*visit)(void *user, const gfold_task_result *result,
                                                            void *model),
                                      void *user) {
    gfold_status status = GFOLD_OK;
    gfold_cells *cells = state->input.cells;
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    GFOLD_CHECK(gfold_job_contexts(job, &contexts, &count));
    gfold_problem **problems = calloc(count, sizeof(gfold_problem *));
    if (problems == NULL) {
        return JOB_NO_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        GFOLD_TRY(cube == NULL ? gfold_image_channel_problem_create(contexts[i], cells, &state->maps,
                                                                    state->options, &problems[i])
                               : gfold_image_refit_problem_create(
                                     contexts[i], cells, &state->maps, state->options, cube, state->joint,
                                     state->refits, gfold_job_seed(job), &problems[i]));
    }
    gfold_job_enter(job, JOB_PHASE_TRAIN);
    GFOLD_TRY(gfold_job_run_problems(job, problems, count, visit, user));
    gfold_job_enter(job, JOB_PHASE_OTHER);
done:
    for (size_t i = 0; i < count; i++) {
        gfold_problem_destroy(problems[i]);
    }
    free((void *)problems);
    return status;
}

static gfold_status write_history(gfold_job *job, const solution *solved) {
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(
        job, "history.csv",
        solved->fit_count > 1 ? "evaluation,seconds,loss,channel" : "evaluation,seconds,loss", &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (size_t index = 0; index < solved->fit_count; index++) {
        const finished_fit *fit = &solved->fits[index];
        for (size_t i = 0; i < fit->step_count; i++) {
            gfold_csv_integer(csv, fit->steps[i].evaluation);
            gfold_csv_real(csv, fit->steps[i].seconds);
            gfold_csv_real(csv, fit->steps[i].loss);
            if (solved->fit_count > 1) {
                gfold_csv_integer(csv, solved->state->input.info->frame->first_channel + (int64_t)index);
            }
            GFOLD_TRY(gfold_csv_end_row(csv));
        }
    }
done:
    return gfold_job_end_table(csv, status);
}

// The spectrum, and how each channel's own fit ended.
static gfold_status write_channels(gfold_job *job, const solution *solved) {
    const image_input *input = &solved->state->input;
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "channels.csv", "channel,frequency,flux,loss,evaluations,converged",
                                    &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (size_t plane = 0; plane < input->planes; plane++) {
        const finished_fit *fit = &solved->fits[solved->state->joint ? 0 : plane];
        const double flux = gfold_job_image_plane_flux(input, solved->cube + plane * input->pixels);
        gfold_job_image_csv_channel(csv, input, plane);
        gfold_csv_real(csv, fit->steps != NULL ? flux : NAN);
        gfold_csv_real(csv, fit->steps != NULL ? fit->outcome.loss : NAN);
        gfold_csv_integer(csv, fit->outcome.evaluations);
        gfold_csv_integer(csv, fit->outcome.converged);
        GFOLD_TRY(gfold_csv_end_row(csv));
    }
done:
    return gfold_job_end_table(csv, status);
}

// Channels fitted alone count as one fit, with the mean of their losses.
static gfold_status report(gfold_job *job, const solution *solved) {
    gfold_image_fit whole = {0};
    size_t fitted = 0;
    size_t converged = 0;
    bool ran_out = false;
    for (const finished_fit *fit = solved->fits; fit < solved->fits + solved->fit_count; fit++) {
        fitted += fit->steps != NULL;
        converged += fit->outcome.converged;
        ran_out |= fit->outcome.evaluations >= solved->state->options->max_evaluations;
        whole.loss += fit->outcome.loss;
        whole.flux += fit->outcome.flux;
        whole.evaluations += fit->outcome.evaluations;
    }
    whole.loss /= (double)fitted;
    const image_input *input = &solved->state->input;
    // A mosaic's flux leaves out what is blank.
    for (size_t plane = 0; input->beams.count > 1 && plane < input->planes; plane++) {
        whole.flux = (plane > 0 ? whole.flux : 0) +
                     gfold_job_image_plane_flux(input, solved->cube + plane * input->pixels);
    }
    whole.converged = converged == fitted;
    if (fitted < solved->fit_count) {
        gfold_warn(gfold_job_observer(job), "empty-channels",
                   "%zu of %zu channels have no data, and their planes are zero", solved->fit_count - fitted,
                   solved->fit_count);
    }
    if (!whole.converged && solved->state->options->tolerance > 0) {
        gfold_warn(gfold_job_observer(job), "not-converged", "%s stopped before converging; %s",
                   fitted > 1 ? "a channel's fit (see channels.csv)" : "the fit",
                   ran_out
                       ? "raise --max-evaluations, or the strengths"
                       : "the loss is too stiff for single precision, so check for weights or strengths far "
                         "above the rest, or raise --tolerance");
    }
    gfold_job_report(job, "loss %.6g, flux %.5g Jy, %s after %lld evaluations", whole.loss, whole.flux,
                     whole.converged ? "converged" : "stopped", (long long)whole.evaluations);
    return gfold_job_summarise(job, "{s:o, s:o, s:I, s:b}", "loss", gfold_json_real(whole.loss), "flux",
                               gfold_json_real(whole.flux), "evaluations", (json_int_t)whole.evaluations,
                               "converged", whole.converged);
}

gfold_status gfold_job_image_solve(gfold_job *job, gfold_image_state *state) {
    gfold_status status = GFOLD_OK;
    solution solved = {.state = state};
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    GFOLD_TRY(gfold_job_contexts(job, &contexts, &count));
    GFOLD_TRY(JOB_NEW(solved.cube, state->input.planes * state->input.pixels));
    GFOLD_TRY(JOB_NEW(solved.fits, state->input.planes));
    solved.fit_count = state->joint ? 1 : state->input.planes;
    GFOLD_TRY(state->joint ? fit_jointly(job, contexts[0], state, &solved)
                           : gfold_job_image_run_fits(job, state, NULL, keep_channel, &solved));
    // The products get the device's memory to themselves.
    gfold_image_data_destroy(state->data);
    state->data = NULL;
    GFOLD_TRY(write_history(job, &solved));
    if (state->input.planes > 1) {
        GFOLD_TRY(write_channels(job, &solved));
    }
    GFOLD_TRY(report(job, &solved));
    GFOLD_TRY(gfold_job_image_write_products(
        job, state->split != NULL ? gfold_split_lead(state->split) : contexts[0], state, solved.cube));
done:
    for (size_t i = 0; i < solved.fit_count; i++) {
        free(solved.fits[i].steps);
    }
    free(solved.fits);
    free(solved.cube);
    return status;
}
