// From a survey in memory to a cross-validated joint species model.
#include <gridfold/workflow.h>
#include <math.h>
#include <stdio.h>
#define SITES 200

int main(void) {
    static const char *const names[] = {"alder", "birch", "larch", "pine"};
    static double temperature[SITES];
    static bool present[SITES][4];
    for (int i = 0; i < SITES * 4; i++) { // the first two like warmth, and the others cold
        temperature[i / 4] = 2 * sin(i - i % 4);
        present[i / 4][i % 4] = (1.5 - i % 4) * temperature[i / 4] + 3 * sin((double)i * i) > 0;
    }
    const gfold_array species = {sizeof species, present, GFOLD_BOOL, 2, {SITES, 4}, .labels = {NULL, names}};
    const gfold_array covariate = {sizeof covariate, temperature, GFOLD_FLOAT64, 1, .shape = {SITES}};

    gfold_job *job = NULL;
    gfold_job_create("sdm cv", &job); // a job remembers any failure, and reports it when started
    gfold_job_add_array(job, "species", NULL, &species);
    gfold_job_add_array(job, "env", "temperature", &covariate);
    gfold_job_set(job, "factors", "0,1,2");
    gfold_job_start(job);
    for (const gfold_event *event = NULL; gfold_job_next(job, 1, &event);) {
        printf("%s%s", event->message, *event->message != '\0' ? "\n" : ""); // notes, warnings and errors
    }
    gfold_results *results = NULL;
    const gfold_array *fit = NULL; // a row for each species: its intercept, then its slope
    gfold_job_finish(job, &results);
    gfold_results_array(results, "coefficients", &fit);
    for (size_t j = 0; fit != NULL && j < fit->shape[0]; j++) {
        printf("%s has a slope of %+.2f\n", fit->labels[0][j], ((const double *)fit->data)[2 * j + 1]);
    }
    gfold_results_destroy(results);
    gfold_job_destroy(job);
    return fit == NULL;
}
