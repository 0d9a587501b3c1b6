// Fails each allocation and each OpenCL call of a job in turn.
#include "faults/injection.h"
#include "support/jobs.h"
#include "support/support.h"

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
        cmocka_unit_test(during_a_species_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
