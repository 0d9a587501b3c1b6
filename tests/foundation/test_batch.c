// Batches, through matrix products of different sizes whose answers are exact.
#include "compute/gemm.h"
#include "core/memory.h"
#include "device/batch/batch.h"
#include "device/threads.h"
#include "support/support.h"

enum {
    MEMBERS = 3,
    COLUMNS = 70,
    MOST_ROWS = 9 * MEMBERS,
    FIT_BYTES = 1 << 16
};

typedef struct fit {
    gfold_queue *queue;
    size_t rows;
    int steps;
    float result[MOST_ROWS * COLUMNS];
    gfold_status status;
} fit;

// Oclgrind's check of uninitialised values crashes in a second thread.
static bool in_turn;

// Adds the outer product of 1, 2, 3, ... with itself to a matrix of zeros, and reads it, in each step.
static gfold_status take_steps(fit *own) {
    gfold_status status = GFOLD_OK;
    float numbers[COLUMNS];
    gfold_buffer factor = {0}, total = {0};
    for (int i = 0; i < COLUMNS; i++) {
        numbers[i] = (float)(i + 1);
    }
    GFOLD_TRY(gfold_buffer_upload(own->queue, numbers, sizeof numbers, "numbers", &factor));
    GFOLD_TRY(gfold_buffer_upload(own->queue, NULL, own->rows * sizeof numbers, "a total", &total));
    for (int step = 0; step < own->steps; step++) {
        GFOLD_TRY(gfold_gemm(own->queue, (float)own->rows, (gfold_matrix){&factor, 0, own->rows, 1, 1, false},
                             (gfold_matrix){&factor, 0, 1, COLUMNS, COLUMNS, false}, 1,
                             (gfold_matrix){&total, 0, own->rows, COLUMNS, COLUMNS, false}));
        GFOLD_TRY(gfold_buffer_read(own->queue, &total, 0, total.bytes, own->result));
    }
done:
    gfold_buffer_release(&factor);
    gfold_buffer_release(&total);
    return status;
}

static void *run_fit(void *argument) {
    fit *own = argument;
    own->status = take_steps(own);
    gfold_batch_set_absent(own->queue, true);
    return NULL;
}

static void run_fits(gfold_batch *batch) {
    static fit fits[MEMBERS];
    pthread_t threads[MEMBERS] = {0};
    for (size_t member = 0; member < MEMBERS; member++) {
        fits[member] = (fit){.rows = 9 * (member + 1), .steps = 2 + (int)member};
        assert_ok(gfold_batch_queue_create(batch, member, &fits[member].queue));
    }
    for (size_t member = 0; member < MEMBERS; member++) {
        gfold_batch_set_absent(fits[member].queue, in_turn);
    }
    for (size_t member = 0; member < MEMBERS; member++) {
        if (in_turn) {
            run_fit(&fits[member]);
        } else {
            assert_ok(gfold_thread_start(&threads[member], run_fit, &fits[member], ""));
        }
    }
    for (size_t member = 0; !in_turn && member < MEMBERS; member++) {
        pthread_join(threads[member], NULL);
    }
    for (const fit *own = fits; own < fits + MEMBERS; own++) {
        assert_ok(own->status);
        for (size_t at = 0; at < own->rows * COLUMNS; at++) {
            const size_t product = (size_t)own->steps * own->rows * (at / COLUMNS + 1) * (at % COLUMNS + 1);
            assert_true(own->result[at] == (float)product);
        }
        gfold_queue_destroy(own->queue);
    }
}

static void each_fit_gets_its_own_answer_with_or_without_the_arena(void **state) {
    (void)state;
    gfold_batch *batch = NULL;
    gfold_context_usage usage;
    assert_ok(gfold_batch_create(test_context(), MEMBERS, FIT_BYTES, &batch));
    run_fits(batch);
    gfold_context_get_usage(test_context(), &usage, sizeof usage);
    assert_int_equal(usage.peak_bytes, gfold_batch_bytes(MEMBERS, FIT_BYTES));
    gfold_batch_free_memory(batch);
    run_fits(batch);
    gfold_batch_destroy(batch);
    gfold_context_get_usage(test_context(), &usage, sizeof usage);
    assert_int_equal(usage.bytes, 0);
}

// Its partner never comes, as if it waited for a lock.
static void a_member_does_not_wait_for_ever(void **state) {
    (void)state;
    gfold_batch *batch = NULL;
    gfold_queue *queues[2] = {NULL};
    gfold_buffer buffer = {0};
    char letters[4] = "";
    assert_ok(gfold_batch_create(test_context(), 2, FIT_BYTES, &batch));
    assert_ok(gfold_batch_queue_create(batch, 0, &queues[0]));
    assert_ok(gfold_batch_queue_create(batch, 1, &queues[1]));
    assert_ok(gfold_buffer_upload(queues[1], "abcdefg", 7, "letters", &buffer));
    assert_ok(gfold_buffer_read(queues[1], &buffer, 3, 3, letters));
    assert_string_equal(letters, "def");
    gfold_buffer_release(&buffer);
    gfold_queue_destroy(queues[0]);
    gfold_queue_destroy(queues[1]);
    gfold_batch_destroy(batch);
}

int main(void) {
    in_turn = getenv("OCLGRIND_UNINITIALIZED") != NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fit_gets_its_own_answer_with_or_without_the_arena),
        cmocka_unit_test(a_member_does_not_wait_for_ever)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
