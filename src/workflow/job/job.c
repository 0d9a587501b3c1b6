// From a command line to an exit status.
#include "workflow/job/job.h"
#include "plot/plot.h"
#include "workflow/job/commands.h"
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <time.h>

enum {
    EXIT_FAILED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_SIGNAL = 128
};

double gfold_job_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool gfold_job_leads(const gfold_job *job) {
    return job->cluster == NULL || job->cluster->rank == 0;
}

void *gfold_job_values(gfold_job *job, const gfold_option_table *table) {
    return gfold_job_arguments_values(&job->arguments, table);
}

bool gfold_job_given(const gfold_job *job, const char *option) {
    const gfold_job_entry *entry = gfold_job_arguments_find(&job->arguments, option);
    return entry != NULL && entry->given;
}

size_t gfold_job_operand_count(const gfold_job *job) {
    return job->arguments.operand_count;
}

const char *gfold_job_operand(const gfold_job *job, size_t index) {
    return job->arguments.operands[index];
}

uint64_t gfold_job_seed(const gfold_job *job) {
    return job->arguments.common->seed;
}

bool gfold_job_wants_plots(const gfold_job *job) {
    return job->arguments.common->plots && gfold_plot_available();
}

// How many of the words spell the command's name; 0 if they do not.
static int words_naming(const gfold_command *command, int count, char *const *words) {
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

static const gfold_command *find_command(int count, char *const *words, int *used) {
    for (const gfold_command *const *command = gfold_commands; *command != NULL; command++) {
        *used = words_naming(*command, count, words);
        if (*used > 0) {
            return *command;
        }
    }
    return NULL;
}

static bool is_family(const char *word) {
    for (const gfold_command *const *command = gfold_commands; *command != NULL; command++) {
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
    gfold_consider_spelling(typed, "--version", &nearest, &distance);
    for (const gfold_command *const *command = gfold_commands; *command != NULL; command++) {
        // `fit` alone may be either model's.
        const char *verb = strchr((*command)->name, ' ');
        if (verb != NULL && strcmp(verb + 1, words[0]) == 0) {
            used += (size_t)snprintf(hint + used, sizeof hint - used, "%s'%s'", used > 0 ? " or " : "",
                                     (*command)->name);
        }
        gfold_consider_spelling(typed, (*command)->name, &nearest, &distance);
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

static gfold_status parse(gfold_job_arguments *arguments, const gfold_command *command, int count,
                          char *const *words) {
    if (command != &gfold_advise_command) {
        GFOLD_CHECK(gfold_job_arguments_prepare(arguments, command, command->traits));
        return cli_arguments_parse(arguments, count, words);
    }
    if (count > 0 && asks_for_help(words[0])) {
        arguments->wants_help = true;
        return gfold_job_arguments_prepare(arguments, command, command->traits);
    }
    int used = 0;
    const gfold_command *advised = find_command(count, words, &used);
    if (advised == NULL || advised->workload == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "advise must be followed by a fit or cv command. For example:\n  gridfold %s",
                          command->example);
    }
    GFOLD_CHECK(gfold_job_arguments_prepare(arguments, advised, advised->traits | JOB_ADVISED));
    return cli_arguments_parse(arguments, count - used, words + used);
}

static gfold_status carry_out(gfold_job *job) {
    const gfold_job_arguments *arguments = &job->arguments;
    GFOLD_CHECK(cli_console_open(&job->console, arguments->common->quiet || !gfold_job_leads(job)));
    job->summary = json_object();
    job->recorded_options = json_object();
    job->folder.staged = json_object();
    GFOLD_CHECK(job->summary && job->recorded_options && job->folder.staged ? GFOLD_OK : JOB_NO_MEMORY);
    if (arguments->traits & JOB_ADVISED) {
        return gfold_job_advise(job);
    }
    const bool writes = arguments->traits & JOB_WRITES;
    if (writes) {
        signal(SIGPIPE, SIG_IGN); // a reader that has gone must not cost the results
    }
    if (writes && arguments->common->plots && !gfold_plot_available()) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE,
                  "this build has no cairo, so it draws no pictures");
    }
    GFOLD_CHECK(arguments->command->run(job));
    gfold_job_enter(job, JOB_PHASE_OTHER);
    gfold_job_show_device_notes(job);
    GFOLD_CHECK(gfold_job_report_profile(job));
    return writes && gfold_job_leads(job) ? gfold_job_write_summary(job) : GFOLD_OK;
}

// Whether the first rank has a search to share. Another's command line or environment may differ.
static gfold_status ask_first_rank(const gfold_job *job, bool mine, bool *first) {
    void *answers = NULL;
    size_t count = 0;
    *first = mine;
    if (job->cluster != NULL) {
        GFOLD_CHECK(job->cluster->gather(&mine, 1, sizeof mine, &answers, &count));
        *first = *(const bool *)answers;
        free(answers);
    }
    return GFOLD_OK;
}

static gfold_status interpret(gfold_job *job, int count, char *const *words) {
    int used = 0;
    const gfold_command *command = find_command(count, words, &used);
    const gfold_status status =
        command != NULL ? parse(&job->arguments, command, count - used, words + used) : GFOLD_OK;
    const bool searches =
        command != NULL && status == GFOLD_OK && command->traits & JOB_TUNES && !job->arguments.wants_help;
    // Only cv is shared between ranks. For anything else, a mistake included, the first speaks for all.
    bool shared = false;
    GFOLD_CHECK(ask_first_rank(job, searches, &shared));
    if (!shared && !gfold_job_leads(job)) {
        return GFOLD_OK;
    }
    if (shared && !searches) {
        GFOLD_CHECK(status);
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "rank 0 runs a cv and this one does not; give all the same command");
    }
    job->cluster = shared ? job->cluster : NULL;
    if (command == NULL) {
        return answer_without_command(count, words);
    }
    GFOLD_CHECK(status);
    if (job->arguments.wants_help) {
        cli_print_help(&job->arguments);
        return GFOLD_OK;
    }
    return carry_out(job);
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

static int report(gfold_job *job, gfold_status status) {
    cli_clear_bar(&job->console);
    if (status == GFOLD_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        status = GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    }
    if (status == GFOLD_OK) {
        return EXIT_SUCCESS;
    }
    if (cli_signal() != 0) {
        fprintf(stderr, "gridfold: interrupted%s\n",
                job->arguments.traits & JOB_TUNES ? "; the same command continues from the finished tasks"
                                                  : "");
        return EXIT_SIGNAL + cli_signal();
    }
    if (gfold_job_leads(job)) {
        fprintf(stderr, "gridfold: %s\n", gfold_last_error());
    } else {
        fprintf(stderr, "gridfold, rank %d: %s\n", job->cluster->rank, gfold_last_error());
    }
    mention_limit(status);
    const bool bad_input =
        status == GFOLD_ERROR_ARGUMENT || status == GFOLD_ERROR_INPUT || status == GFOLD_ERROR_NO_DEVICE;
    return bad_input ? EXIT_BAD_INPUT : EXIT_FAILED;
}

int cli_main(int count, char **words, const gfold_cluster *cluster) {
    gfold_job job = {.cluster = cluster, .started = gfold_job_seconds(), .phase_began = gfold_job_seconds()};
    cli_prepare_crash_report();
    const int exit_status = report(&job, interpret(&job, count - 1, words + 1));
    for (size_t index = 0; index < job.context_count; index++) {
        gfold_context_destroy(job.contexts[index]);
    }
    gfold_job_folder_release(&job.folder);
    gfold_job_arguments_release(&job.arguments);
    json_decref(job.console.warnings);
    json_decref(job.console.warning_codes);
    json_decref(job.summary);
    json_decref(job.recorded_options);
    cli_withdraw_crash_report();
    return exit_status;
}
