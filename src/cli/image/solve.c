// The fit of all the data: one model, or one for each channel, spread over the devices.
#include "cli/image/job.h"
#include "cli/image/pictures.h"

#include <math.h>
#include <string.h>

typedef struct finished_fit {
    gfold_image_fit outcome;
    gfold_image_step *steps; // NULL for a channel with no data
    size_t step_count;
} finished_fit;

typedef struct solution {
    const image_job *job;
    float *cube;
    finished_fit *fits;
    size_t fit_count;
} solution;

static gfold_status keep_fit(solution *solved, size_t index, gfold_image_model *model) {
    finished_fit *fit = &solved->fits[index];
    const gfold_image_step *steps = gfold_image_model_history(model, &fit->step_count);
    GFOLD_CHECK(CLI_NEW(fit->steps, fit->step_count));
    memcpy(fit->steps, steps, fit->step_count * sizeof *steps);
    return gfold_image_model_get_image(model, solved->cube + index * solved->job->input.pixels);
}

static gfold_status fit_jointly(cli_run *run, gfold_context *context, image_job *job, solution *solved) {
    gfold_status status = GFOLD_OK;
    gfold_image_model *model = NULL;
    if (job->data == NULL || job->data_context != context) {
        // Its device failed during the search. With the same folds, the loss is summed in the same order.
        gfold_folds *folds = job->data != NULL ? job->folds : NULL;
        gfold_image_data_destroy(job->data);
        job->data = NULL;
        GFOLD_TRY(gfold_image_data_create(context, job->input.cells, folds, &job->maps, &job->data));
    }
    GFOLD_TRY(gfold_image_model_create(job->data, job->options, &model));
    cli_enter(run, CLI_PHASE_TRAIN);
    GFOLD_TRY(gfold_image_model_fit(model, GFOLD_NO_FOLD, cli_observer(run), &solved->fits[0].outcome,
                                    sizeof(gfold_image_fit)));
    cli_enter(run, CLI_PHASE_OTHER);
    GFOLD_TRY(keep_fit(solved, 0, model));
done:
    gfold_image_model_destroy(model);
    return status;
}

static gfold_status keep_channel(void *user, const gfold_task_result *result, void *model) {
    solution *solved = user;
    if (result->state == GFOLD_TASK_DIVERGED) {
        return GFOLD_FAIL(GFOLD_ERROR_DIVERGED, "the fit of channel %d diverged; lower --learning-rate",
                          solved->job->input.info->frame->first_channel + result->fold);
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

static gfold_status fit_channels(cli_run *run, gfold_context *const *contexts, size_t count,
                                 const image_job *job, solution *solved) {
    gfold_status status = GFOLD_OK;
    gfold_problem **problems = calloc(count, sizeof(gfold_problem *));
    if (problems == NULL) {
        return CLI_NO_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        GFOLD_TRY(gfold_image_channel_problem_create(contexts[i], job->input.cells, &job->maps, job->options,
                                                     &problems[i]));
    }
    cli_enter(run, CLI_PHASE_TRAIN);
    GFOLD_TRY(cli_run_problems(run, problems, count, keep_channel, solved));
    cli_enter(run, CLI_PHASE_OTHER);
done:
    for (size_t i = 0; i < count; i++) {
        gfold_problem_destroy(problems[i]);
    }
    free((void *)problems);
    return status;
}

static gfold_status write_history(cli_run *run, const solution *solved) {
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(cli_start_table(
        run, "history.csv",
        solved->fit_count > 1 ? "evaluation,seconds,loss,channel" : "evaluation,seconds,loss", &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (size_t index = 0; index < solved->fit_count; index++) {
        const finished_fit *fit = &solved->fits[index];
        for (size_t i = 0; i < fit->step_count; i++) {
            gfold_csv_integer(csv, fit->steps[i].evaluation);
            gfold_csv_real(csv, fit->steps[i].seconds);
            gfold_csv_real(csv, fit->steps[i].loss);
            if (solved->fit_count > 1) {
                gfold_csv_integer(csv, solved->job->input.info->frame->first_channel + (int64_t)index);
            }
            GFOLD_TRY(gfold_csv_end_row(csv));
        }
    }
done:
    return cli_end_table(csv, status);
}

// The spectrum, and how each channel's own fit ended.
static gfold_status write_channels(cli_run *run, const solution *solved) {
    const image_input *input = &solved->job->input;
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(
        cli_start_table(run, "channels.csv", "channel,frequency,flux,loss,evaluations,converged", &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (size_t plane = 0; plane < input->planes; plane++) {
        const finished_fit *fit = &solved->fits[solved->job->joint ? 0 : plane];
        double sum = 0;
        for (size_t i = 0; i < input->pixels; i++) {
            sum += solved->cube[plane * input->pixels + i];
        }
        image_csv_channel(csv, input, plane);
        gfold_csv_real(csv, fit->steps != NULL ? sum * input->grid.cell * input->grid.cell : NAN);
        gfold_csv_real(csv, fit->steps != NULL ? fit->outcome.loss : NAN);
        gfold_csv_integer(csv, fit->outcome.evaluations);
        gfold_csv_integer(csv, fit->outcome.converged);
        GFOLD_TRY(gfold_csv_end_row(csv));
    }
done:
    return cli_end_table(csv, status);
}

// Channels fitted alone count as one fit, with the mean of their losses.
static gfold_status report(cli_run *run, const solution *solved) {
    gfold_image_fit whole = {0};
    size_t fitted = 0;
    size_t converged = 0;
    bool ran_out = false;
    for (const finished_fit *fit = solved->fits; fit < solved->fits + solved->fit_count; fit++) {
        fitted += fit->steps != NULL;
        converged += fit->outcome.converged;
        ran_out |= fit->outcome.evaluations >= solved->job->options->max_evaluations;
        whole.loss += fit->outcome.loss;
        whole.flux += fit->outcome.flux;
        whole.evaluations += fit->outcome.evaluations;
    }
    whole.loss /= (double)fitted;
    whole.converged = converged == fitted;
    if (fitted < solved->fit_count) {
        gfold_warn(cli_observer(run), "empty-channels",
                   "%zu of %zu channels have no data, and their planes are zero", solved->fit_count - fitted,
                   solved->fit_count);
    }
    if (!whole.converged && solved->job->options->tolerance > 0) {
        gfold_warn(cli_observer(run), "not-converged", "%s stopped before converging; %s",
                   fitted > 1 ? "a channel's fit (see channels.csv)" : "the fit",
                   ran_out
                       ? "raise --max-evaluations, or the strengths"
                       : "the loss is too stiff for single precision, so check for weights or strengths far "
                         "above the rest, or raise --tolerance");
    }
    cli_result(run, "loss %.6g, flux %.5g Jy, %s after %lld evaluations", whole.loss, whole.flux,
               whole.converged ? "converged" : "stopped", (long long)whole.evaluations);
    return cli_summarise(run, "{s:o, s:o, s:I, s:b}", "loss", cli_json_real(whole.loss), "flux",
                         cli_json_real(whole.flux), "evaluations", (json_int_t)whole.evaluations, "converged",
                         whole.converged);
}

gfold_status image_solve(cli_run *run, image_job *job) {
    gfold_status status = GFOLD_OK;
    solution solved = {.job = job};
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    GFOLD_TRY(cli_contexts(run, &contexts, &count));
    GFOLD_TRY(CLI_NEW(solved.cube, job->input.planes * job->input.pixels));
    GFOLD_TRY(CLI_NEW(solved.fits, job->input.planes));
    solved.fit_count = job->joint ? 1 : job->input.planes;
    GFOLD_TRY(job->joint ? fit_jointly(run, contexts[0], job, &solved)
                         : fit_channels(run, contexts, count, job, &solved));
    // The products get the device's memory to themselves.
    gfold_image_data_destroy(job->data);
    job->data = NULL;
    GFOLD_TRY(write_history(run, &solved));
    if (job->input.planes > 1) {
        GFOLD_TRY(write_channels(run, &solved));
    }
    GFOLD_TRY(report(run, &solved));
    GFOLD_TRY(image_write_products(run, contexts[0], job, solved.cube));
done:
    for (size_t i = 0; i < solved.fit_count; i++) {
        free(solved.fits[i].steps);
    }
    free(solved.fits);
    free(solved.cube);
    return status;
}
