// A host under `ulimit -v` that takes no precautions of its own gets a status, and never a crash.
#include "support/jobs.h"
#include "support/support.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Apart from the statuses with which a driver may exit.
enum {
    FINISHED = 40,
    NAMED_THE_LIMIT,
    OUT_OF_MEMORY,
    OTHER_ERROR
};

static int run_job(job_function *job) {
    job_settings settings = {.steps = 2, .workers = 4};
    double result = 0;
    gfold_status status = gfold_context_create("cpu:0", NULL, &settings.context);
    status = status == GFOLD_OK ? job(&settings, &result) : status;
    if (status == GFOLD_OK) {
        return FINISHED;
    }
    if (strstr(gfold_last_error(), "`ulimit -v") != NULL) {
        return NAMED_THE_LIMIT;
    }
    return status == GFOLD_ERROR_HOST_MEMORY ? OUT_OF_MEMORY : OTHER_ERROR;
}

// In a child, since this process must not have used OpenCL.
static int run_under(rlim_t bytes, job_function *job) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(300);
        setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
        _exit(run_job(job));
    }
    int ending = 0;
    assert_int_equal(waitpid(child, &ending, 0), child);
    if (!WIFEXITED(ending) || WEXITSTATUS(ending) < FINISHED || WEXITSTATUS(ending) >= OTHER_ERROR) {
        test_fail(__FILE__, __LINE__, "under %lu MiB the wait status is %#x", (unsigned long)(bytes >> 20U),
                  (unsigned)ending);
    }
    return WEXITSTATUS(ending);
}

static void sweep(job_function *job) {
    assert_int_equal(run_under((rlim_t)8 << 30U, job), FINISHED);
    int named = 0;
    int outcome = 0;
    for (rlim_t mebibytes = 200; outcome != FINISHED && mebibytes < 2000; mebibytes += 20) {
        outcome = run_under(mebibytes << 20U, job);
        named += outcome == NAMED_THE_LIMIT;
    }
    assert_int_equal(outcome, FINISHED);
    assert_true(named > 5);
}

static void an_image_search(void **state) {
    (void)state;
    sweep(job_search_image);
}

static void a_species_search(void **state) {
    (void)state;
    sweep(job_search_species);
}

int main(void) {
    setenv("POCL_MAX_PTHREAD_COUNT", "2", 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_image_search), cmocka_unit_test(a_species_search)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
