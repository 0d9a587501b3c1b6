// The scatter of an image over refits to its own visibilities, each with new noise.
#include "workflow/image/fit/workload.h"

#include <math.h>

// A χ²/2N beyond this factor of 1 shows noise that is not what the weights state.
static const double MOST_CHI2 = 1.5;

typedef struct refits {
    const image_input *input;
    size_t planes;       // of one task's image
    const float *anchor; // the fitted image, if gains leave the refits free to move; else NULL
    float *image, *moved;
    gfold_stability **scatters; // for the first plane of each task that has data, and else NULL
    double *fluxes;             // [refit][plane]
    size_t unconverged;
} refits;

// The slope of the mean of a refit and the fitted image, to the East or the North; 0 on the edge.
static double slope_at(const refits *work, size_t i, bool north) {
    const size_t npix = (size_t)work->input->grid.npix;
    const size_t step = north ? npix : 1;
    const size_t place = i / step % npix;
    return place == 0 || place == npix - 1 ? 0
                                           : (work->image[i + step] - work->image[i - step] +
                                              work->anchor[i + step] - work->anchor[i - step]) /
                                                 4;
}

// A refit's position means nothing, so the small shift that best explains its difference is taken out.
static void align(const refits *work) {
    const size_t count = work->planes * work->input->pixels;
    double ee = 0, en = 0, nn = 0, east = 0, north = 0;
    for (size_t i = 0; i < count; i++) {
        const double e = slope_at(work, i, false), n = slope_at(work, i, true);
        ee += e * e;
        en += e * n;
        nn += n * n;
        east += e * (work->image[i] - work->anchor[i]);
        north += n * (work->image[i] - work->anchor[i]);
    }
    const double determinant = ee * nn - en * en;
    for (size_t i = 0; i < count; i++) {
        const double change = (nn * east - en * north) * slope_at(work, i, false) +
                              (ee * north - en * east) * slope_at(work, i, true);
        work->moved[i] = (float)(work->image[i] - (determinant > 0 ? change / determinant : 0));
    }
}

static gfold_status add_refit(void *user, const gfold_task_result *result, void *model) {
    refits *work = user;
    const image_input *input = work->input;
    if (result->state == GFOLD_TASK_DIVERGED) {
        return GFOLD_FAIL(GFOLD_ERROR_DIVERGED, "a refit for --uncertainty diverged; lower --learning-rate");
    }
    if (model == NULL) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_image_model_get_image(model, work->image));
    const size_t first = (size_t)result->fold * work->planes;
    gfold_stability **scatter = &work->scatters[first % input->planes];
    GFOLD_CHECK(*scatter == NULL ? gfold_stability_create(work->planes * input->pixels, scatter) : GFOLD_OK);
    for (size_t i = 0; i < work->planes; i++) {
        work->fluxes[first + i] = gfold_job_image_plane_flux(input, work->image + i * input->pixels);
    }
    work->unconverged += result->state == GFOLD_TASK_UNCONVERGED;
    if (work->anchor != NULL) {
        align(work);
    }
    return gfold_stability_add(*scatter, work->anchor != NULL ? work->moved : work->image);
}

// Of the flux in the planes from `first` up to `end`.
static double flux_error(const refits *work, size_t count, size_t first, size_t end) {
    double sum = 0;
    double squares = 0;
    for (size_t refit = 0; refit < count; refit++) {
        double change = 0; // from the first refit's, so that the sums do not cancel
        for (size_t plane = first; plane < end; plane++) {
            change += work->fluxes[refit * work->input->planes + plane] - work->fluxes[plane];
        }
        sum += change;
        squares += change * change;
    }
    return sqrt(fmax(squares - sum * sum / (double)count, 0) / (double)(count - 1));
}

static void warn(gfold_job *job, const gfold_image_state *state, const refits *work, double chi2) {
    if (work->unconverged > 0 && state->options->tolerance > 0) {
        gfold_warn(gfold_job_observer(job), "not-converged",
                   "%zu of the refits for --uncertainty stopped before converging; raise --max-evaluations",
                   work->unconverged);
    }
    // Gains, and an error floor, lower χ² without any fault in the weights.
    const bool low = chi2 < 1 / MOST_CHI2 && state->gain_count == 0 && !gfold_job_given(job, "error-floor");
    if (chi2 > MOST_CHI2 || low) {
        gfold_warn(gfold_job_observer(job), "doubtful-uncertainty",
                   "the errors follow from the weights, but χ²/2N is %.3g, so they may be %.2g times too %s; "
                   "correct the weights with --sigma-scale, or mend the fit",
                   chi2, low ? 1 / sqrt(chi2) : sqrt(chi2), low ? "large" : "small");
    }
}

gfold_status gfold_job_image_write_uncertainty(gfold_job *job, const gfold_image_state *state,
                                               const float *cube, double chi2, double *flux_errors) {
    const image_input *input = &state->input;
    const size_t count = (size_t)state->refits;
    gfold_status status = GFOLD_OK;
    refits work = {.input = input,
                   .planes = state->joint ? input->planes : 1,
                   .anchor = state->gain_count > 0 ? cube : NULL};
    float *map = NULL;
    work.scatters = calloc(input->planes, sizeof(gfold_stability *));
    GFOLD_CHECK(work.scatters != NULL ? GFOLD_OK : JOB_NO_MEMORY);
    GFOLD_TRY(JOB_NEW(work.image, work.planes * input->pixels));
    GFOLD_TRY(JOB_NEW(work.moved, work.anchor != NULL ? work.planes * input->pixels : 0));
    GFOLD_TRY(JOB_NEW(work.fluxes, count * input->planes));
    GFOLD_TRY(JOB_NEW(map, input->planes * input->pixels));
    GFOLD_TRY(gfold_job_image_run_fits(job, state, cube, add_refit, &work));
    for (size_t plane = 0; plane < input->planes; plane++) {
        GFOLD_TRY(work.scatters[plane] != NULL
                      ? gfold_stability_get_map(work.scatters[plane], map + plane * input->pixels)
                      : GFOLD_OK);
        flux_errors[plane] = flux_error(&work, count, plane, plane + 1);
    }
    warn(job, state, &work, chi2);
    const double error = flux_error(&work, count, 0, input->planes);
    gfold_job_report(job, "the flux has an error of %.2g Jy from the noise, over %zu refits%s", error, count,
                     state->options->total_flux > 0 ? ", but only because --total-flux holds it" : "");
    GFOLD_TRY(gfold_job_summarise(job, "{s:o}", "flux_error", gfold_json_real(error)));
    GFOLD_TRY(gfold_job_image_write_cube(job, input, "uncertainty", "standard deviation over refits",
                                         gfold_job_image_input_cube(input, map, GFOLD_JY_PER_ARCSEC2),
                                         false));
done:
    for (size_t plane = 0; plane < input->planes; plane++) {
        gfold_stability_destroy(work.scatters[plane]);
    }
    free((void *)work.scatters);
    free(work.image);
    free(work.moved);
    free(work.fluxes);
    free(map);
    return status;
}
