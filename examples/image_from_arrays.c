// From visibilities in memory to a cross-validated image.
#include <complex.h>
#include <gridfold/workflow.h>
#include <math.h>
#include <stdio.h>
#define COUNT 2000
#define VECTOR(type, data) (&(gfold_array){sizeof(gfold_array), data, type, 1, .shape = {COUNT}})

int main(void) {
    static double u[COUNT], v[COUNT], weight[COUNT];
    static double complex data[COUNT];
    for (int i = 0; i < COUNT; i++) { // a Gaussian of 1 Jy, on a spiral of baselines, with errors of 0.05 Jy
        const double complex baseline = (5e3 + 200.0 * i) * cexp(2.4 * I * i);
        u[i] = creal(baseline), v[i] = cimag(baseline), weight[i] = 400;
        data[i] = cexp(-baseline * conj(baseline) / 4e10) + 0.07 * cexp(I * pow(i, 2));
    }
    gfold_job *job = NULL;
    gfold_job_create("image cv", &job); // a job remembers any failure, and reports it when started
    gfold_job_add_array(job, "visibilities", "uu", VECTOR(GFOLD_FLOAT64, u));
    gfold_job_add_array(job, "visibilities", "vv", VECTOR(GFOLD_FLOAT64, v));
    gfold_job_add_array(job, "visibilities", "data", VECTOR(GFOLD_COMPLEX128, data));
    gfold_job_add_array(job, "visibilities", "weight", VECTOR(GFOLD_FLOAT64, weight));
    gfold_job_set(job, "npix", "64");
    gfold_job_start(job);
    for (const gfold_event *event = NULL; gfold_job_next(job, 1, &event);) {
        printf("%s%s", event->message, *event->message != '\0' ? "\n" : ""); // notes, warnings and errors
    }
    gfold_results *results = NULL;
    const gfold_array *image = NULL;
    gfold_job_finish(job, &results);
    if (gfold_results_array(results, "image", &image) == GFOLD_OK) {
        printf("the centre has %.3f Jy/arcsec2\n", ((const float *)image->data)[32 * 64 + 31]);
    }
    gfold_results_destroy(results);
    gfold_job_destroy(job);
    return image == NULL;
}
