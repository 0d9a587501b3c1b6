#include "fuzz/targets.h"

#include "core/interval.h"
#include "core/memory.h"
#include "device/batch/source.h"
#include "device/inventory.h"
#include "folds/problem.h"
#include "io/npz/npz.h"
#include "io/survey/newick.h"
#include "io/visibilities/selection.h"
#include "support/support.h"

#include <gridfold/io.h>
#include <sys/stat.h>
#include <zip.h>

enum {
    MOST_MEMBERS = 64,
    LARGEST_MEMBER = 1 << 14
};

// The same few files serve every input.
typedef enum scratch_file {
    FIRST,
    SECOND,
    JOURNAL,
    JOURNAL_FILE,
    SCRATCH_FILES
} scratch_file;

static const char *scratch(scratch_file which) {
    static const char *const names[] = {"first", "second", "journal", "journal/tasks.jsonl"};
    static const char *paths[SCRATCH_FILES];
    if (paths[which] == NULL) {
        paths[which] = test_scratch_path(names[which]);
    }
    return paths[which];
}

static const char *store(scratch_file which, const char *bytes, size_t count) {
    FILE *file = fopen(scratch(which), "wb");
    if (file == NULL || fwrite(bytes, 1, count, file) != count || fclose(file) != 0) {
        abort();
    }
    return scratch(which);
}

// Packs an archive's members again, since nearly every change to one would stop at its checksum.
static const char *store_archive(const char *bytes, size_t count) {
    static char members[MOST_MEMBERS][LARGEST_MEMBER];
    const char *damaged = store(FIRST, bytes, count);
    zip_t *from = count % 8 != 0 ? zip_open(damaged, ZIP_RDONLY, NULL) : NULL;
    if (from == NULL) {
        return damaged;
    }
    zip_t *to = zip_open(scratch(SECOND), ZIP_CREATE | ZIP_TRUNCATE, NULL);
    zip_stat_t entry;
    for (zip_uint64_t i = 0; i < MOST_MEMBERS && zip_stat_index(from, i, 0, &entry) == 0; i++) {
        zip_file_t *member = zip_fopen_index(from, i, ZIP_FL_COMPRESSED);
        if (member == NULL) {
            continue;
        }
        const zip_int64_t length = zip_fread(member, members[i], GFOLD_MIN(entry.comp_size, LARGEST_MEMBER));
        zip_fclose(member);
        zip_source_t *source = zip_source_buffer(to, members[i], (zip_uint64_t)GFOLD_MAX(length, 0), 0);
        const zip_int64_t index = zip_file_add(to, entry.name, source, 0);
        if (index < 0) {
            zip_source_free(source);
        } else {
            zip_set_file_compression(to, (zip_uint64_t)index, ZIP_CM_STORE, 0);
        }
    }
    zip_discard(from);
    if (zip_close(to) != 0) {
        zip_discard(to);
    }
    return scratch(SECOND);
}

static gfold_status parse_npy_header(const char *bytes, size_t count) {
    // Without the zero at its end, so that a read beyond it is seen.
    char *exact = NULL;
    GFOLD_CHECK(GFOLD_NEW(exact, count));
    memcpy(exact, bytes, count);
    gfold_npy_header header;
    const gfold_status status = gfold_npy_parse_header(exact, count, &header);
    free(exact);
    return status;
}

static gfold_status grid_file(const char *path, const char *option, const char *value) {
    gfold_status status = GFOLD_OK;
    gfold_observation *observation = NULL;
    gfold_cells *cells = NULL;
    gfold_image_grid grid = {.npix = 64};
    gfold_observation_options options;
    gfold_observation_options_init(&options, sizeof options);
    GFOLD_TRY(gfold_options_set(gfold_observation_option_table(), &options, option, value));
    GFOLD_TRY(gfold_observation_open(&path, NULL, 1, &options, NULL, &observation));
    GFOLD_TRY(gfold_suggest_grid(gfold_observation_get_info(observation)->summary, &grid));
    GFOLD_TRY(gfold_observation_grid(observation, grid, true, NULL, &cells));
    GFOLD_TRY(gfold_observation_read_origins(observation, NULL));
done:
    gfold_cells_destroy(cells);
    gfold_observation_destroy(observation);
    return status;
}

static gfold_status parse_visibility_archive(const char *bytes, size_t count) {
    return grid_file(store_archive(bytes, count), "spectral", "auto");
}

// Text or UVFITS, as the contents say.
static gfold_status parse_visibilities(const char *bytes, size_t count) {
    return grid_file(store(FIRST, bytes, count), "spectral", count % 2 ? "auto" : "cube");
}

// An option's value on the first line, and then the file.
static gfold_status parse_with_option(const char *option, const char *bytes, size_t count) {
    char value[2048];
    const size_t length = strcspn(bytes, "\n");
    const size_t start = GFOLD_MIN(length + 1, count);
    snprintf(value, sizeof value, "%.*s", (int)length, bytes);
    return grid_file(store(FIRST, bytes + start, count - start), option, value);
}

static gfold_status parse_columns(const char *bytes, size_t count) {
    return parse_with_option("columns", bytes, count);
}

static gfold_status parse_field(const char *bytes, size_t count) {
    return parse_with_option("field", bytes, count);
}

static gfold_status parse_image(const char *bytes, size_t count) {
    gfold_sky_image *image = NULL;
    const gfold_status status = gfold_fits_read(store(FIRST, bytes, count), 0.1, NULL, NULL, &image);
    gfold_fits_free(image);
    return status;
}

// A byte of options, the species, and after a form feed the environment.
static gfold_status read_survey(const char *bytes, size_t count, gfold_table_options options,
                                const gfold_survey_options *terms) {
    const unsigned choices = (unsigned char)bytes[0];
    const char *species = bytes + (count > 0);
    const char *end = bytes + count;
    const char *feed = memchr(species, '\f', (size_t)(end - species));
    const gfold_survey_files files = {
        .size = sizeof files,
        .species = store(FIRST, species, (size_t)((feed != NULL ? feed : end) - species)),
        .env = feed != NULL ? store(SECOND, feed + 1, (size_t)(end - feed - 1)) : NULL};
    options.header = (gfold_table_header)((choices >> 2U & 3U) % 3);
    options.species_in_rows = choices >> 7U;

    gfold_status status = GFOLD_OK;
    gfold_survey *survey = NULL;
    gfold_survey *streamed = NULL;
    GFOLD_TRY(gfold_survey_read(&files, &options, (gfold_sdm_family)(choices & 3U), terms, NULL, &survey));
    GFOLD_TRY(gfold_survey_open(&files, &options, gfold_survey_get_schema(survey), NULL, &streamed));
    do {
        GFOLD_TRY(gfold_survey_next(streamed, 3, NULL));
    } while (gfold_survey_get_sites(streamed)->numbers->sites > 0);
done:
    gfold_survey_destroy(streamed);
    gfold_survey_destroy(survey);
    return status;
}

static gfold_status parse_tables(const char *bytes, size_t count) {
    gfold_table_options options;
    gfold_table_options_init(&options, sizeof options);
    return read_survey(bytes, count, options, NULL);
}

// Lines of --name=value, and then the tables as above.
static gfold_status parse_survey(const char *bytes, size_t count) {
    gfold_table_options options;
    gfold_survey_options terms;
    gfold_table_options_init(&options, sizeof options);
    gfold_survey_options_init(&terms, sizeof terms);
    char name[32];
    char value[512];
    int used = 0;
    while (sscanf(bytes, "--%31[a-z-]=%511[^\n]%n", name, value, &used) == 2 && bytes[used] == '\n') {
        GFOLD_CHECK(gfold_option_find(gfold_table_option_table(), name) != NULL
                        ? gfold_options_set(gfold_table_option_table(), &options, name, value)
                        : gfold_options_set(gfold_survey_option_table(), &terms, name, value));
        bytes += used + 1;
        count -= (size_t)used + 1;
    }
    return read_survey(bytes, count, options, &terms);
}

// The survey's species are a, b and "c d".
static gfold_status parse_newick(const char *bytes, size_t count) {
    gfold_status status = GFOLD_OK;
    gfold_newick tree = {0};
    gfold_names species = {0};
    uint32_t *parents = NULL;
    double *lengths = NULL;
    size_t nodes = 0;
    GFOLD_TRY(gfold_names_add(&species, "a"));
    GFOLD_TRY(gfold_names_add(&species, "b"));
    GFOLD_TRY(gfold_names_add(&species, "c d"));
    GFOLD_TRY(gfold_newick_read(store(FIRST, bytes, count), &tree));
    GFOLD_TRY(gfold_newick_prune(&tree, "tree", &species, &nodes, &parents, &lengths));
    for (size_t node = 0; node + 1 < nodes; node++) {
        if (parents[node] <= node || parents[node] >= nodes || !(lengths[node] >= 0)) {
            abort();
        }
    }
done:
    free(parents);
    free(lengths);
    gfold_names_clear(&species);
    gfold_newick_clear(&tree);
    return status;
}

static gfold_status parse_kernels(const char *bytes, size_t count) {
    (void)count;
    gfold_source_text batched = {0};
    const gfold_status status = gfold_source_append_batched(&batched, bytes);
    free(batched.bytes);
    return status;
}

static gfold_status parse_formula(const char *bytes, size_t count) {
    (void)count;
    static const char *const soils[] = {"clay", "sand", "peat"};
    static const gfold_variable variables[] = {
        {"a", NULL, 0}, {"b", NULL, 0}, {"soil", soils, 3}, {"water depth", NULL, 0}};
    static const double values[] = {1, 0.5, 0, 3, 2, 0.1, 1, 1, 3, 0.7, 2, 4, 5, 0.2, 0, 9, 4, 0.9, 1, 2};
    static double matrix[5 * GFOLD_MAX_DESIGN_COLUMNS];
    const gfold_frame frame = {.size = sizeof frame, 5, 4, variables, values};
    gfold_design *design = NULL;
    gfold_design *restored = NULL;
    GFOLD_CHECK(gfold_design_create(bytes, &frame, NULL, &design));
    // What a model file stores must come back as the same design.
    if (gfold_design_restore(gfold_design_get_recipe(design), &restored) != GFOLD_OK ||
        gfold_design_columns(restored) != gfold_design_columns(design)) {
        abort();
    }
    const gfold_status status = gfold_design_apply(restored, &frame, NULL, matrix);
    gfold_design_destroy(restored);
    gfold_design_destroy(design);
    return status;
}

static gfold_status parse_selector(const char *bytes, size_t count) {
    (void)count;
    static gfold_devices machine = {
        .count = 3,
        .devices = {{.info = {.id = "gpu:0", .name = "First GPU", .pci = "0000:3b:00.0"}},
                    {.info = {.id = "gpu:1", .name = "Second GPU", .pci = "0000:af:00.0"}},
                    {.info = {.id = "cpu:0", .type = GFOLD_DEVICE_CPU, .name = "A CPU"}}}};
    static gfold_devices selection;
    selection.count = 0;
    return gfold_inventory_select(&machine, bytes, NULL, &selection);
}

// The options that choose among samples or prepare them. Any of them may take the text.
static gfold_status parse_samples(const char *bytes, size_t count) {
    (void)count;
    const gfold_status statuses[] = {gfold_parse_channels(bytes, &(gfold_channel_selection){0}),
                                     gfold_parse_windows(bytes, &(gfold_window_list){0}),
                                     gfold_parse_line_free(bytes, &(gfold_channel_ranges){0}),
                                     gfold_parse_interval("average", bytes, &(double){0}),
                                     gfold_parse_direction(bytes, (double[2]){0}),
                                     gfold_parse_shift(bytes, (double[2]){0}),
                                     gfold_parse_uv_range(bytes, &(gfold_uv_range){0})};
    for (size_t i = 0; i < GFOLD_COUNT_OF(statuses); i++) {
        if (statuses[i] == GFOLD_OK) {
            return GFOLD_OK;
        }
    }
    return statuses[0];
}

// A search that is never run needs only a problem's description.
static gfold_status create_search(const gfold_axis *axis, const gfold_search_options *how,
                                  gfold_search **search) {
    static gfold_sdm_options options;
    gfold_sdm_options_init(&options, sizeof options);
    const gfold_problem problem = {
        .option_table = gfold_sdm_option_table(), .options = &options, .fold_count = 2, .metrics = {"auc"}};
    return gfold_search_create(&problem, axis, 1, how, search);
}

// An option's values: a byte that picks the option and the method, then the text.
static gfold_status parse_axis(const char *bytes, size_t count) {
    static const char *const names[] = {"env-l1", "factors", "hidden", "learning-rate"};
    const unsigned choices = (unsigned char)bytes[0];
    const gfold_axis axis = {names[choices % 4], bytes + (count > 0)};
    gfold_context_options limits;
    gfold_options_set(gfold_context_option_table(), &limits, "memory-limit", axis.values);
    gfold_search_options how;
    gfold_search_options_init(&how, sizeof how);
    how.method = choices & 4U ? GFOLD_SEARCH_RANDOM : GFOLD_SEARCH_GRID;
    gfold_search *search = NULL;
    const gfold_status status = create_search(&axis, &how, &search);
    gfold_search_destroy(search);
    return status;
}

// Each @ stands for the search's fingerprint, without which no record would be read.
static gfold_status ignore_choice(void *user, const char *name, const char *value) {
    *(size_t *)user += strlen(name) + strlen(value);
    return GFOLD_OK;
}

static gfold_status parse_journal(const char *bytes, size_t count) {
    gfold_status status = GFOLD_OK;
    gfold_search *search = NULL;
    gfold_journal *journal = NULL;
    char *text = NULL;
    size_t length = 0;
    int best = 0;
    GFOLD_TRY(create_search(&(gfold_axis){"env-l1", "0,1"}, NULL, &search));
    GFOLD_TRY(GFOLD_NEW(text, 16 * count + 1));
    for (size_t i = 0; i < count; i++) {
        text[length] = bytes[i];
        length += bytes[i] != '@' ? 1
                                  : (size_t)snprintf(text + length, 17, "%016llx",
                                                     (unsigned long long)gfold_search_fingerprint(search));
    }
    mkdir(scratch(JOURNAL), 0700);
    store(JOURNAL_FILE, text, length);
    GFOLD_TRY(gfold_journal_recall(scratch(JOURNAL), ignore_choice, &length, &(bool){false}));
    GFOLD_TRY(gfold_journal_open(scratch(JOURNAL), search, false, NULL, &journal));
    if (gfold_search_best(search, &best) != GFOLD_OK) {
        status = GFOLD_ERROR_INPUT;
    }
done:
    free(text);
    gfold_journal_destroy(journal);
    gfold_search_destroy(search);
    return status;
}

static gfold_status parse_model(const char *bytes, size_t count) {
    gfold_sdm_file *file = NULL;
    gfold_sdm_model *model = NULL;
    GFOLD_CHECK(gfold_sdm_file_read(store_archive(bytes, count), &file));
    const gfold_status status = gfold_sdm_file_model(file, test_context(), &model);
    gfold_sdm_model_destroy(model);
    gfold_sdm_file_destroy(file);
    return status;
}

static gfold_status store_in_memory(const char *path, const char *bytes, size_t count) {
    gfold_status status = GFOLD_OK;
    gfold_draft *draft = NULL;
    FILE *stream = NULL;
    GFOLD_TRY(gfold_draft_create(path, &draft));
    GFOLD_TRY(gfold_draft_stream(draft, &stream));
    fwrite(bytes, 1, count, stream);
    status = gfold_draft_commit(draft);
done:
    gfold_draft_destroy(draft);
    return status;
}

// Any file in memory, as arrays. Other readers are offered its bytes and those arrays, and may refuse them.
static gfold_status parse_arrays(const char *bytes, size_t count) {
    gfold_status status = GFOLD_OK;
    gfold_memory_file *written = NULL;
    gfold_memory_file *given = NULL;
    gfold_arrays *arrays = NULL;
    gfold_sky_image *image = NULL;
    gfold_survey *survey = NULL;
    GFOLD_TRY(gfold_memory_file_create("written", NULL, &written));
    GFOLD_TRY(store_in_memory(gfold_memory_file_path(written), bytes, count));
    grid_file(gfold_memory_file_path(written), "spectral", "auto");
    const bool repacks = bytes[0] == 'P' && count % 2 == 0;
    GFOLD_TRY(
        gfold_arrays_read(repacks ? store_archive(bytes, count) : gfold_memory_file_path(written), &arrays));
    GFOLD_TRY(gfold_memory_file_create("given", arrays, &given));
    const char *path = gfold_memory_file_path(given);
    GFOLD_TRY(gfold_file_hash(path, &(uint64_t){0}));
    gfold_fits_read(path, 0.1, NULL, NULL, &image);
    grid_file(path, "spectral", "auto");
    const gfold_survey_files files = {.size = sizeof files, .species = path, .env = path};
    gfold_survey_read(&files, NULL, GFOLD_SDM_GAUSSIAN, NULL, NULL, &survey);
done:
    gfold_survey_destroy(survey);
    gfold_fits_free(image);
    gfold_memory_file_destroy(given);
    gfold_arrays_destroy(arrays);
    gfold_memory_file_destroy(written);
    return status;
}

const fuzz_target fuzz_targets[] = {{"npy", parse_npy_header},
                                    {"npz", parse_visibility_archive},
                                    {"text", parse_visibilities},
                                    {"uvfits", parse_visibilities},
                                    {"fits", parse_image},
                                    {"table", parse_tables},
                                    {"formula", parse_formula},
                                    {"selector", parse_selector},
                                    {"axis", parse_axis},
                                    {"journal", parse_journal},
                                    {"model", parse_model},
                                    {"columns", parse_columns},
                                    {"field", parse_field},
                                    {"survey", parse_survey},
                                    {"arrays", parse_arrays},
                                    {"samples", parse_samples},
                                    {"newick", parse_newick},
                                    {"kernels", parse_kernels},
                                    {NULL, NULL}};

gfold_status fuzz_run(const fuzz_target *target, const void *bytes, size_t count) {
    char *terminated = NULL;
    GFOLD_CHECK(GFOLD_NEW(terminated, count + 1));
    memcpy(terminated, bytes, count);
    gfold_set_error("%s", "");
    const gfold_status status = target->parse(terminated, count);
    free(terminated);
    const bool blames_input =
        status == GFOLD_ERROR_ARGUMENT || status == GFOLD_ERROR_INPUT || status == GFOLD_ERROR_NO_DEVICE;
    if (status != GFOLD_OK && (!blames_input || gfold_last_error()[0] == '\0')) {
        fprintf(stderr, "%s gave status %d: %s\n", target->name, (int)status, gfold_last_error());
        abort();
    }
    return status;
}
