// `cv`, for either model: the search, alone or as a shard; its journal; then the best setting.
#include "cli/cv.h"
#include "cli/tuning.h"
#include <string.h>

static gfold_status parse_shard(cli_run *run, gfold_run_options *options) {
    char text[sizeof run->arguments.common->shard];
    memcpy(text, run->arguments.common->shard, sizeof text);
    run->partial = cli_given(run, "shard");
    if (!run->partial) {
        return GFOLD_OK;
    }
    char *count = text + strcspn(text, "/");
    const bool split = *count == '/';
    *count = '\0';
    const gfold_option_table *table = gfold_run_option_table();
    if (!split || gfold_options_set(table, options, "shard-index", text) != GFOLD_OK ||
        gfold_options_set(table, options, "shard-count", count + 1) != GFOLD_OK ||
        options->shard >= options->shard_count) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--shard must be I/N with I from 0 to N - 1, such as 0/4, not '%s'",
                          run->arguments.common->shard);
    }
    if (run->cluster != NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "MPI ranks share out the tasks themselves; drop --shard, or use gridfold");
    }
    return GFOLD_OK;
}

gfold_status cli_absorb_fold(validation *cv, int fold, const void *record) {
    cv->absorbed[fold] = true;
    return cv->workload->absorb(cv->job, fold, record);
}

// Only the first rank absorbs. The others keep their records for it.
static gfold_status record_fold(validation *cv, int fold, void *model) {
    gfold_status status = GFOLD_OK;
    float *record = NULL;
    GFOLD_TRY(CLI_NEW(record, cv->workload->record_bytes(cv->job, fold) / sizeof *record));
    GFOLD_TRY(cv->workload->extract(cv->job, fold, model, record));
    if (cli_leads(cv->run)) {
        status = cli_absorb_fold(cv, fold, record);
    } else {
        cv->records[fold] = record;
        record = NULL;
    }
done:
    free(record);
    return status;
}

static gfold_status keep_task(void *user, const gfold_task_result *result, void *model) {
    validation *cv = user;
    if (cv->options.only_setting == GFOLD_AUTO) {
        GFOLD_CHECK(gfold_journal_append(cv->journal, result));
    }
    const bool wanted = cv->recording && model != NULL && !cv->absorbed[result->fold];
    return wanted ? record_fold(cv, result->fold, model) : GFOLD_OK;
}

bool cli_lacks_folds(const validation *cv) {
    for (int fold = 0; fold < gfold_search_fold_count(cv->search); fold++) {
        if (!cv->absorbed[fold] && cv->workload->record_bytes(cv->job, fold) > 0) {
            return true;
        }
    }
    return false;
}

// A device that cannot take the data is left out, unless it is the last.
static gfold_status upload(validation *cv) {
    cli_run *run = cv->run;
    while (cv->problem_count < run->working_count) {
        const gfold_status status = cv->workload->problem(run, cv->job, run->contexts[cv->problem_count],
                                                          &cv->problems[cv->problem_count]);
        GFOLD_CHECK(cli_forgive_device(run, status, run->working_count > 1));
        if (status == GFOLD_OK) {
            cv->problem_count++;
        } else {
            cli_retire_context(run, cv->problem_count);
        }
    }
    return GFOLD_OK;
}

static gfold_status prepare(validation *cv) {
    cli_run *run = cv->run;
    cv->options = *(const gfold_run_options *)cli_options(run, gfold_run_option_table());
    cv->options.on_task = keep_task;
    cv->options.user = cv;
    GFOLD_CHECK(parse_shard(run, &cv->options));
    run->console.mute = !cli_leads(run); // until the search, every rank has the same to say
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    GFOLD_CHECK(cli_contexts(run, &contexts, &count));
    cli_enter(run, CLI_PHASE_READ);
    GFOLD_CHECK(cv->workload->load(run, &cv->job));
    GFOLD_CHECK(cli_claim_output(run));
    cli_enter(run, CLI_PHASE_OTHER);
    GFOLD_CHECK(upload(cv));
    GFOLD_CHECK(cli_create_search(run, cv->problems[0], &cv->search));
    char folder[CLI_LONG_PATH];
    snprintf(folder, sizeof folder, "%s/journal", run->arguments.common->out);
    cv->total = gfold_search_pending(cv->search);
    GFOLD_CHECK(gfold_journal_open(folder, cv->search, run->arguments.common->overwrite, cli_observer(run),
                                   &cv->journal));
    cv->reused = cv->total - gfold_search_pending(cv->search);
    return GFOLD_OK;
}

gfold_status cli_run_tasks(validation *cv) {
    GFOLD_CHECK(
        gfold_search_run(cv->search, cv->problems, cv->problem_count, &cv->options, cli_observer(cv->run)));
    size_t kept = 0;
    for (size_t index = 0; index < cv->problem_count; index++) {
        const int jobs = gfold_search_jobs(cv->search, index);
        if (jobs == 0) {
            gfold_problem_destroy(cv->problems[index]);
            cli_retire_context(cv->run, kept);
        } else {
            cv->jobs = kept == 0 ? jobs : cv->jobs;
            cv->problems[kept++] = cv->problems[index];
        }
    }
    cv->problem_count = kept;
    return GFOLD_OK;
}

static gfold_status summarise_tasks(validation *cv) {
    const int folds = gfold_search_fold_count(cv->search);
    int counts[GFOLD_TASK_DROPPED + 1] = {0};
    for (int task = 0; task < (int)cv->total; task++) {
        counts[gfold_search_result(cv->search, task / folds, task % folds)->state]++;
    }
    const int ran = (int)(cv->total - cv->reused) - counts[GFOLD_TASK_PENDING] - counts[GFOLD_TASK_DROPPED];
    if (cv->run->partial) {
        cli_result(cv->run,
                   "shard %s ran %d of %zu tasks; when every shard is done, run the command without --shard",
                   cv->run->arguments.common->shard, ran, cv->total);
    }
    if (counts[GFOLD_TASK_DIVERGED] > 0) {
        gfold_warn(cli_observer(cv->run), "diverged",
                   "%d of %zu fits diverged, so their settings cannot be the best; scores.csv marks them",
                   counts[GFOLD_TASK_DIVERGED], cv->total);
    }
    if (counts[GFOLD_TASK_UNCONVERGED] > 0) {
        gfold_warn(
            cli_observer(cv->run), "not-converged",
            "%d of %zu fits stopped unconverged, and scores.csv marks them; allow more evaluations or epochs",
            counts[GFOLD_TASK_UNCONVERGED], cv->total);
    }
    return cli_summarise(cv->run, "{s:{s:i s:i s:i s:i s:i s:i s:i}}", "tasks", "total", (int)cv->total,
                         "run", ran, "reused", (int)cv->reused, "dropped", counts[GFOLD_TASK_DROPPED],
                         "diverged", counts[GFOLD_TASK_DIVERGED], "unconverged",
                         counts[GFOLD_TASK_UNCONVERGED], "jobs_per_device", cv->jobs);
}

static gfold_status search(validation *cv) {
    cli_run *run = cv->run;
    const int settings = gfold_search_setting_count(cv->search);
    gfold_log(cli_observer(run), GFOLD_LOG_NOTE,
              "%d setting%s x %d fold%s = %zu tasks, %zu of them in the journal", settings,
              settings == 1 ? "" : "s", gfold_search_fold_count(cv->search),
              gfold_search_fold_count(cv->search) == 1 ? "" : "s", cv->total, cv->reused);
    run->console.mute = false;
    cv->recording = cli_lacks_folds(cv) && settings == 1 && !run->partial;
    cli_enter(run, CLI_PHASE_TRAIN);
    GFOLD_CHECK(run->cluster != NULL ? cli_run_across_ranks(cv) : cli_run_tasks(cv));
    cli_enter(run, CLI_PHASE_OTHER);
    return GFOLD_OK;
}

static gfold_status conclude(validation *cv) {
    cli_run *run = cv->run;
    int best = 0;
    if (cv->stood_down) {
        return GFOLD_FAIL(GFOLD_ERROR_DEVICE,
                          "every task is in the journal, but rank 0 has no working device "
                          "for the refit; run the same command again where it has one");
    }
    GFOLD_CHECK(gfold_search_best(cv->search, &best));
    GFOLD_CHECK(cli_write_scores(run, cv->search, cv->problems[0]));
    GFOLD_CHECK(cli_report_scores(run, cv->search, best));
    GFOLD_CHECK(cli_wants_plots(run) ? cli_draw_scores(run, cv->search, best) : GFOLD_OK);
    cli_enter(run, CLI_PHASE_TRAIN);
    if (cli_lacks_folds(cv)) {
        cv->recording = true;
        cv->options.only_setting = best;
        GFOLD_CHECK(cli_run_tasks(cv));
    }
    cli_enter(run, CLI_PHASE_OTHER);
    GFOLD_CHECK(gfold_search_apply(cv->search, best, cli_options(run, cv->workload->model_table())));
    return cv->workload->finish(run, cv->job);
}

gfold_status cli_cross_validate(cli_run *run) {
    gfold_status status = GFOLD_OK;
    validation cv = {.run = run, .workload = run->arguments.command->workload};
    GFOLD_TRY(prepare(&cv));
    GFOLD_TRY(search(&cv));
    GFOLD_TRY(cli_leads(run) ? summarise_tasks(&cv) : GFOLD_OK);
    GFOLD_TRY(cli_leads(run) && !run->partial ? conclude(&cv) : GFOLD_OK);
done:
    for (int fold = 0; fold < GFOLD_MAX_FOLDS; fold++) {
        free(cv.records[fold]);
    }
    gfold_journal_destroy(cv.journal);
    gfold_search_destroy(cv.search);
    while (cv.problem_count > 0) {
        gfold_problem_destroy(cv.problems[--cv.problem_count]);
    }
    if (cv.job != NULL) {
        cv.workload->destroy(cv.job);
    }
    return status;
}
