// From a command line to an exit status.
#include "cli/cli.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_FAILED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_SIGNAL = 128
};

static bool is_model(const char *word) {
    const char *name = NULL;
    for (size_t index = 0; (name = gfold_command_name(index)) != NULL; index++) {
        if (strncmp(name, word, strlen(word)) == 0 && name[strlen(word)] == ' ') {
            return true;
        }
    }
    return false;
}

static gfold_status refuse_command(int count, char *const *words) {
    char typed[128];
    const bool two = count > 1 && words[1][0] != '-';
    snprintf(typed, sizeof typed, "%s%s%s", words[0], two ? " " : "", two ? words[1] : "");
    gfold_job *job = NULL;
    if (strncmp(typed + strspn(typed, "-"), "vers", 4) == 0) {
        gfold_set_error("there is no command '%s'; did you mean '--version'?", typed);
    } else if (gfold_job_create(typed, &job) == GFOLD_OK) {
        gfold_set_error("there is no command '%s'; give its words without quotes", typed);
    }
    gfold_job_destroy(job);
    return cli_refer_to_help("", "them");
}

static gfold_status answer_without_command(int count, char *const *words) {
    const int model = count > 0 && is_model(words[0]);
    if (count == model || cli_asks_for_help(words[model])) {
        GFOLD_CHECK(cli_print_overview(model ? words[0] : ""));
        return count == model ? GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "name one of these commands") : GFOLD_OK;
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

static void on_devices(void *user, const gfold_devices *devices) {
    const cli_request *request = user;
    cli_watch_devices(devices);
    if (!request->quiet) {
        cli_note_lowered_threads();
    }
}

static gfold_status carry_out(cli_request *request, const gfold_cluster *cluster) {
    if (request->has_out) {
        signal(SIGPIPE, SIG_IGN); // a reader that has gone must not cost the results
    }
    request->quiet |= cluster != NULL && cluster->rank > 0;
    const gfold_front_end front_end = {.size = sizeof front_end, .on_devices = on_devices, .user = request};
    GFOLD_CHECK(gfold_job_set_front_end(request->job, &front_end));
    GFOLD_CHECK(cluster != NULL ? gfold_job_set_cluster(request->job, cluster) : GFOLD_OK);
    GFOLD_CHECK(gfold_job_start(request->job));
    cli_follow(request->job);
    return gfold_job_finish(request->job, NULL);
}

// Whether the first rank has a search to share. Another's command line or environment may differ.
static gfold_status ask_first_rank(const gfold_cluster *cluster, bool mine, bool *first) {
    void *answers = NULL;
    size_t count = 0;
    *first = mine;
    if (cluster != NULL) {
        GFOLD_CHECK(cluster->gather(cluster->user, &mine, 1, sizeof mine, &answers, &count));
        *first = *(const bool *)answers;
        free(answers);
    }
    return GFOLD_OK;
}

static bool is_search(const cli_request *request) {
    return request->job != NULL && gfold_job_get_info(request->job)->searches;
}

static gfold_status interpret(cli_request *request, const gfold_cluster *cluster, int count,
                              char *const *words) {
    const gfold_status status = cli_parse(count, words, request);
    const bool searches = status == GFOLD_OK && is_search(request) && !request->wants_help;
    // Only cv is shared between ranks. For anything else, a mistake included, the first speaks for all.
    bool shared = false;
    GFOLD_CHECK(ask_first_rank(cluster, searches, &shared));
    if (!shared && cluster != NULL && cluster->rank > 0) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(status);
    if (shared && !searches) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "rank 0 runs a cv and this one does not; give all the same command");
    }
    if (request->job == NULL) {
        return answer_without_command(count, words);
    }
    if (request->wants_help) {
        cli_print_help(request->job);
        return GFOLD_OK;
    }
    return carry_out(request, shared ? cluster : NULL);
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

static int report(const cli_request *request, int rank, gfold_status status) {
    if (status == GFOLD_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        status = GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    }
    if (status == GFOLD_OK) {
        return EXIT_SUCCESS;
    }
    if (cli_signal() != 0) {
        fprintf(stderr, "gridfold: interrupted%s\n",
                is_search(request) ? "; the same command continues from the finished tasks" : "");
        return EXIT_SIGNAL + cli_signal();
    }
    if (rank == 0) {
        fprintf(stderr, "gridfold: %s\n", gfold_last_error());
    } else {
        fprintf(stderr, "gridfold, rank %d: %s\n", rank, gfold_last_error());
    }
    mention_limit(status);
    const bool bad_input =
        status == GFOLD_ERROR_ARGUMENT || status == GFOLD_ERROR_INPUT || status == GFOLD_ERROR_NO_DEVICE;
    return bad_input ? EXIT_BAD_INPUT : EXIT_FAILED;
}

int cli_main(int count, char **words, const gfold_cluster *cluster) {
    cli_request request = {0};
    cli_prepare_crash_report();
    const gfold_status status = interpret(&request, cluster, count - 1, words + 1);
    const int exit_status = report(&request, cluster != NULL ? cluster->rank : 0, status);
    gfold_job_destroy(request.job);
    cli_withdraw_crash_report();
    return exit_status;
}
