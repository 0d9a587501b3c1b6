// gridfold inside a program that has its own queue, locale, threads and children.
#include "support/jobs.h"
#include "support/support.h"

#include <gridfold/opencl.h>
#include <locale.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    JOB_COUNT = 4,
    STEPS = 12,
    PIXELS = JOB_NPIX * JOB_NPIX
};

static job_function *const JOBS[JOB_COUNT] = {job_fit_image, job_search_image, job_fit_species,
                                              job_search_species};

typedef struct outcome {
    gfold_context *context;
    gfold_status status;
    double results[JOB_COUNT];
} outcome;

static void *run_jobs(void *argument) {
    outcome *run = argument;
    const job_settings settings = {.context = run->context, .steps = STEPS, .workers = 2};
    for (int i = 0; i < JOB_COUNT && run->status == GFOLD_OK; i++) {
        run->status = JOBS[i](&settings, &run->results[i]);
    }
    return NULL;
}

// What the jobs give on the shared context, with nothing unusual around them.
static outcome usual;

static int run_usual_jobs(void **state) {
    (void)state;
    usual.context = test_context();
    run_jobs(&usual);
    assert_ok(usual.status);
    return 0;
}

static void assert_usual(const outcome *run) {
    assert_ok(run->status);
    assert_memory_equal(run->results, usual.results, sizeof usual.results);
}

static void assert_jobs_run_as_usual(gfold_context *context) {
    outcome run = {.context = context};
    run_jobs(&run);
    assert_usual(&run);
}

static cl_command_queue create_host_queue(cl_context *host) {
    cl_device_id device = gfold_context_cl_device(test_context());
    *host = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(*host, device, 0, NULL);
    assert_non_null(queue);
    return queue;
}

static void assert_image_arrives_in_buffer(gfold_context *context, cl_command_queue queue) {
    cl_mem buffer = clCreateBuffer(gfold_context_cl_context(context), CL_MEM_READ_WRITE,
                                   PIXELS * sizeof(float), NULL, NULL);
    gfold_image_data *data = NULL;
    gfold_image_model *model = NULL;
    float expected[PIXELS];
    float copied[PIXELS];
    assert_ok(job_image_data(context, &data));
    assert_ok(gfold_image_model_create(data, NULL, &model));
    assert_ok(gfold_image_model_fit(model, GFOLD_NO_FOLD, NULL, NULL, 0));
    assert_ok(gfold_image_model_get_image_cl(model, buffer));
    assert_int_equal(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof copied, copied, 0, NULL, NULL), 0);
    assert_ok(gfold_image_model_get_image(model, expected));
    assert_memory_equal(copied, expected, sizeof copied);
    assert_true(copied[PIXELS / 2 + JOB_NPIX / 2] > 0);
    gfold_image_model_destroy(model);
    gfold_image_data_destroy(data);
    clReleaseMemObject(buffer);
}

static cl_uint references(cl_context host) {
    cl_uint count = 0;
    assert_int_equal(clGetContextInfo(host, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL),
                     CL_SUCCESS);
    return count;
}

// A driver's threads may take a moment to let go of their last command.
static void assert_references_return_to(cl_context host, cl_uint expected) {
    for (int tries = 0; tries < 1000 && references(host) != expected; tries++) {
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    assert_int_equal(references(host), expected);
}

static void the_host_supplies_the_queue_and_takes_a_buffer(void **state) {
    (void)state;
    cl_context host = NULL;
    cl_command_queue queue = create_host_queue(&host);
    const cl_uint own_references = references(host);
    gfold_context *context = NULL;
    gfold_context_options options;
    gfold_context_options_init(&options, sizeof options);
    options.kernels = gfold_context_kernels(test_context());
    assert_ok(gfold_context_from_queue(queue, &options, &context));
    assert_ptr_equal(gfold_context_cl_context(context), host);
    assert_jobs_run_as_usual(context);
    assert_image_arrives_in_buffer(context, queue);
    gfold_context_destroy(context);
    assert_int_equal(clFinish(queue), CL_SUCCESS);
    assert_references_return_to(host, own_references);
    assert_int_equal(clReleaseCommandQueue(queue), CL_SUCCESS);
    assert_int_equal(clReleaseContext(host), CL_SUCCESS);
}

static void a_decimal_comma_changes_nothing_and_is_kept(void **state) {
    (void)state;
#ifdef LOCALE_FOLDER
    // The portable archive carries its own copy.
    const char *folder = getenv("GRIDFOLD_TEST_LOCALES");
    setenv("LOCPATH", folder != NULL ? folder : LOCALE_FOLDER, 1);
    assert_non_null(setlocale(LC_ALL, "comma"));
#else
    assert_non_null(setlocale(LC_ALL, "de_DE"));
#endif
    // A new context, so that kernels are written and built in this locale.
    gfold_context *context = test_context_create(0);
    assert_jobs_run_as_usual(context);
    gfold_context_destroy(context);
    char text[GFOLD_NUMBER_TEXT];
    double value = 0;
    assert_string_equal(gfold_format_real(0.25, text), "0.25");
    assert_true(gfold_parse_real("1.5e-3", &value) && value == 1.5e-3);
    assert_false(gfold_parse_real("1,5", &value));
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
}

static void run_on_two_threads(gfold_context *first, gfold_context *second) {
    outcome runs[2] = {{.context = first}, {.context = second}};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_jobs, &runs[0]), 0);
    run_jobs(&runs[1]);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_usual(&runs[0]);
    assert_usual(&runs[1]);
}

static void two_threads_work_at_once(void **state) {
    (void)state;
    gfold_context *other = test_context_create(0);
    run_on_two_threads(test_context(), other);
    run_on_two_threads(other, other);
    gfold_context_destroy(other);
}

static bool refuse(void *user, const gfold_progress *progress) {
    (void)progress;
    ++*(int *)user;
    return false;
}

static void a_callback_cancels_and_the_context_goes_on(void **state) {
    (void)state;
    gfold_context_usage before;
    gfold_context_usage after;
    gfold_context_get_usage(test_context(), &before, sizeof before);
    for (int i = 0; i < JOB_COUNT; i++) {
        int calls = 0;
        double result = 0;
        const gfold_observer observer = {.progress = refuse, .user = &calls};
        const job_settings settings = {test_context(), &observer, 200, 2, false, false};
        assert_fails(JOBS[i](&settings, &result), GFOLD_ERROR_CANCELLED, "");
        assert_in_range(calls, 1, settings.workers);
    }
    gfold_context_get_usage(test_context(), &after, sizeof after);
    assert_int_equal(after.bytes, before.bytes);
    assert_jobs_run_as_usual(test_context());
}

// True if all that a child may try is refused, and all that it inherited can be destroyed.
static bool child_is_refused(gfold_image_model *model) {
    gfold_context *context = NULL;
    bool refused = gfold_context_create(NULL, NULL, &context) == GFOLD_ERROR_DEVICE &&
                   strstr(gfold_last_error(), "fork") != NULL &&
                   gfold_image_model_fit(model, GFOLD_NO_FOLD, NULL, NULL, 0) == GFOLD_ERROR_DEVICE;
    for (int i = 0; i < JOB_COUNT; i++) {
        double result = 0;
        const job_settings settings = {test_context(), NULL, STEPS, 2, false, false};
        refused = refused && JOBS[i](&settings, &result) == GFOLD_ERROR_DEVICE;
    }
    gfold_image_model_destroy(model);
    return refused;
}

static void a_forked_child_gets_an_error_and_does_not_hang(void **state) {
    (void)state;
    gfold_image_data *data = NULL;
    gfold_image_model *model = NULL;
    assert_ok(job_image_data(test_context(), &data));
    assert_ok(gfold_image_model_create(data, NULL, &model));
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(child_is_refused(model) ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(gfold_image_model_fit(model, GFOLD_NO_FOLD, NULL, NULL, 0));
    gfold_image_model_destroy(model);
    gfold_image_data_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_supplies_the_queue_and_takes_a_buffer),
        cmocka_unit_test(a_decimal_comma_changes_nothing_and_is_kept),
        cmocka_unit_test(two_threads_work_at_once),
        cmocka_unit_test(a_callback_cancels_and_the_context_goes_on),
        cmocka_unit_test(a_forked_child_gets_an_error_and_does_not_hang),
    };
    return cmocka_run_group_tests(tests, run_usual_jobs, NULL);
}
