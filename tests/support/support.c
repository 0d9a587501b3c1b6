#include "support/support.h"
#include "device/context.h"
#include <ftw.h>
#include <pthread.h>
#include <stdio.h>

enum {
    SKIPPED = 77,
    PATH_BYTES = 4096
};

static gfold_context *shared_context;
static char scratch[PATH_BYTES];
static void **arrays;
static size_t array_count;

void test_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

void test_check_status(gfold_status status, gfold_status expected, const char *words, const char *file,
                       int line) {
    if (status != expected || strstr(gfold_last_error(), words) == NULL) {
        test_fail(file, line, "expected status %d with '%s', got %d: %s", (int)expected, words, (int)status,
                  status == GFOLD_OK ? "" : gfold_last_error());
    }
}

void test_check_near(double value, double expected, double tolerance, const char *file, int line) {
    if (!(fabs(value - expected) <= tolerance)) {
        test_fail(file, line, "%.9g is not within %.3g of %.9g", value, tolerance, expected);
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void *destroy_context(void *context) {
    gfold_context_destroy(context);
    return NULL;
}

static void clean_up(void) {
    // By now exit() has destroyed this thread's thread-local objects, and Oclgrind writes to one in every
    // call.
    pthread_t thread;
    if (shared_context != NULL && pthread_create(&thread, NULL, destroy_context, shared_context) == 0) {
        pthread_join(thread, NULL);
    }
    if (scratch[0] != '\0') {
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    }
    while (array_count > 0) {
        free(arrays[--array_count]);
    }
    free(arrays);
    shared_context = NULL;
    scratch[0] = '\0';
    arrays = NULL;
}

void *test_array(size_t count, size_t width) {
    void **grown = realloc(arrays, (array_count + 1) * sizeof *arrays);
    void *array = calloc(count + 1, width);
    if (grown == NULL || array == NULL) {
        abort();
    }
    if (array_count == 0) {
        atexit(clean_up);
    }
    arrays = grown;
    arrays[array_count++] = array;
    return array;
}

static gfold_context *open_context(uint64_t memory_limit, const char *form) {
    gfold_context_options options;
    gfold_context_options_init(&options, sizeof options);
    options.memory_limit = memory_limit;
    assert_ok(
        gfold_options_set(gfold_context_option_table(), &options, "kernels", form != NULL ? form : "auto"));
    gfold_context *context = NULL;
    assert_ok(gfold_context_create(getenv("GRIDFOLD_DEVICE"), &options, &context));
    const char *width = getenv("GRIDFOLD_TEST_WIDTH");
    if (width != NULL) {
        gfold_context_set_vector_width(context, (int)strtol(width, NULL, 10));
    }
    return context;
}

gfold_context *test_context_create(uint64_t memory_limit) {
    return open_context(memory_limit, getenv("GRIDFOLD_KERNELS"));
}

gfold_context *test_cpu_form_context(void) {
    return open_context(0, "cpu");
}

gfold_context *test_context(void) {
    if (shared_context == NULL) {
        shared_context = test_context_create(0);
        // Again, so that it runs before the exit handlers that the driver has just added.
        atexit(clean_up);
    }
    return shared_context;
}

static const char *join(const char *folder, const char *name) {
    char *path = test_array(PATH_BYTES, 1);
    snprintf(path, PATH_BYTES, "%s/%s", folder, name);
    return path;
}

const char *test_scratch_path(const char *name) {
    if (scratch[0] == '\0') {
        const char *folder = getenv("TMPDIR");
        snprintf(scratch, sizeof scratch, "%s/gridfold-test-XXXXXX", folder != NULL ? folder : "/tmp");
        assert_non_null(mkdtemp(scratch));
    }
    return join(scratch, name);
}

const char *test_write_file(const char *name, const void *bytes, size_t count) {
    const char *path = test_scratch_path(name);
    FILE *file = fopen(path, "wb");
    if (file == NULL || fwrite(bytes, 1, count, file) != count || fclose(file) != 0) {
        test_fail(__FILE__, __LINE__, "cannot write %s", path);
    }
    return path;
}

const char *test_data_path(const char *name) {
    const char *folder = getenv("GRIDFOLD_TEST_DATA");
    if (folder == NULL) {
        print_message("skipped: GRIDFOLD_TEST_DATA is not set\n");
        exit(SKIPPED);
    }
    return join(folder, name);
}
