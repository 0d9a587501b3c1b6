// `cv`, for either model: the search, alone or as a shard; its journal; then the best setting.
#include "workflow/search/cv.h"
#include "workflow/search/tuning.h"
#include <math.h>
#include <string.h>

static gfold_status parse_shard(gfold_job *job, gfold_run_options *options) {
    char text[sizeof job->arguments.common->shard];
    memcpy(text, job->arguments.common->shard, sizeof text);
    job->partial = gfold_job_given(job, "shard");
    if (!job->partial) {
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
                          job->arguments.common->shard);
    }
    if (!gfold_job_has_folder(job)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "a shard leaves its results in a journal; give all of them one --out");
    }
    if (job->cluster != NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "MPI ranks share out the tasks themselves; drop --shard, or use gridfold");
    }
    return GFOLD_OK;
}

gfold_status gfold_job_absorb_fold(validation *cv, int fold, const void *record) {
    cv->absorbed[fold] = true;
    return cv->workload->absorb(cv->state, fold, record);
}

// Only the first rank absorbs. The others keep their records for it.
static gfold_status record_fold(validation *cv, int fold, void *model) {
    gfold_status status = GFOLD_OK;
    float *record = NULL;
    GFOLD_TRY(JOB_NEW(record, cv->workload->record_bytes(cv->state, fold) / sizeof *record));
    GFOLD_TRY(cv->workload->extract(cv->state, fold, model, record));
    if (gfold_job_leads(cv->job)) {
        status = gfold_job_absorb_fold(cv, fold, record);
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
    if (cv->options.only_setting == GFOLD_AUTO && cv->journal != NULL) {
        GFOLD_CHECK(gfold_journal_append(cv->journal, result));
    }
    const bool wanted = cv->recording && model != NULL && !cv->absorbed[result->fold];
    return wanted ? record_fold(cv, result->fold, model) : GFOLD_OK;
}

bool gfold_job_lacks_folds(const validation *cv) {
    for (int fold = 0; fold < gfold_search_fold_count(cv->search); fold++) {
        if (!cv->absorbed[fold] && cv->workload->record_bytes(cv->state, fold) > 0) {
            return true;
        }
    }
    return false;
}

// A device that cannot take the data is left out, unless it is the last.
static gfold_status upload(validation *cv) {
    gfold_job *job = cv->job;
    while (cv->problem_count < job->working_count) {
        const gfold_status status = cv->workload->problem(job, cv->state, job->contexts[cv->problem_count],
                                                          &cv->problems[cv->problem_count]);
        GFOLD_CHECK(gfold_job_forgive_device(job, status, job->working_count > 1));
        if (status == GFOLD_OK) {
            cv->problem_count++;
        } else {
            gfold_job_retire_context(job, cv->problem_count);
        }
    }
    return GFOLD_OK;
}

// Each round of a search has its own journal, which follows from those before it.
static gfold_status open_journal(validation *cv, int round, bool overwrite) {
    char folder[JOB_LONG_PATH];
    const size_t pending = gfold_search_pending(cv->search);
    cv->total += pending;
    if (!gfold_job_has_folder(cv->job)) {
        return GFOLD_OK;
    }
    gfold_journal_destroy(cv->journal);
    GFOLD_CHECK(gfold_journal_open(gfold_job_journal_folder(cv->job, round, folder), cv->search, overwrite,
                                   gfold_job_observer(cv->job), &cv->journal));
    cv->reused += pending - gfold_search_pending(cv->search);
    return round == 0 ? gfold_job_remember_choices(cv->job, cv->journal) : GFOLD_OK;
}

static gfold_status create_search(validation *cv) {
    gfold_job *job = cv->job;
    gfold_job_enter(job, JOB_PHASE_READ);
    GFOLD_CHECK(cv->workload->load(job, &cv->state));
    GFOLD_CHECK(gfold_job_claim_output(job, "scores.csv cv.png folds.csv"));
    GFOLD_CHECK(cv->workload->claim(job, cv->state));
    gfold_job_enter(job, JOB_PHASE_OTHER);
    GFOLD_CHECK(upload(cv));
    GFOLD_CHECK(gfold_job_create_search(job, cv->problems[0], &cv->search));
    cv->log_loss = gfold_job_find_log_loss(cv->problems[0]);
    return gfold_job_selection_asked(job) != JOB_SELECT_JOINT
               ? gfold_search_prune_by(cv->search, cv->log_loss)
               : GFOLD_OK;
}

static void release_search(validation *cv) {
    gfold_journal_destroy(cv->journal);
    gfold_search_destroy(cv->search);
    while (cv->problem_count > 0) {
        gfold_problem_destroy(cv->problems[--cv->problem_count]);
    }
    if (cv->state != NULL) {
        cv->workload->destroy(cv->state);
    }
    *cv = (validation){.job = cv->job, .workload = cv->workload, .options = cv->options};
}

static gfold_status prepare(validation *cv) {
    gfold_job *job = cv->job;
    const bool overwrite = job->arguments.common->overwrite;
    cv->options = *(const gfold_run_options *)gfold_job_values(job, gfold_run_option_table());
    cv->options.on_task = keep_task;
    cv->options.user = cv;
    GFOLD_CHECK(parse_shard(job, &cv->options));
    job->events.mute = !gfold_job_leads(job); // until the search, every rank has the same to say
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    GFOLD_CHECK(gfold_job_contexts(job, &contexts, &count));
    GFOLD_CHECK(create_search(cv));
    GFOLD_CHECK(open_journal(cv, 0, overwrite));
    // The first release's defaults were taken on the chance that its journal was this search's.
    if (job->resumes_first_release && cv->reused == 0) {
        release_search(cv);
        GFOLD_CHECK(gfold_job_forget_choices(job));
        GFOLD_CHECK(create_search(cv));
        return open_journal(cv, 0, overwrite);
    }
    if (job->resumes_first_release) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE,
                  "the journal is from an earlier release, so the search goes on with its defaults; another "
                  "--out starts one with today's");
    }
    return GFOLD_OK;
}

gfold_status gfold_job_run_tasks(validation *cv) {
    GFOLD_CHECK(gfold_search_run(cv->search, cv->problems, cv->problem_count, &cv->options,
                                 gfold_job_observer(cv->job)));
    size_t kept = 0;
    for (size_t index = 0; index < cv->problem_count; index++) {
        const int jobs = gfold_search_jobs(cv->search, index);
        if (jobs == 0) {
            gfold_problem_destroy(cv->problems[index]);
            gfold_job_retire_context(cv->job, kept);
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
    if (cv->rounds == 0 || gfold_job_select_setting(gfold_job_scores_of(cv), &best) != GFOLD_OK) {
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
    if (cv->job->partial) {
        gfold_job_report(
            cv->job,
            "shard %s ran %d of %zu tasks; when every shard is done, run the command without --shard",
            cv->job->arguments.common->shard, ran, cv->total);
    }
    if (counts[GFOLD_TASK_DIVERGED] > 0) {
        gfold_warn(gfold_job_observer(cv->job), "diverged",
                   "%d of %zu fits diverged, so their settings cannot be the best; scores.csv marks them",
                   counts[GFOLD_TASK_DIVERGED], cv->total);
    }
    if (counts[GFOLD_TASK_UNCONVERGED] > 0 && unconverged_fits_matter(cv)) {
        gfold_warn(
            gfold_job_observer(cv->job), "not-converged",
            "%d of %zu fits stopped unconverged, and scores.csv marks them; allow more evaluations or epochs",
            counts[GFOLD_TASK_UNCONVERGED], cv->total);
    }
    return gfold_job_summarise(cv->job, "{s:{s:i s:i s:i s:i s:i s:i s:i}}", "tasks", "total", (int)cv->total,
                               "run", ran, "reused", (int)cv->reused, "dropped", counts[GFOLD_TASK_DROPPED],
                               "diverged", counts[GFOLD_TASK_DIVERGED], "unconverged",
                               counts[GFOLD_TASK_UNCONVERGED], "jobs_per_device", cv->jobs);
}

static gfold_status run_round(validation *cv) {
    return cv->job->cluster != NULL ? gfold_job_share_search(cv) : gfold_job_run_tasks(cv);
}

// A shard lacks the scores to refine from, and leaves that to the run that merges.
static gfold_status refine(validation *cv) {
    while (!cv->job->partial && cv->rounds < JOB_MOST_ROUNDS) {
        GFOLD_CHECK(gfold_job_refine(gfold_job_scores_of(cv)));
        const size_t added = gfold_search_pending(cv->search);
        if (added == 0) {
            break;
        }
        GFOLD_CHECK(open_journal(cv, ++cv->rounds, true));
        gfold_log(gfold_job_observer(cv->job), GFOLD_LOG_NOTE, "refining round the best: %zu more tasks",
                  added);
        GFOLD_CHECK(run_round(cv));
    }
    return GFOLD_OK;
}

static gfold_status search(validation *cv) {
    gfold_job *job = cv->job;
    const int settings = gfold_search_setting_count(cv->search);
    gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE,
              "%d setting%s x %d fold%s = %zu tasks, %zu of them in the journal", settings,
              settings == 1 ? "" : "s", gfold_search_fold_count(cv->search),
              gfold_search_fold_count(cv->search) == 1 ? "" : "s", cv->total, cv->reused);
    job->events.mute = false;
    cv->recording = gfold_job_lacks_folds(cv) && settings == 1 && !job->partial &&
                    (gfold_search_axis(cv->search, 0) == NULL || !gfold_job_refines(job));
    gfold_job_enter(job, JOB_PHASE_TRAIN);
    GFOLD_CHECK(run_round(cv));
    GFOLD_CHECK(refine(cv));
    GFOLD_CHECK(job->cluster != NULL ? gfold_job_share_best_folds(cv) : GFOLD_OK);
    gfold_job_enter(job, JOB_PHASE_OTHER);
    return GFOLD_OK;
}

static gfold_status conclude(validation *cv) {
    gfold_job *job = cv->job;
    int best = 0;
    if (cv->has_no_device) {
        return GFOLD_FAIL(GFOLD_ERROR_DEVICE,
                          "every task is in the journal, but rank 0 has no working device "
                          "for the refit; run the same command again where it has one");
    }
    GFOLD_CHECK(gfold_job_select_setting(gfold_job_scores_of(cv), &best));
    GFOLD_CHECK(gfold_job_write_scores(job, cv->search, cv->problems[0]));
    double null_log_loss = NAN;
    if (cv->workload->score_null != NULL) {
        GFOLD_CHECK(cv->workload->score_null(
            job, cv->state, gfold_job_log_loss(gfold_job_scores_of(cv), best), &null_log_loss));
    }
    GFOLD_CHECK(gfold_job_report_scores(job, gfold_job_scores_of(cv), best, null_log_loss));
    GFOLD_CHECK(gfold_job_wants_plots(job) ? gfold_job_draw_scores(job, cv->search, best) : GFOLD_OK);
    gfold_job_enter(job, JOB_PHASE_TRAIN);
    if (gfold_job_lacks_folds(cv)) {
        cv->recording = true;
        cv->options.only_setting = best;
        GFOLD_CHECK(gfold_job_run_tasks(cv));
    }
    gfold_job_enter(job, JOB_PHASE_OTHER);
    GFOLD_CHECK(gfold_search_apply(cv->search, best, gfold_job_values(job, cv->workload->model_table())));
    return cv->workload->finish(job, cv->state);
}

gfold_status gfold_job_cross_validate(gfold_job *job) {
    gfold_status status = GFOLD_OK;
    validation cv = {.job = job, .workload = job->arguments.command->workload};
    GFOLD_TRY(prepare(&cv));
    GFOLD_TRY(search(&cv));
    GFOLD_TRY(gfold_job_leads(job) ? summarise_tasks(&cv) : GFOLD_OK);
    GFOLD_TRY(gfold_job_leads(job) && !job->partial ? conclude(&cv) : GFOLD_OK);
done:
    for (int fold = 0; fold < GFOLD_MAX_FOLDS; fold++) {
        free(cv.records[fold]);
    }
    release_search(&cv);
    return status;
}
