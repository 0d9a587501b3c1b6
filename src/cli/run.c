// From a command line to an exit status.
#include "cli/run.h"
#include "cli/commands.h"
#include "plot/plot.h"
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <time.h>

enum {
    EXIT_FAILED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_SIGNAL = 128
};

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool cli_leads(const cli_run *run) {
    return run->cluster == NULL || run->cluster->rank == 0;
}

void *cli_options(cli_run *run, const gfold_option_table *table) {
    return cli_arguments_values(&run->arguments, table);
}

bool cli_given(const cli_run *run, const char *option) {
    const cli_entry *entry = cli_arguments_find(&run->arguments, option);
    return entry != NULL && entry->given;
}

size_t cli_operand_count(const cli_run *run) {
    return run->arguments.operand_count;
}

const char *cli_operand(const cli_run *run, size_t index) {
    return run->arguments.operands[index];
}

uint64_t cli_seed(const cli_run *run) {
    return run->arguments.common->seed;
}

bool cli_wants_plots(const cli_run *run) {
    return run->arguments.common->plots && plot_available();
}

// How many of the words spell the command's name; 0 if they do not.
static int words_naming(const cli_command *command, int count, char *const *words) {
    const char *name = command->name;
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

static const cli_command *find_command(int count, char *const *words, int *used) {
    for (const cli_command *const *command = cli_commands; *command != NULL; command++) {
        *used = words_naming(*command, count, words);
        if (*used > 0) {
            return *command;
        }
    }
    return NULL;
}

static bool is_family(const char *word) {
    for (const cli_command *const *command = cli_commands; *command != NULL; command++) {
        if (strncmp((*command)->name, word, strlen(word)) == 0 && (*command)->name[strlen(word)] == ' ') {
            return true;
        }
    }
    return false;
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static gfold_status refuse_command(int count, char *const *words) {
    char typed[128];
    char hint[128] = "";
    size_t used = 0;
    const bool two = count > 1 && words[1][0] != '-';
    snprintf(typed, sizeof typed, "%s%s%s", words[0], two ? " " : "", two ? words[1] : "");
    const char *nearest = NULL;
    size_t distance = SIZE_MAX;
    cli_consider_spelling(typed, "--version", &nearest, &distance);
    for (const cli_command *const *command = cli_commands; *command != NULL; command++) {
        // `fit` alone may be either model's.
        const char *verb = strchr((*command)->name, ' ');
        if (verb != NULL && strcmp(verb + 1, words[0]) == 0) {
            used += (size_t)snprintf(hint + used, sizeof hint - used, "%s'%s'", used > 0 ? " or " : "",
                                     (*command)->name);
        }
        cli_consider_spelling(typed, (*command)->name, &nearest, &distance);
    }
    if (used == 0 && nearest == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "there is no command '%s'; `gridfold --help` lists them",
                          typed);
    }
    if (used == 0) {
        snprintf(hint, sizeof hint, "'%s'", nearest);
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                      "there is no command '%s'; did you mean %s? `gridfold --help` lists them",
                      used > 0 ? words[0] : typed, hint);
}

// What is left when the words name no command.
static gfold_status answer_without_command(int count, char *const *words) {
    const int family = count > 0 && is_family(words[0]);
    if (count == family) {
        cli_print_overview(family ? words[0] : "");
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "name one of these commands");
    }
    if (asks_for_help(words[family])) {
        cli_print_overview(family ? words[0] : "");
        return GFOLD_OK;
    }
    if (strcmp(words[0], "--version") == 0) {
        printf("gridfold %s\n", gfold_version());
        return GFOLD_OK;
    }
    if (count == 2 && strcmp(words[0], "describe") == 0) {
        return cli_describe(words[1]);
    }
    return refuse_command(count, words);
}

static gfold_status parse(cli_arguments *arguments, const cli_command *command, int count,
                          char *const *words) {
    if (command != &cli_advise_command) {
        GFOLD_CHECK(cli_arguments_prepare(arguments, command, command->traits));
        return cli_arguments_parse(arguments, count, words);
    }
    if (count > 0 && asks_for_help(words[0])) {
        arguments->wants_help = true;
        return cli_arguments_prepare(arguments, command, command->traits);
    }
    int used = 0;
    const cli_command *job = find_command(count, words, &used);
    if (job == NULL || job->workload == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "advise must be followed by a fit or cv command. For example:\n  gridfold %s",
                          command->example);
    }
    GFOLD_CHECK(cli_arguments_prepare(arguments, job, job->traits | CLI_ADVISED));
    return cli_arguments_parse(arguments, count - used, words + used);
}

static gfold_status carry_out(cli_run *run) {
    const cli_arguments *arguments = &run->arguments;
    GFOLD_CHECK(cli_console_open(&run->console, arguments->common->quiet || !cli_leads(run)));
    run->summary = json_object();
    run->recorded_options = json_object();
    run->folder.staged = json_object();
    GFOLD_CHECK(run->summary && run->recorded_options && run->folder.staged ? GFOLD_OK : CLI_NO_MEMORY);
    if (arguments->traits & CLI_ADVISED) {
        return cli_advise(run);
    }
    const bool writes = arguments->traits & CLI_WRITES;
    if (writes) {
        signal(SIGPIPE, SIG_IGN); // a reader that has gone must not cost the results
    }
    if (writes && arguments->common->plots && !plot_available()) {
        gfold_log(cli_observer(run), GFOLD_LOG_NOTE, "this build has no cairo, so it draws no pictures");
    }
    GFOLD_CHECK(arguments->command->run(run));
    cli_enter(run, CLI_PHASE_OTHER);
    cli_show_device_notes(run);
    GFOLD_CHECK(cli_report_profile(run));
    return writes && cli_leads(run) ? cli_write_summary(run) : GFOLD_OK;
}

// Whether the first rank has a search to share. Another's command line or environment may differ.
static gfold_status ask_first_rank(const cli_run *run, bool mine, bool *first) {
    void *answers = NULL;
    size_t count = 0;
    *first = mine;
    if (run->cluster != NULL) {
        GFOLD_CHECK(run->cluster->gather(&mine, 1, sizeof mine, &answers, &count));
        *first = *(const bool *)answers;
        free(answers);
    }
    return GFOLD_OK;
}

static gfold_status interpret(cli_run *run, int count, char *const *words) {
    int used = 0;
    const cli_command *command = find_command(count, words, &used);
    const gfold_status status =
        command != NULL ? parse(&run->arguments, command, count - used, words + used) : GFOLD_OK;
    const bool searches =
        command != NULL && status == GFOLD_OK && command->traits & CLI_TUNES && !run->arguments.wants_help;
    // Only cv is shared between ranks. For anything else, a mistake included, the first speaks for all.
    bool shared = false;
    GFOLD_CHECK(ask_first_rank(run, searches, &shared));
    if (!shared && !cli_leads(run)) {
        return GFOLD_OK;
    }
    if (shared && !searches) {
        GFOLD_CHECK(status);
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "rank 0 runs a cv and this one does not; give all the same command");
    }
    run->cluster = shared ? run->cluster : NULL;
    if (command == NULL) {
        return answer_without_command(count, words);
    }
    GFOLD_CHECK(status);
    if (run->arguments.wants_help) {
        cli_print_help(&run->arguments);
        return GFOLD_OK;
    }
    return carry_out(run);
}

// Any library may be the one that runs short, and each has its own words for that.
static void mention_limit(gfold_status status) {
    char advice[256];
    const bool may_be_memory = status == GFOLD_ERROR_HOST_MEMORY || status == GFOLD_ERROR_DEVICE_MEMORY ||
                               status == GFOLD_ERROR_DEVICE || status == GFOLD_ERROR_SYSTEM;
    if (may_be_memory && strstr(gfold_last_error(), "`ulimit -") == NULL &&
        gfold_process_limit_advice(advice, sizeof advice)) {
        fprintf(stderr, "%s\n", advice);
    }
}

static int report(cli_run *run, gfold_status status) {
    cli_clear_bar(&run->console);
    if (status == GFOLD_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        status = GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    }
    if (status == GFOLD_OK) {
        return EXIT_SUCCESS;
    }
    if (cli_signal() != 0) {
        fprintf(stderr, "gridfold: interrupted%s\n",
                run->arguments.traits & CLI_TUNES ? "; the same command continues from the finished tasks"
                                                  : "");
        return EXIT_SIGNAL + cli_signal();
    }
    if (cli_leads(run)) {
        fprintf(stderr, "gridfold: %s\n", gfold_last_error());
    } else {
        fprintf(stderr, "gridfold, rank %d: %s\n", run->cluster->rank, gfold_last_error());
    }
    mention_limit(status);
    const bool bad_input =
        status == GFOLD_ERROR_ARGUMENT || status == GFOLD_ERROR_INPUT || status == GFOLD_ERROR_NO_DEVICE;
    return bad_input ? EXIT_BAD_INPUT : EXIT_FAILED;
}

int cli_main(int count, char **words, const cli_cluster *cluster) {
    cli_run run = {.cluster = cluster, .started = cli_seconds(), .phase_began = cli_seconds()};
    cli_prepare_last_words();
    const int exit_status = report(&run, interpret(&run, count - 1, words + 1));
    for (size_t index = 0; index < run.context_count; index++) {
        gfold_context_destroy(run.contexts[index]);
    }
    cli_folder_release(&run.folder);
    cli_arguments_release(&run.arguments);
    json_decref(run.console.warnings);
    json_decref(run.console.warning_codes);
    json_decref(run.summary);
    json_decref(run.recorded_options);
    cli_withdraw_last_words();
    return exit_status;
}
