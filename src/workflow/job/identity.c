// What makes a run the same run: its command, the contents of its inputs wherever they lie, and the options
// that affect results.
#include "workflow/job/state.h"
#include <string.h>
#include <sys/stat.h>

// FNV-1a, with the terminator, so that neighbouring texts stay apart.
static uint64_t mix(uint64_t hash, const char *text) {
    do {
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    } while (*text++ != '\0');
    return hash;
}

gfold_status gfold_job_note_input(gfold_job *job, const char *path) {
    gfold_job_folder *folder = &job->folder;
    if (folder->hashed) {
        return GFOLD_OK; // the command is starting over
    }
    gfold_job_input *inputs = realloc(folder->inputs, (folder->input_count + 1) * sizeof *inputs);
    if (inputs == NULL) {
        return JOB_NO_MEMORY;
    }
    folder->inputs = inputs;
    struct stat file = {0};
    gfold_job_input input = {.pipe =
                                 stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)};
    input.volume = file.st_dev;
    input.inode = file.st_ino;
    input.path = strdup(path);
    inputs[folder->input_count] = input;
    folder->input_count += input.path != NULL;
    return input.path != NULL ? GFOLD_OK : JOB_NO_MEMORY;
}

bool gfold_job_is_input(const gfold_job *job, const char *path) {
    struct stat file;
    const bool exists = stat(path, &file) == 0;
    for (size_t index = 0; exists && index < job->folder.input_count; index++) {
        if (job->folder.inputs[index].volume == file.st_dev &&
            job->folder.inputs[index].inode == file.st_ino) {
            return true;
        }
    }
    return false;
}

// Whether an option's value is an input's path, or ends in one after a colon, as in file:PATH.
static bool names_input(const gfold_job_folder *folder, const char *value) {
    const char *colon = strchr(value, ':');
    for (const gfold_job_input *input = folder->inputs; input < folder->inputs + folder->input_count;
         input++) {
        if (strcmp(value, input->path) == 0 || (colon != NULL && strcmp(colon + 1, input->path) == 0)) {
            return true;
        }
    }
    return false;
}

// Options at their table's default are left out, so that a later release, with more of them, still knows the
// run.
static bool distinguishes(const gfold_job_entry *entry, const char *value) {
    const char *initial = gfold_job_option_initial(entry->first != NULL ? entry->first : entry->option);
    double number = 0;
    double initial_number = 0;
    if (gfold_parse_real(value, &number) && gfold_parse_real(initial, &initial_number)) {
        return number != initial_number;
    }
    return strcmp(value, initial) != 0;
}

typedef enum option_scope {
    IN_EFFECT,   // those that differ from their tables' defaults
    TYPED,       // those of them that the user gave
    TYPED_AT_ALL // all that the user gave, since even a default keeps the command from choosing
} option_scope;

static uint64_t hash_options(const gfold_job *job, option_scope scope) {
    const gfold_job_arguments *arguments = &job->arguments;
    uint64_t hash = 0;
    for (const gfold_job_entry *entry = arguments->entries;
         entry < arguments->entries + arguments->entry_count; entry++) {
        char scratch[GFOLD_NUMBER_TEXT];
        const char *value = gfold_job_entry_text(entry, scratch);
        const bool counts =
            entry->given || (scope == IN_EFFECT && (entry->axis != NULL || entry->first != NULL));
        if (counts && !(entry->option->traits & GFOLD_OPTION_NEUTRAL) &&
            (scope == TYPED_AT_ALL || distinguishes(entry, value))) {
            hash += mix(mix(0, entry->option->name), names_input(&job->folder, value) ? "" : value);
        }
    }
    return hash;
}

void gfold_job_hash_typed_options(gfold_job *job) {
    if (!job->folder.has_typed_hash) {
        job->folder.typed_hash = hash_options(job, TYPED);
        job->folder.command_hash = hash_options(job, TYPED_AT_ALL);
        job->folder.has_typed_hash = true;
    }
}

static gfold_status hash_inputs(gfold_job *job) {
    gfold_job_folder *folder = &job->folder;
    for (size_t index = 0; index < gfold_job_operand_count(job); index++) {
        GFOLD_CHECK(gfold_job_note_input(job, gfold_job_operand(job, index)));
    }
    folder->input_hash = mix(0, job->arguments.command->name);
    for (size_t index = 0; index < folder->input_count; index++) {
        // A pipe can be read only once, so it is never the same twice.
        uint64_t contents = folder->inputs[index].pipe ? (uint64_t)(1e9 * gfold_seconds()) : 0;
        GFOLD_CHECK(folder->inputs[index].pipe ? GFOLD_OK
                                               : gfold_file_hash(folder->inputs[index].path, &contents));
        char text[GFOLD_NUMBER_TEXT];
        snprintf(text, sizeof text, "%llx", (unsigned long long)contents);
        folder->input_hash = mix(folder->input_hash, text);
    }
    folder->hashed = true;
    return GFOLD_OK;
}

static void spell(uint64_t hash, char text[GFOLD_NUMBER_TEXT]) {
    snprintf(text, GFOLD_NUMBER_TEXT, "%016llx", (unsigned long long)hash);
}

// Inputs are hashed only now, so that a command which has read them first refuses a bad one without that
// wait.
gfold_status gfold_job_identify(gfold_job *job) {
    gfold_job_folder *folder = &job->folder;
    if (folder->identity_is_final) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(folder->hashed ? GFOLD_OK : hash_inputs(job));
    gfold_job_hash_typed_options(job);
    spell(folder->input_hash + hash_options(job, IN_EFFECT), folder->identity);
    spell(folder->input_hash + folder->typed_hash, folder->first_identity);
    spell(folder->input_hash + folder->command_hash, folder->command_identity);
    return GFOLD_OK;
}

gfold_status gfold_job_copy_identity(const gfold_job *ended, gfold_job *other) {
    const gfold_job_folder *from = &ended->folder;
    gfold_job_folder *to = &other->folder;
    GFOLD_CHECK(JOB_NEW(to->inputs, from->input_count));
    for (; to->input_count < from->input_count; to->input_count++) {
        to->inputs[to->input_count] = from->inputs[to->input_count];
        to->inputs[to->input_count].path = NULL; // only their places on the disk still matter
    }
    to->input_hash = from->input_hash;
    to->typed_hash = from->typed_hash;
    memcpy(to->identity, from->identity, sizeof to->identity);
    memcpy(to->first_identity, from->first_identity, sizeof to->first_identity);
    to->identity_is_final = true;
    return GFOLD_OK;
}
