// A host outside the tree, built as C and as C++: fits and cross-validates both models.
#include "../support/jobs.h"

#include <gridfold/opencl.h>
#include <math.h>
#include <stdio.h>

#ifdef WITH_IO
#include <gridfold/io.h>
#include <gridfold/workflow.h>
#endif

static gfold_status expect(job_function *job, const job_settings *settings, double low, double high) {
    double result = NAN;
    GFOLD_CHECK(job(settings, &result));
    if (!(result >= low && result <= high)) {
        return GFOLD_FAIL(GFOLD_ERROR_DEVICE, "a job gave %g, outside %g to %g", result, low, high);
    }
    return GFOLD_OK;
}

static gfold_status run(job_settings *settings) {
#ifdef WITH_IO
    uint64_t hash = 0;
    if (gfold_file_hash("absent.npz", &hash) != GFOLD_ERROR_INPUT) {
        return GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "a file that does not exist was not refused");
    }
    gfold_job *job = NULL;
    GFOLD_CHECK(gfold_job_create("sdm simulate", &job));
    const gfold_status status = gfold_job_run(job, NULL, NULL);
    gfold_job_destroy(job);
    GFOLD_CHECK(status);
#endif
    GFOLD_CHECK(gfold_context_create(NULL, NULL, &settings->context));
    GFOLD_CHECK(expect(job_fit_image, settings, 0.95, 1.05));
    GFOLD_CHECK(expect(job_search_image, settings, 0, 5));
    GFOLD_CHECK(expect(job_fit_species, settings, 0, 0.4));
    return expect(job_search_species, settings, 0, 2);
}

int main(void) {
    job_settings settings = {NULL, NULL, 200, 2, false, false};
    const gfold_status status = run(&settings);
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    gfold_context_destroy(settings.context);
    return status != GFOLD_OK;
}
