// `cv` under MPI: ranks draw tasks from one counter, and exchange what they found.
#include "workflow/search/cv.h"
#include <string.h>

// Gives every rank the tasks that any has finished since the last exchange. `shared` marks those already
// sent.
static gfold_status exchange_results(validation *cv, bool *shared) {
    gfold_status status = GFOLD_OK;
    const int folds = gfold_search_fold_count(cv->search);
    gfold_task_result *mine = NULL;
    void *gathered = NULL;
    size_t count = 0;
    GFOLD_TRY(JOB_NEW(mine, cv->total));
    for (int task = 0; task < (int)cv->total; task++) {
        mine[count] = *gfold_search_result(cv->search, task / folds, task % folds);
        count += mine[count].state != GFOLD_TASK_PENDING && !shared[task];
    }
    GFOLD_TRY(cv->job->cluster->gather(cv->job->cluster->user, mine, count, sizeof *mine, &gathered, &count));
    for (const gfold_task_result *result = gathered; count > 0; count--, result++) {
        GFOLD_TRY(gfold_search_restore(cv->search, result));
        shared[result->setting * folds + result->fold] = true;
    }
done:
    free(mine);
    free(gathered);
    return status;
}

typedef struct rank_report {
    uint64_t fingerprint;
    bool working;
    char devices[JOB_MAX_DEVICES][sizeof((gfold_device_info *)0)->id];
} rank_report;

// Checks that the ranks have the same search and that one still has a device, and lists their devices.
static gfold_status check_ranks(validation *cv) {
    gfold_status status = GFOLD_OK;
    bool working = !cv->has_no_device;
    rank_report mine = {.fingerprint = gfold_search_fingerprint(cv->search), .working = working};
    for (size_t index = 0; index < cv->job->context_count; index++) {
        memcpy(mine.devices[index], gfold_context_device(cv->job->contexts[index])->id,
               sizeof mine.devices[0]);
    }
    void *gathered = NULL;
    size_t count = 0;
    GFOLD_TRY(cv->job->cluster->gather(cv->job->cluster->user, &mine, 1, sizeof mine, &gathered, &count));
    GFOLD_TRY(gfold_job_summarise(cv->job, "{s:i s:[]}", "ranks", (int)count, "devices"));
    json_t *ids = json_object_get(cv->job->summary, "devices");
    for (const rank_report *report = gathered; count > 0; count--, report++) {
        if (report->fingerprint != mine.fingerprint) {
            GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_INPUT,
                                 "the ranks have read different data or options; give each node "
                                 "the same files and the same command"));
        }
        working |= report->working;
        for (size_t index = 0; index < JOB_MAX_DEVICES && report->devices[index][0] != '\0'; index++) {
            GFOLD_TRY(json_array_append_new(ids, json_string(report->devices[index])) == 0 ? GFOLD_OK
                                                                                           : JOB_NO_MEMORY);
        }
    }
    GFOLD_TRY(working
                  ? GFOLD_OK
                  : GFOLD_FAIL(GFOLD_ERROR_DEVICE, "no rank has a working device: %s", gfold_last_error()));
done:
    free(gathered);
    return status;
}

static gfold_status next_ticket(void *user, int64_t *ticket) {
    const gfold_cluster *cluster = ((const validation *)user)->job->cluster;
    return cluster->next_ticket(cluster->user, ticket);
}

// Runs the tasks that this rank draws. One whose devices fail stands down, but stays for the exchanges.
static gfold_status run_share(validation *cv) {
    const gfold_cluster *cluster = cv->job->cluster;
    GFOLD_CHECK(cluster->open_tickets(cluster->user));
    cv->options.next_ticket = next_ticket;
    const gfold_status status = cv->has_no_device ? GFOLD_OK : gfold_job_run_tasks(cv);
    cv->options.next_ticket = NULL;
    if (status == GFOLD_ERROR_DEVICE || status == GFOLD_ERROR_DEVICE_MEMORY) {
        gfold_warn(gfold_job_observer(cv->job), "device-left-out", "rank %d stands down: %s", cluster->rank,
                   gfold_last_error());
        cv->has_no_device = true;
    } else {
        GFOLD_CHECK(status);
    }
    cluster->close_tickets(cluster->user);
    return check_ranks(cv);
}

// What a rank left undone is still pending at the next pass.
gfold_status gfold_job_share_search(validation *cv) {
    gfold_status status = GFOLD_OK;
    bool *shared = NULL;
    GFOLD_TRY(JOB_NEW(shared, cv->total));
    GFOLD_TRY(check_ranks(cv));
    cv->reused += gfold_search_pending(cv->search);
    GFOLD_TRY(exchange_results(cv, shared));
    cv->reused -= gfold_search_pending(cv->search); // other ranks may have other journals
    while (gfold_search_pending(cv->search) > 0) {
        GFOLD_TRY(run_share(cv));
        GFOLD_TRY(exchange_results(cv, shared));
    }
done:
    free(shared);
    return status;
}

// A fold at a time, so that no rank holds them all.
static gfold_status send_records(validation *cv) {
    gfold_status status = GFOLD_OK;
    for (int fold = 0; status == GFOLD_OK && fold < gfold_search_fold_count(cv->search); fold++) {
        const void *mine = cv->records[fold];
        size_t floats = mine != NULL ? cv->workload->record_bytes(cv->state, fold) / sizeof(float) : 0;
        void *record = NULL;
        GFOLD_CHECK(
            cv->job->cluster->gather(cv->job->cluster->user, mine, floats, sizeof(float), &record, &floats));
        if (floats > 0 && gfold_job_leads(cv->job) && !cv->absorbed[fold]) {
            status = gfold_job_absorb_fold(cv, fold, record);
        }
        free(record);
    }
    return status;
}

// If a record does not arrive, the first rank later fits the folds itself. It also reports a search with no
// best.
gfold_status gfold_job_share_best_folds(validation *cv) {
    const bool revisits = !cv->recording && gfold_job_lacks_folds(cv);
    if (revisits &&
        gfold_job_select_setting(gfold_job_scores_of(cv), &cv->options.only_setting) == GFOLD_OK) {
        cv->recording = true;
        GFOLD_CHECK(run_share(cv));
    }
    return send_records(cv);
}
