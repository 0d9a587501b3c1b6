// `cv`, for either model: the search, alone or as a shard; its journal; then the best setting.
#include "cli/cv.h"
#include "cli/tuning.h"
#include <math.h>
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
                          "--shard must be I/N with I from 0 to N - 1, such as 0/4, not '%s'; N counts all "
                          "the shards, even when only some run again",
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

// Each round of a search has its own journal, which follows from those before it.
static gfold_status open_journal(validation *cv, int round, bool overwrite) {
    char folder[CLI_LONG_PATH];
    const size_t pending = gfold_search_pending(cv->search);
    gfold_journal_destroy(cv->journal);
    GFOLD_CHECK(gfold_journal_open(cli_journal_folder(cv->run, round, folder), cv->search, overwrite,
                                   cli_observer(cv->run), &cv->journal));
    cv->total += pending;
    cv->reused += pending - gfold_search_pending(cv->search);
    return round == 0 ? cli_remember_choices(cv->run, cv->journal) : GFOLD_OK;
}

static gfold_status create_search(validation *cv) {
    cli_run *run = cv->run;
    cli_enter(run, CLI_PHASE_READ);
    GFOLD_CHECK(cv->workload->load(run, &cv->job));
    GFOLD_CHECK(cli_claim_output(run, "scores.csv cv.png folds.csv"));
    GFOLD_CHECK(cv->workload->claim(run, cv->job));
    cli_enter(run, CLI_PHASE_OTHER);
    GFOLD_CHECK(upload(cv));
    GFOLD_CHECK(cli_create_search(run, cv->problems[0], &cv->search));
    cv->log_loss = cli_find_log_loss(cv->problems[0]);
    return cli_selection_asked(run) != CLI_SELECT_JOINT ? gfold_search_prune_by(cv->search, cv->log_loss)
                                                        : GFOLD_OK;
}

static void release_search(validation *cv) {
    gfold_journal_destroy(cv->journal);
    gfold_search_destroy(cv->search);
    while (cv->problem_count > 0) {
        gfold_problem_destroy(cv->problems[--cv->problem_count]);
    }
    if (cv->job != NULL) {
        cv->workload->destroy(cv->job);
    }
    *cv = (validation){.run = cv->run, .workload = cv->workload, .options = cv->options};
}

static gfold_status prepare(validation *cv) {
    cli_run *run = cv->run;
    const bool overwrite = run->arguments.common->overwrite;
    cv->options = *(const gfold_run_options *)cli_options(run, gfold_run_option_table());
    cv->options.on_task = keep_task;
    cv->options.user = cv;
    GFOLD_CHECK(parse_shard(run, &cv->options));
    run->console.mute = !cli_leads(run); // until the search, every rank has the same to say
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    GFOLD_CHECK(cli_contexts(run, &contexts, &count));
    GFOLD_CHECK(create_search(cv));
    GFOLD_CHECK(open_journal(cv, 0, overwrite));
    // The first release's defaults were taken on the chance that its journal was this search's.
    if (run->resumes_first_release && cv->reused == 0) {
        release_search(cv);
        GFOLD_CHECK(cli_forget_choices(run));
        GFOLD_CHECK(create_search(cv));
        return open_journal(cv, 0, overwrite);
    }
    if (run->resumes_first_release) {
        gfold_log(cli_observer(run), GFOLD_LOG_NOTE,
                  "the journal is from an earlier release, so the search goes on with its defaults; another "
                  "--out starts one with today's");
    }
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

// A search that refines strays among strengths too weak to converge at, which is no fault of its result.
static bool unconverged_fits_matter(const validation *cv) {
    int best = 0;
    if (cv->rounds == 0 || cli_select_setting(cli_scores_of(cv), &best) != GFOLD_OK) {
        return true;
    }
    for (int fold = 0; fold < gfold_search_fold_count(cv->search); fold++) {
        if (gfold_search_result(cv->search, best, fold)->state == GFOLD_TASK_UNCONVERGED) {
            return true;
        }
    }
    return false;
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
    if (counts[GFOLD_TASK_UNCONVERGED] > 0 && unconverged_fits_matter(cv)) {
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

static gfold_status run_round(validation *cv) {
    return cv->run->cluster != NULL ? cli_share_search(cv) : cli_run_tasks(cv);
}

// A shard lacks the scores to refine from, and leaves that to the run that merges.
static gfold_status refine(validation *cv) {
    while (!cv->run->partial && cv->rounds < CLI_MOST_ROUNDS) {
        GFOLD_CHECK(cli_refine(cli_scores_of(cv)));
        const size_t added = gfold_search_pending(cv->search);
        if (added == 0) {
            break;
        }
        GFOLD_CHECK(open_journal(cv, ++cv->rounds, true));
        gfold_log(cli_observer(cv->run), GFOLD_LOG_NOTE, "refining round the best: %zu more tasks", added);
        GFOLD_CHECK(run_round(cv));
    }
    return GFOLD_OK;
}

static gfold_status search(validation *cv) {
    cli_run *run = cv->run;
    const int settings = gfold_search_setting_count(cv->search);
    gfold_log(cli_observer(run), GFOLD_LOG_NOTE,
              "%d setting%s x %d fold%s = %zu tasks, %zu of them in the journal", settings,
              settings == 1 ? "" : "s", gfold_search_fold_count(cv->search),
              gfold_search_fold_count(cv->search) == 1 ? "" : "s", cv->total, cv->reused);
    run->console.mute = false;
    cv->recording = cli_lacks_folds(cv) && settings == 1 && !run->partial &&
                    (gfold_search_axis(cv->search, 0) == NULL || !cli_refines(run));
    cli_enter(run, CLI_PHASE_TRAIN);
    GFOLD_CHECK(run_round(cv));
    GFOLD_CHECK(refine(cv));
    GFOLD_CHECK(run->cluster != NULL ? cli_share_best_folds(cv) : GFOLD_OK);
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
    GFOLD_CHECK(cli_select_setting(cli_scores_of(cv), &best));
    GFOLD_CHECK(cli_write_scores(run, cv->search, cv->problems[0]));
    double null_log_loss = NAN;
    if (cv->workload->score_null != NULL) {
        GFOLD_CHECK(
            cv->workload->score_null(run, cv->job, cli_log_loss(cli_scores_of(cv), best), &null_log_loss));
    }
    GFOLD_CHECK(cli_report_scores(run, cli_scores_of(cv), best, null_log_loss));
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
    release_search(&cv);
    return status;
}
