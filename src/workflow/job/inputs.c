// A job's inputs by name. Each ends as a path, in an operand or an option, and arrays get one in memory.
#include "core/memory.h"
#include "core/text.h"
#include "workflow/job/state.h"

// It is given as --split file:PATH.
static const char FOLD_LABELS[] = "fold-labels";

// By their placeholders in a usage line.
static const struct {
    const char *placeholder;
    gfold_input_info info;
} OPERANDS[] = {{"IMAGE", {"image", GFOLD_INPUT_IMAGE, true, false}},
                {"MODEL", {"model", GFOLD_INPUT_MODEL, true, false}},
                {"VIS...", {"visibilities", GFOLD_INPUT_VISIBILITIES, true, true}}};

// An option is an input if help gives its value one of these names.
static const struct {
    const char *placeholder;
    gfold_input_kind kind;
} FORMATS[] = {{"CSV", GFOLD_INPUT_TABLE},
               {"FITS", GFOLD_INPUT_IMAGE},
               {"NPZ", GFOLD_INPUT_MODEL},
               {"NEWICK", GFOLD_INPUT_TREE}};

void gfold_job_list_inputs(gfold_job *job) {
    for (size_t index = 0; index < GFOLD_COUNT_OF(OPERANDS); index++) {
        if (gfold_list_includes(job->arguments.command->operands, ' ', OPERANDS[index].placeholder)) {
            job->inputs[job->input_count++] = OPERANDS[index].info;
        }
    }
    for (size_t index = 0; index < job->arguments.entry_count; index++) {
        const gfold_option *option = job->arguments.entries[index].option;
        for (size_t format = 0; format < GFOLD_COUNT_OF(FORMATS); format++) {
            if (gfold_list_includes(option->choices, '|', FORMATS[format].placeholder)) {
                job->inputs[job->input_count++] =
                    (gfold_input_info){.name = option->name, .kind = FORMATS[format].kind};
            }
        }
        if (gfold_list_includes(option->choices, '|', "file:PATH")) {
            job->inputs[job->input_count++] =
                (gfold_input_info){.name = FOLD_LABELS, .kind = GFOLD_INPUT_TABLE};
        }
    }
}

const gfold_input_info *gfold_job_get_input(const gfold_job *job, size_t index) {
    return job != NULL && index < job->input_count ? &job->inputs[index] : NULL;
}

static gfold_status find_input(const gfold_job *job, const char *name, const gfold_input_info **input) {
    GFOLD_REQUIRE(name != NULL);
    char names[256] = "";
    for (*input = job->inputs; *input < job->inputs + job->input_count; ++*input) {
        if (strcmp((*input)->name, name) == 0) {
            return GFOLD_OK;
        }
        gfold_append(names, sizeof names, "%s%s", *input > job->inputs ? ", " : "", (*input)->name);
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s has no input '%.200s'; it takes %s", job->info.command, name,
                      job->input_count > 0 ? names : "none");
}

static gfold_status refuse_repeat(const gfold_job *job, const gfold_input_info *input) {
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s takes one '%s', and has been given two; leave one out",
                      job->info.command, input->name);
}

static gfold_status add_source(gfold_job *job, const char *name, gfold_job_source **source) {
    const gfold_input_info *input = NULL;
    GFOLD_CHECK(find_input(job, name, &input));
    for (size_t index = 0; index < job->source_count && !input->several; index++) {
        GFOLD_CHECK(job->sources[index].input == input ? refuse_repeat(job, input) : GFOLD_OK);
    }
    GFOLD_CHECK(GFOLD_RESERVE(job->sources, job->source_capacity, job->source_count + 1));
    *source = &job->sources[job->source_count++];
    **source = (gfold_job_source){.input = input};
    return GFOLD_OK;
}

static gfold_status add_file(gfold_job *job, const char *input, const char *path) {
    gfold_job_source *source = NULL;
    GFOLD_REQUIRE(path != NULL);
    GFOLD_CHECK(add_source(job, input, &source));
    return gfold_copy_text(path, &source->path);
}

static gfold_status add_bytes(gfold_job *job, const char *input, const void *bytes, size_t count) {
    gfold_job_source *source = NULL;
    GFOLD_REQUIRE(bytes != NULL);
    GFOLD_CHECK(add_source(job, input, &source));
    GFOLD_CHECK(gfold_memory_file_create(input, NULL, &source->file));
    return gfold_write_bytes(gfold_memory_file_path(source->file), bytes, count);
}

static gfold_status add_arrays(gfold_job *job, const char *input, const gfold_arrays *arrays) {
    gfold_job_source *source = NULL;
    GFOLD_REQUIRE(arrays != NULL);
    GFOLD_CHECK(add_source(job, input, &source));
    source->arrays = gfold_arrays_retain(arrays);
    return GFOLD_OK;
}

static gfold_status add_array(gfold_job *job, const char *input, const char *name, const gfold_array *array) {
    GFOLD_REQUIRE(input != NULL);
    for (size_t index = 0; index < job->source_count; index++) {
        if (job->sources[index].collects && strcmp(job->sources[index].input->name, input) == 0) {
            return gfold_arrays_add(job->sources[index].arrays, name, array);
        }
    }
    gfold_job_source *source = NULL;
    GFOLD_CHECK(add_source(job, input, &source));
    GFOLD_CHECK(gfold_arrays_create(&source->arrays));
    source->collects = true;
    return gfold_arrays_add(source->arrays, name, array);
}

gfold_status gfold_job_add_file(gfold_job *job, const char *input, const char *path) {
    GFOLD_CHECK(gfold_job_check_setting_up(job));
    return gfold_job_remember(job, add_file(job, input, path));
}

gfold_status gfold_job_add_bytes(gfold_job *job, const char *input, const void *bytes, size_t count) {
    GFOLD_CHECK(gfold_job_check_setting_up(job));
    return gfold_job_remember(job, add_bytes(job, input, bytes, count));
}

gfold_status gfold_job_add_arrays(gfold_job *job, const char *input, const gfold_arrays *arrays) {
    GFOLD_CHECK(gfold_job_check_setting_up(job));
    return gfold_job_remember(job, add_arrays(job, input, arrays));
}

gfold_status gfold_job_add_array(gfold_job *job, const char *input, const char *name,
                                 const gfold_array *array) {
    GFOLD_CHECK(gfold_job_check_setting_up(job));
    return gfold_job_remember(job, add_array(job, input, name, array));
}

static gfold_status settle_source(gfold_job *job, gfold_job_source *source) {
    const gfold_input_info *input = source->input;
    if (source->arrays != NULL) {
        GFOLD_CHECK(gfold_memory_file_create(input->name, source->arrays, &source->file));
    }
    const char *path = source->file != NULL ? gfold_memory_file_path(source->file) : source->path;
    if (input->is_operand) {
        job->arguments.operands[job->arguments.operand_count++] = path;
        return GFOLD_OK;
    }
    const bool labels = input->name == FOLD_LABELS;
    const char *option = labels ? "split" : input->name;
    char value[JOB_LONG_PATH];
    snprintf(value, sizeof value, "%s%s", labels ? "file:" : "", path);
    return gfold_job_given(job, option) ? refuse_repeat(job, input) : gfold_job_give(job, option, value);
}

// Operands take the order of the usage line, whichever the caller added first.
gfold_status gfold_job_settle_inputs(gfold_job *job) {
    GFOLD_CHECK(GFOLD_NEW(job->arguments.operands, job->source_count));
    for (const gfold_input_info *input = job->inputs; input < job->inputs + job->input_count; input++) {
        const size_t operands_before = job->arguments.operand_count;
        for (size_t index = 0; index < job->source_count; index++) {
            GFOLD_CHECK(job->sources[index].input == input ? settle_source(job, &job->sources[index])
                                                           : GFOLD_OK);
        }
        if (input->is_operand && job->arguments.operand_count == operands_before) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s needs its input '%s'; add a file or arrays for it",
                              job->info.command, input->name);
        }
    }
    return GFOLD_OK;
}

void gfold_job_release_inputs(gfold_job *job) {
    for (size_t index = 0; index < job->source_count; index++) {
        gfold_memory_file_destroy(job->sources[index].file);
        gfold_arrays_destroy(job->sources[index].arrays);
        free(job->sources[index].path);
    }
    free(job->sources);
    job->sources = NULL;
    job->source_count = job->source_capacity = job->arguments.operand_count = 0;
}
