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

// Options at their default are left out, so that a later release, with more of them, still knows the run.
static bool distinguishes(const cli_entry *entry, const char *value) {
    const gfold_option *option = entry->option;
    const char *zero = option->type == GFOLD_OPTION_FLAG   ? "no"
                       : option->type == GFOLD_OPTION_TEXT ? ""
                                                           : "0";
    const char *initial = option->initial != NULL ? option->initial : zero;
    double number = 0;
    double initial_number = 0;
    if (option->traits & GFOLD_OPTION_NEUTRAL || (!entry->given && entry->axis == NULL)) {
        return false;
    }
    if (gfold_parse_real(value, &number) && gfold_parse_real(initial, &initial_number)) {
        return number != initial_number;
    }
    return strcmp(value, initial) != 0;
}

// Inputs are hashed only now, so that a command which has read them first refuses a bad one without that
// wait.
gfold_status cli_identify(cli_run *run) {
    const cli_arguments *arguments = &run->arguments;
    cli_folder *folder = &run->folder;
    char scratch[GFOLD_NUMBER_TEXT];
    uint64_t hash = mix(0, arguments->command->name);
    for (size_t index = 0; index < folder->input_count; index++) {
        // A pipe can be read only once, so it is never the same twice.
        uint64_t contents = folder->inputs[index].pipe ? (uint64_t)(1e9 * cli_seconds()) : 0;
        GFOLD_CHECK(folder->inputs[index].pipe ? GFOLD_OK
                                               : gfold_file_hash(folder->inputs[index].path, &contents));
        snprintf(scratch, sizeof scratch, "%llx", (unsigned long long)contents);
        hash = mix(hash, scratch);
    }
    for (const cli_entry *entry = arguments->entries; entry < arguments->entries + arguments->entry_count;
         entry++) {
        const char *value =
            entry->axis != NULL ? entry->axis : gfold_option_text(entry->option, entry->values, scratch);
        if (distinguishes(entry, value)) {
            hash += mix(mix(0, entry->option->name), names_input(folder, value) ? "" : value);
        }
    }
    snprintf(folder->identity, sizeof folder->identity, "%016llx", (unsigned long long)hash);
    return GFOLD_OK;
}
