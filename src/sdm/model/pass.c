#include "sdm/model/pass.h"

#include "core/memory.h"
#include "core/progress.h"
#include "sdm/model/helpers.h"

typedef struct pass {
    gfold_sdm_workspace *lead;
    size_t first;
    gfold_sdm_visit *visit;
    void *arguments;
    gfold_cut cut;
    double seconds[GFOLD_MAX_SPLIT];
} pass;

size_t gfold_sdm_part_count(const gfold_sdm_data *data) {
    return data->split != NULL ? data->split->count : 1;
}

// A chunk ends where the lead's own would, since random numbers are drawn chunk by chunk.
static gfold_status visit_chunks(const pass *run, size_t part) {
    gfold_sdm_helpers *helpers = run->lead->helpers;
    gfold_sdm_workspace *work = part > 0 ? &helpers->of_part[part].work : run->lead;
    const size_t end = run->cut.ends[part];
    for (size_t at = gfold_cut_first(&run->cut, part); at < end;) {
        const size_t chunk_end = gfold_round_up(at + 1, run->lead->plan.chunk_sites);
        work->skipped_sites = at % run->lead->plan.chunk_sites;
        at += gfold_sdm_select(work, run->first + at, run->first + GFOLD_MIN(chunk_end, end));
        GFOLD_CHECK(run->visit(work, run->arguments));
        GFOLD_CHECK(run->cut.count > 1 ? gfold_parts_check(helpers->parts) : GFOLD_OK);
    }
    return GFOLD_OK;
}

static gfold_status take_part(void *arguments, size_t part) {
    pass *run = arguments;
    if (part >= run->cut.count || gfold_cut_size(&run->cut, part) == 0) {
        return GFOLD_OK;
    }
    const double start = gfold_seconds();
    GFOLD_CHECK(gfold_sdm_helpers_begin_part(run->lead, part));
    GFOLD_CHECK(visit_chunks(run, part));
    GFOLD_CHECK(gfold_sdm_helpers_end_part(run->lead, part));
    run->seconds[part] = gfold_seconds() - start;
    return GFOLD_OK;
}

static gfold_status share_out(pass *run) {
    GFOLD_CHECK(gfold_sdm_helpers_begin_pass(run->lead));
    GFOLD_CHECK(gfold_parts_run(run->lead->helpers->parts, take_part, run));
    return gfold_sdm_helpers_end_pass(run->lead, &run->cut);
}

// Newton's passes are few and unequal, so they keep to what training found.
static gfold_status time_pass(pass *run) {
    gfold_sdm_workspace *lead = run->lead;
    gfold_queue *queue = lead->model->queue;
    GFOLD_CHECK(gfold_queue_finish(queue));
    const double compiled = gfold_split_compile_seconds(lead->data->split), start = gfold_seconds();
    GFOLD_CHECK(run->cut.count > 1 ? share_out(run) : visit_chunks(run, 0));
    GFOLD_CHECK(gfold_queue_finish(queue));
    if (lead->purpose != GFOLD_SDM_TO_REFINE && gfold_split_compile_seconds(lead->data->split) == compiled) {
        gfold_balance_learn(&lead->model->balance, &run->cut, gfold_seconds() - start, run->seconds);
    }
    return GFOLD_OK;
}

static gfold_status begin_sweep(gfold_sdm_workspace *work) {
    gfold_sdm_model *model = work->model;
    const bool is_new = work->helpers == NULL;
    GFOLD_CHECK(is_new ? gfold_sdm_helpers_create(work) : GFOLD_OK);
    const bool inherits =
        work->purpose == GFOLD_SDM_TO_REFINE && model->balance.count == work->helpers->count;
    if (!inherits && (is_new || work->helpers->posterior != model->posterior)) {
        model->balance = gfold_balance_start(work->data->split);
    }
    work->helpers->posterior = model->posterior;
    work->helpers->in_use = model->balance.stage != GFOLD_BALANCE_ALONE;
    return work->helpers->in_use ? gfold_sdm_helpers_begin_sweep(work) : GFOLD_OK;
}

gfold_status gfold_sdm_pass(gfold_sdm_workspace *work, size_t first, size_t end, gfold_sdm_visit *visit,
                            void *arguments) {
    pass run = {work, first, visit, arguments, .cut = {1, {end - first}}};
    // A list that repeats sites may be longer than a twin's.
    if (gfold_sdm_part_count(work->data) == 1 || work->listed > work->data->survey.sites) {
        return visit_chunks(&run, 0);
    }
    GFOLD_CHECK(first == 0 ? begin_sweep(work) : GFOLD_OK);
    run.cut = gfold_balance_cut(&work->model->balance, end - first);
    gfold_split_record(work->data->split, &run.cut);
    if (!work->helpers->in_use) {
        return visit_chunks(&run, 0);
    }
    for (size_t part = 0; part < run.cut.count; part++) {
        memset(work->helpers->owners + first + gfold_cut_first(&run.cut, part), (int)part,
               gfold_cut_size(&run.cut, part));
    }
    GFOLD_CHECK(time_pass(&run));
    return end == work->listed ? gfold_sdm_helpers_end_sweep(work) : GFOLD_OK;
}
