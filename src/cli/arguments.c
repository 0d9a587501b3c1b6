// From the words of a command line to a job that is ready to start.
#include "cli/cli.h"
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 64
};

bool cli_asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

bool cli_option_is_negated(const gfold_option *option) {
    return option->type == GFOLD_OPTION_FLAG && option->initial != NULL &&
           strcmp(option->initial, "yes") == 0;
}

gfold_status cli_refer_to_help(const char *command, const char *what) {
    const char *message = gfold_last_error();
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s%s `gridfold %s%s--help` lists %s", message,
                      strchr(".?", message[strlen(message) - 1]) != NULL ? "" : ";", command,
                      *command != '\0' ? " " : "", what);
}

// How many of the words spell the name; 0 if they do not.
static int words_naming(const char *name, int count, char *const *words) {
    for (int used = 0; used < count; used++) {
        const size_t length = strcspn(name, " ");
        if (strlen(words[used]) != length || strncmp(words[used], name, length) != 0) {
            break;
        }
        if (name[length] == '\0') {
            return used + 1;
        }
        name += length + 1;
    }
    return 0;
}

// NULL if the first words name none.
static const char *find_command(int count, char *const *words, int *used) {
    const char *name = NULL;
    for (size_t index = 0; (name = gfold_command_name(index)) != NULL; index++) {
        *used = words_naming(name, count, words);
        if (*used > 0) {
            break;
        }
    }
    return name;
}

static gfold_status set_option(cli_request *request, const char *name, const char *text) {
    request->quiet = strcmp(name, "quiet") == 0 ? strcmp(text, "no") != 0 : request->quiet;
    request->has_out = strcmp(name, "out") == 0 ? *text != '\0' : request->has_out;
    return gfold_job_set(request->job, name, text);
}

// `next` is the word after this one, or NULL; `*took_next` says whether it was the value.
static gfold_status parse_option(cli_request *request, const char *word, const char *next, bool *took_next) {
    const char *command = gfold_job_get_info(request->job)->command;
    const char *start = word + strspn(word, "-");
    const char *equals = strchr(start, '=');
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    const gfold_option_info *found = NULL;
    const bool negated = strncmp(name, "no-", 3) == 0 && equals == NULL &&
                         gfold_job_find_option(request->job, name + 3, &found) == GFOLD_OK &&
                         found->option->type == GFOLD_OPTION_FLAG;
    if (!negated && gfold_job_find_option(request->job, name, &found) != GFOLD_OK) {
        return cli_refer_to_help(command, "its options");
    }
    if (start - word != 2) {
        gfold_set_error("%s has no option %.*s; did you mean --%s?", command, (int)strcspn(word, "="), word,
                        name);
        return cli_refer_to_help(command, "its options");
    }
    if (equals != NULL || found->option->type == GFOLD_OPTION_FLAG) {
        return set_option(request, found->option->name, equals != NULL ? equals + 1 : negated ? "no" : "yes");
    }
    if (next == NULL || strncmp(next, "--", 2) == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--%s needs a value: %s", name, found->option->help);
    }
    *took_next = true;
    return set_option(request, name, next);
}

// `*input` counts the inputs that have their operands. The last may take all that remain.
static gfold_status add_operand(gfold_job *job, const char *word, size_t *input) {
    const gfold_input_info *previous = *input > 0 ? gfold_job_get_input(job, *input - 1) : NULL;
    const gfold_input_info *taker =
        previous != NULL && previous->several ? previous : gfold_job_get_input(job, (*input)++);
    if (taker == NULL || !taker->is_operand) {
        const gfold_job_info *info = gfold_job_get_info(job);
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s did not expect '%.200s'. For example:\n  gridfold %s",
                          info->command, word, info->example);
    }
    return gfold_job_add_file(job, taker->name, word);
}

static gfold_status check_complete(const cli_request *request, size_t input) {
    const gfold_job_info *info = gfold_job_get_info(request->job);
    const gfold_input_info *next = gfold_job_get_input(request->job, input);
    const bool lacks_operand = next != NULL && next->is_operand;
    if (lacks_operand || (info->results[0] != NULL && !request->has_out)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s needs %s. For example:\n  gridfold %s", info->command,
                          lacks_operand ? info->operands : "--out DIR", info->example);
    }
    return GFOLD_OK;
}

static gfold_status parse_arguments(cli_request *request, int count, char *const *words) {
    for (int index = 0; index < count && strcmp(words[index], "--") != 0; index++) {
        request->wants_help |= strcmp(words[index], "--help") == 0 || strcmp(words[index], "-h") == 0;
    }
    if (request->wants_help) {
        return GFOLD_OK;
    }
    bool only_operands = false;
    size_t input = 0;
    for (int index = 0; index < count; index++) {
        const char *word = words[index];
        bool took_next = false;
        if (only_operands || word[0] != '-' || word[1] == '\0') {
            GFOLD_CHECK(add_operand(request->job, word, &input));
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else {
            GFOLD_CHECK(parse_option(request, word, index + 1 < count ? words[index + 1] : NULL, &took_next));
            index += took_next;
        }
    }
    return check_complete(request, input);
}

gfold_status cli_parse(int count, char *const *words, cli_request *request) {
    int used = 0, more = 0;
    const char *name = find_command(count, words, &used);
    if (name == NULL) {
        return GFOLD_OK;
    }
    char advised[LONGEST_NAME];
    const bool advises = strcmp(name, "advise") == 0;
    request->wants_help = advises && count > used && cli_asks_for_help(words[used]);
    if (advises && !request->wants_help) {
        const char *subject = find_command(count - used, words + used, &more);
        snprintf(advised, sizeof advised, "%s %s", name, subject != NULL ? subject : "");
        name = advised;
    }
    GFOLD_CHECK(gfold_job_create(name, &request->job));
    return parse_arguments(request, count - used - more, words + used + more);
}
