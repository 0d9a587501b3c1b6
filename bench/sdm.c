// Times the epochs of a species model and prints one line of JSON.
//
//     bench_sdm DEVICE FOLDER SITES SPECIES COLUMNS [OPTION=VALUE]...
//
// FOLDER holds env.f64 and species.u8. With the word `profile` among the options it also reports each
// kernel's time; with `dump` it writes mu.f32 and loadings.f64 there and reports the loss of exactly those
// parameters.
#include "core/memory.h"
#include "sdm/model/model.h"
#include <gridfold/profile.h>
#include <gridfold/sdm_community.h>
#include <stdio.h>

#define CHUNK_SITES 16

typedef struct job {
    const char *folder;
    size_t sites, species, columns;
    bool dump;
    gfold_sdm_options options;
    gfold_context_options context_options;
    gfold_context *context;
    gfold_sdm_data *data;
    gfold_sdm_model *model;
} job;

static gfold_status open_file(const job *work, const char *name, const char *mode, FILE **file) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", work->folder, name);
    *file = fopen(path, mode);
    return *file != NULL ? GFOLD_OK : GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot open %s", path);
}

static gfold_status read_values(FILE *file, void *values, size_t bytes) {
    return fread(values, 1, bytes, file) == bytes ? GFOLD_OK
                                                  : GFOLD_FAIL(GFOLD_ERROR_INPUT, "a file is too short");
}

static gfold_status write_file(const job *work, const char *name, const void *values, size_t bytes) {
    FILE *file = NULL;
    GFOLD_CHECK(open_file(work, name, "wb", &file));
    const bool written = fwrite(values, 1, bytes, file) == bytes;
    return fclose(file) == 0 && written ? GFOLD_OK : GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot write %s", name);
}

static gfold_status upload_survey(job *work) {
    gfold_status status = GFOLD_OK;
    double *env = NULL;
    uint8_t *chunk = NULL;
    FILE *files[2] = {NULL, NULL};
    GFOLD_TRY(GFOLD_NEW(env, work->sites * work->columns));
    GFOLD_TRY(GFOLD_NEW(chunk, CHUNK_SITES * work->species));
    GFOLD_TRY(open_file(work, "env.f64", "rb", &files[0]));
    GFOLD_TRY(open_file(work, "species.u8", "rb", &files[1]));
    GFOLD_TRY(read_values(files[0], env, work->sites * work->columns * sizeof *env));
    const gfold_sdm_survey survey = {.size = sizeof survey,
                                     .sites = work->sites,
                                     .species = work->species,
                                     .env_columns = work->columns,
                                     .env = env};
    GFOLD_TRY(gfold_sdm_data_create(work->context, &survey, &work->data));
    for (size_t first = 0; first < work->sites; first += CHUNK_SITES) {
        const size_t sites = GFOLD_MIN(CHUNK_SITES, work->sites - first);
        GFOLD_TRY(read_values(files[1], chunk, sites * work->species));
        GFOLD_TRY(gfold_sdm_data_add_responses(work->data, chunk, sites));
    }
done:
    for (size_t index = 0; index < GFOLD_COUNT_OF(files); index++) {
        if (files[index] != NULL) {
            fclose(files[index]);
        }
    }
    free(env);
    free(chunk);
    return status;
}

static gfold_status dump_model(job *work) {
    gfold_status status = GFOLD_OK;
    const size_t cells = work->sites * work->species,
                 loading_count = work->species * work->model->layout.factors;
    float *mu = NULL;
    double *loadings = NULL;
    GFOLD_TRY(GFOLD_NEW(mu, cells));
    GFOLD_TRY(GFOLD_NEW(loadings, loading_count));
    GFOLD_TRY(gfold_sdm_predict(work->model, work->data, GFOLD_SDM_LINK, NULL, work->sites, mu));
    GFOLD_TRY(gfold_sdm_model_read(work->model, "loadings", loadings));
    GFOLD_TRY(write_file(work, "mu.f32", mu, cells * sizeof *mu));
    GFOLD_TRY(write_file(work, "loadings.f64", loadings, loading_count * sizeof *loadings));
    // One more epoch, which moves nothing.
    work->model->options.learning_rate = 0;
    GFOLD_TRY(gfold_sdm_train(work->model, work->data, GFOLD_NO_FOLD, 1, NULL));
    printf("\"dumped_loss\": %.9g, ", work->model->history[work->model->epochs - 1].loss);
done:
    free(mu);
    free(loadings);
    return status;
}

static void print_epochs(const job *work) {
    const gfold_sdm_epoch *history = work->model->history;
    printf("{\"seconds\": [");
    for (size_t epoch = 0; epoch < work->model->epochs; epoch++) {
        printf("%s%.9g", epoch > 0 ? ", " : "",
               history[epoch].seconds - (epoch > 0 ? history[epoch - 1].seconds : 0));
    }
    printf("], \"first_loss\": %.9g, \"last_loss\": %.9g, \"kernels\": {", history[0].loss,
           history[work->model->epochs - 1].loss);
    gfold_profile_entry entry;
    for (size_t index = 0; gfold_profile_get(work->context, index, &entry, sizeof entry); index++) {
        printf("%s\"%s\": %.9g", index > 0 ? ", " : "", entry.name, entry.seconds);
    }
    printf("}, ");
}

static gfold_status read_option(job *work, char *text) {
    char *equals = strchr(text, '=');
    if (equals != NULL) {
        *equals = '\0';
        return gfold_options_set(gfold_sdm_option_table(), &work->options, text, equals + 1);
    }
    if (strcmp(text, "dump") == 0) {
        work->dump = true;
        return GFOLD_OK;
    }
    return gfold_options_set(gfold_context_option_table(), &work->context_options, text, "yes");
}

static gfold_status run(job *work, int argc, char **argv) {
    GFOLD_REQUIRE(argc >= 6);
    work->folder = argv[2];
    work->sites = strtoul(argv[3], NULL, 10);
    work->species = strtoul(argv[4], NULL, 10);
    work->columns = strtoul(argv[5], NULL, 10);
    gfold_sdm_options_init(&work->options, sizeof work->options);
    gfold_context_options_init(&work->context_options, sizeof work->context_options);
    for (int index = 6; index < argc; index++) {
        GFOLD_CHECK(read_option(work, argv[index]));
    }
    GFOLD_CHECK(gfold_context_create(argv[1], &work->context_options, &work->context));
    GFOLD_CHECK(upload_survey(work));
    GFOLD_CHECK(gfold_sdm_fit(work->data, GFOLD_NO_FOLD, &work->options, NULL, &work->model));
    print_epochs(work);
    if (work->dump) {
        GFOLD_CHECK(dump_model(work));
    }
    gfold_context_usage usage;
    gfold_context_get_usage(work->context, &usage, sizeof usage);
    printf("\"device_bytes\": %llu}\n", (unsigned long long)usage.peak_bytes);
    return GFOLD_OK;
}

int main(int argc, char **argv) {
    job work = {0};
    const gfold_status status = run(&work, argc, argv);
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    gfold_sdm_model_destroy(work.model);
    gfold_sdm_data_destroy(work.data);
    gfold_context_destroy(work.context);
    return status != GFOLD_OK;
}
