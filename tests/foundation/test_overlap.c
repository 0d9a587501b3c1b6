// Launches that overlap while they grow wider, which PoCL before 7 aborts on unless they take turns.
#include "device/kernel.h"
#include "support/support.h"
#include <pthread.h>

enum {
    THREADS = 4,
    LAUNCHES = 300,
    STEP = 1024,
    COUNT = LAUNCHES * STEP
};

typedef struct worker {
    pthread_t thread;
    gfold_context *context;
    gfold_status status;
    float last;
} worker;

// Every exp(0) is written by the end, the last of them by the last launch alone.
static gfold_status launch_wider_and_wider(worker *self) {
    gfold_status status = GFOLD_OK;
    gfold_queue *queue = NULL;
    gfold_kernel *kernel = NULL;
    gfold_buffer x = {0}, exps = {0}, logs = {0};
    GFOLD_TRY(gfold_queue_create(self->context, &queue));
    GFOLD_TRY(gfold_buffer_upload(queue, NULL, COUNT * sizeof(float), "x", &x));
    GFOLD_TRY(gfold_buffer_upload(queue, NULL, x.bytes, "exps", &exps));
    GFOLD_TRY(gfold_buffer_upload(queue, NULL, x.bytes, "logs", &logs));
    GFOLD_TRY(gfold_kernel_get(queue, "compute/self_test.cl", "", "exp_and_log", &kernel));
    for (int count = STEP; count <= COUNT; count += STEP) {
        const int vectors = count / gfold_context_vector_width(self->context);
        for (int repeat = 0; repeat < 3; repeat++) {
            GFOLD_TRY(GFOLD_LAUNCH(kernel, gfold_range_of(kernel, (size_t)vectors), GFOLD_BUFFER(x),
                                   GFOLD_BUFFER(exps), GFOLD_BUFFER(logs), GFOLD_INT(count)));
        }
    }
    status = gfold_buffer_read(queue, &exps, exps.bytes - sizeof(float), sizeof(float), &self->last);
done:
    gfold_buffer_release(&x);
    gfold_buffer_release(&exps);
    gfold_buffer_release(&logs);
    gfold_queue_destroy(queue);
    return status;
}

static void *work(void *argument) {
    worker *self = argument;
    self->status = launch_wider_and_wider(self);
    return NULL;
}

static void queues_of_several_contexts_may_overlap(void **state) {
    (void)state;
    gfold_context *contexts[2] = {test_context(), NULL};
    worker workers[THREADS] = {0};
    assert_ok(gfold_context_create(NULL, NULL, &contexts[1]));
    for (int index = 0; index < THREADS; index++) {
        workers[index].context = contexts[index % 2];
        assert_int_equal(pthread_create(&workers[index].thread, NULL, work, &workers[index]), 0);
    }
    for (int index = 0; index < THREADS; index++) {
        pthread_join(workers[index].thread, NULL);
        assert_int_equal(workers[index].status, GFOLD_OK);
        assert_near(workers[index].last, 1, 1e-6);
    }
    gfold_context_destroy(contexts[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(queues_of_several_contexts_may_overlap)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
