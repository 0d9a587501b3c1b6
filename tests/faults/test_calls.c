// Fails each allocation and each OpenCL call of a job in turn.
#include "faults/injection.h"
#include "support/jobs.h"
#include "support/support.h"

#include <gridfold/io.h>
#include <stdio.h>

// Failures that cost a job nothing: optional queries, and the wait before a queue is released.
static bool may_go_unreported(const char *function) {
    return strstr("clGetPlatformInfo clGetDeviceInfo clGetEventProfilingInfo clFinish", function) != NULL;
}

// A search that runs short of memory goes on with fewer jobs, and says so.
static void notice_low_memory(void *user, gfold_log_level level, const char *message) {
    (void)level;
    (void)message;
    *(bool *)user |= strcmp(gfold_warning_code(), "low-memory") == 0;
}

static uint64_t device_bytes(gfold_context *context) {
    gfold_context_usage usage = {0};
    if (context != NULL) {
        gfold_context_get_usage(context, &usage, sizeof usage);
    }
    return usage.bytes;
}

static void fail_each_call(job_function *job, job_settings settings) {
    double expected = NAN;
    bool warned = false;
    const gfold_observer observer = {.log = notice_low_memory, .user = &warned};
    settings.observer = &observer;
    assert_ok(job(&settings, &expected));
    const long blocks = injection_live_blocks();
    const long handles = injection_live_handles();
    const uint64_t bytes = device_bytes(settings.context);
    long errors = 0;
    for (long call = 1;; call++) {
        double result = NAN;
        gfold_set_error("%s", "");
        warned = false;
        injection_arm(call);
        const gfold_status status = job(&settings, &result);
        const char *function = injection_disarm();
        const char *fault = NULL;
        if (injection_live_blocks() != blocks || injection_live_handles() != handles ||
            device_bytes(settings.context) != bytes) {
            fault = "leaked";
        } else if (status == GFOLD_OK && result != expected) {
            fault = "changed the result";
        } else if (status == GFOLD_OK && function != NULL && !warned && !may_go_unreported(function)) {
            fault = "went unreported";
        } else if (status != GFOLD_OK && (function == NULL || gfold_last_error()[0] == '\0')) {
            fault = "gave an error without a cause";
        }
        if (fault != NULL) {
            test_fail(__FILE__, __LINE__, "failing call %ld (%s) %s: %s", call,
                      function != NULL ? function : "none", fault, gfold_last_error());
        }
        errors += status != GFOLD_OK;
        if (function == NULL) {
            print_message("%ld calls failed in turn, and %ld ended the job\n", call - 1, errors);
            break;
        }
    }
    assert_true(errors > 10);
}

// A new context, its first program and its first launches, with the profiler's events.
static gfold_status start_up(const job_settings *settings, double *result) {
    (void)settings;
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    gfold_predictor *predictor = NULL;
    gfold_context_options options;
    gfold_context_options_init(&options, sizeof options);
    options.profile = true;
    options.kernels = GFOLD_KERNELS_CPU;
    const float image[JOB_NPIX * JOB_NPIX] = {1};
    GFOLD_TRY(gfold_context_create("cpu:0", &options, &context));
    GFOLD_TRY(gfold_predictor_create(context, (gfold_image_grid){JOB_NPIX, 0.1}, &predictor));
    GFOLD_TRY(gfold_predictor_set_image(predictor, image));
    *result = 0;
done:
    gfold_predictor_destroy(predictor);
    gfold_context_destroy(context);
    return status;
}

static gfold_status write_table(const char *path) {
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_csv_create(path, &csv));
    gfold_csv_names(csv, "site,ant,bee\nx,1,0\ny,0,1\nz,1,1");
    status = gfold_csv_commit(csv);
done:
    gfold_csv_destroy(csv);
    return status;
}

static gfold_status read_table(const char *path, double *result) {
    gfold_survey *survey = NULL;
    const gfold_survey_files files = {.size = sizeof files, .species = path};
    GFOLD_CHECK(gfold_survey_read(&files, NULL, GFOLD_SDM_BINOMIAL, NULL, NULL, &survey));
    *result += (double)gfold_survey_get_sites(survey)->rows;
    gfold_survey_destroy(survey);
    return GFOLD_OK;
}

static gfold_status write_image(const char *path) {
    const float pixels[16] = {1, 2, 3};
    const gfold_sky_image image = {.size = sizeof image, .grid = {4, 0.1}, .planes = 1, .pixels = pixels};
    return gfold_fits_write(path, &image, NULL);
}

static gfold_status read_image(const char *path, double *result) {
    gfold_sky_image *image = NULL;
    GFOLD_CHECK(gfold_fits_read(path, 0, NULL, NULL, &image));
    *result += image->pixels[2];
    gfold_fits_free(image);
    return GFOLD_OK;
}

static gfold_status write_visibilities(const char *path) {
    const double x[] = {1e6, 2e6};
    const gfold_visibilities block = {
        .size = sizeof block, .count = 2, .u = x, .v = x, .re = x, .im = x, .weight = x};
    return gfold_visibilities_write(path, &block, 1, NULL);
}

static gfold_status read_visibilities(const char *path, double *result) {
    gfold_observation *observation = NULL;
    GFOLD_CHECK(gfold_observation_open(&path, NULL, 1, NULL, NULL, &observation));
    const gfold_status status = gfold_observation_read_origins(observation, NULL);
    *result += gfold_observation_get_info(observation)->summary->max_baseline;
    gfold_observation_destroy(observation);
    return status;
}

// Writes a file to memory, and reads it both from there and from its arrays.
static gfold_status pass_through_memory(gfold_status (*write)(const char *),
                                        gfold_status (*read)(const char *, double *), double *result) {
    gfold_status status = GFOLD_OK;
    gfold_memory_file *written = NULL;
    gfold_memory_file *given = NULL;
    gfold_arrays *arrays = NULL;
    GFOLD_TRY(gfold_memory_file_create("written", NULL, &written));
    GFOLD_TRY(write(gfold_memory_file_path(written)));
    GFOLD_TRY(read(gfold_memory_file_path(written), result));
    GFOLD_TRY(gfold_arrays_read(gfold_memory_file_path(written), &arrays));
    GFOLD_TRY(gfold_memory_file_create("given", arrays, &given));
    status = read(gfold_memory_file_path(given), result);
done:
    gfold_memory_file_destroy(given);
    gfold_arrays_destroy(arrays);
    gfold_memory_file_destroy(written);
    return status;
}

static gfold_status use_memory_files(const job_settings *settings, double *result) {
    (void)settings;
    *result = 0;
    GFOLD_CHECK(pass_through_memory(write_table, read_table, result));
    GFOLD_CHECK(pass_through_memory(write_image, read_image, result));
    return pass_through_memory(write_visibilities, read_visibilities, result);
}

static void with_files_in_memory(void **state) {
    (void)state;
    fail_each_call(use_memory_files, (job_settings){0});
}

static void during_start_up(void **state) {
    (void)state;
    fail_each_call(start_up, (job_settings){0});
}

static void during_image_fits(void **state) {
    (void)state;
    fail_each_call(job_fit_image, (job_settings){test_context(), NULL, 3, 1, false, false});
    fail_each_call(job_fit_image, (job_settings){test_context(), NULL, 3, 1, true, false});
}

static void during_species_fits(void **state) {
    (void)state;
    fail_each_call(job_fit_species, (job_settings){test_context(), NULL, 2, 1, false, false});
    fail_each_call(job_fit_species, (job_settings){test_context(), NULL, 2, 1, true, false});
    fail_each_call(job_fit_species, (job_settings){test_context(), NULL, 6, 1, false, true});
}

static void during_an_image_search(void **state) {
    (void)state;
    fail_each_call(job_search_image, (job_settings){test_context(), NULL, 2, 2, false, false});
}

static void during_a_species_search(void **state) {
    (void)state;
    fail_each_call(job_search_species, (job_settings){test_context(), NULL, 1, 2, false, false});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(during_start_up),         cmocka_unit_test(during_image_fits),
        cmocka_unit_test(during_species_fits),     cmocka_unit_test(during_an_image_search),
        cmocka_unit_test(during_a_species_search), cmocka_unit_test(with_files_in_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
