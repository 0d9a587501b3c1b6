// What makes a run the same run: its command, the contents of its inputs wherever they lie, and the options
// that affect results.
#include "cli/run.h"
#include <string.h>
#include <sys/stat.h>

// FNV-1a, with the terminator, so that neighbouring texts stay apart.
static uint64_t mix(uint64_t hash, const char *text) {
    do {
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    } while (*text++ != '\0');
    return hash;
}

gfold_status cli_add_input(cli_run *run, const char *path) {
    cli_folder *folder = &run->folder;
    if (folder->hashed) {
        return GFOLD_OK; // the command is starting over
    }
    cli_input *inputs = realloc(folder->inputs, (folder->input_count + 1) * sizeof *inputs);
    if (inputs == NULL) {
        return CLI_NO_MEMORY;
    }
    folder->inputs = inputs;
    struct stat file = {0};
    cli_input input = {.pipe = stat(path, &file) == 0 && !S_ISREG(file.st_mode)};
    input.volume = file.st_dev;
    input.inode = file.st_ino;
    input.path = strdup(path);
    inputs[folder->input_count] = input;
    folder->input_count += input.path != NULL;
    return input.path != NULL ? GFOLD_OK : CLI_NO_MEMORY;
}

bool cli_is_input(const cli_run *run, const char *path) {
    struct stat file;
    const bool exists = stat(path, &file) == 0;
    for (size_t index = 0; exists && index < run->folder.input_count; index++) {
        if (run->folder.inputs[index].volume == file.st_dev &&
            run->folder.inputs[index].inode == file.st_ino) {
            return true;
        }
    }
    return false;
}

// Whether an option's value is an input's path, or ends in one after a colon, as in file:PATH.
static bool names_input(const cli_folder *folder, const char *value) {
    const char *colon = strchr(value, ':');
    for (const cli_input *input = folder->inputs; input < folder->inputs + folder->input_count; input++) {
        if (strcmp(value, input->path) == 0 || (colon != NULL && strcmp(colon + 1, input->path) == 0)) {
            return true;
        }
    }
    return false;
}

// Options at their table's default are left out, so that a later release, with more of them, still knows the
// run.
static bool distinguishes(const cli_entry *entry, const char *value) {
    const char *initial = cli_option_initial(entry->first != NULL ? entry->first : entry->option);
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

static uint64_t hash_options(const cli_run *run, option_scope scope) {
    const cli_arguments *arguments = &run->arguments;
    uint64_t hash = 0;
    for (const cli_entry *entry = arguments->entries; entry < arguments->entries + arguments->entry_count;
         entry++) {
        char scratch[GFOLD_NUMBER_TEXT];
        const char *value = cli_entry_text(entry, scratch);
        const bool counts =
            entry->given || (scope == IN_EFFECT && (entry->axis != NULL || entry->first != NULL));
        if (counts && !(entry->option->traits & GFOLD_OPTION_NEUTRAL) &&
            (scope == TYPED_AT_ALL || distinguishes(entry, value))) {
            hash += mix(mix(0, entry->option->name), names_input(&run->folder, value) ? "" : value);
        }
    }
    return hash;
}

void cli_hash_typed_options(cli_run *run) {
    if (!run->folder.has_typed_hash) {
        run->folder.typed_hash = hash_options(run, TYPED);
        run->folder.command_hash = hash_options(run, TYPED_AT_ALL);
        run->folder.has_typed_hash = true;
    }
}

static gfold_status hash_inputs(cli_run *run) {
    cli_folder *folder = &run->folder;
    for (size_t index = 0; index < cli_operand_count(run); index++) {
        GFOLD_CHECK(cli_add_input(run, cli_operand(run, index)));
    }
    folder->input_hash = mix(0, run->arguments.command->name);
    for (size_t index = 0; index < folder->input_count; index++) {
        // A pipe can be read only once, so it is never the same twice.
        uint64_t contents = folder->inputs[index].pipe ? (uint64_t)(1e9 * cli_seconds()) : 0;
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
gfold_status cli_identify(cli_run *run) {
    cli_folder *folder = &run->folder;
    GFOLD_CHECK(folder->hashed ? GFOLD_OK : hash_inputs(run));
    cli_hash_typed_options(run);
    spell(folder->input_hash + hash_options(run, IN_EFFECT), folder->identity);
    spell(folder->input_hash + folder->typed_hash, folder->first_identity);
    spell(folder->input_hash + folder->command_hash, folder->command_identity);
    return GFOLD_OK;
}
