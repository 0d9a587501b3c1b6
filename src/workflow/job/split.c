// One fit on all the devices that a run selected.
#include "core/text.h"
#include "workflow/job/state.h"
#include <math.h>
#include <string.h>

static const double NEARLY_ALL = 0.9;

typedef struct split_options {
    size_t size;
    char shares[256];
} split_options;

const gfold_option_table *gfold_job_split_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(TEXT, "device-shares", split_options, shares), .traits = GFOLD_OPTION_NEUTRAL,
         .initial = "auto", .choices = "A,B,...",
         .help = "how much of one fit each selected device takes, such as 2,1; auto times them"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(split_options, options);
    return &table;
}

static gfold_status parse_shares(const char *text, size_t count, double shares[JOB_MAX_DEVICES]) {
    size_t found = 0;
    bool valid = true;
    double total = 0;
    for (const char *list = text; valid && list != NULL; found++) {
        char item[64];
        gfold_job_next_item(&list, item);
        valid = found < count && gfold_parse_real(item, &shares[found]) && shares[found] >= 0;
        total += valid ? shares[found] : 0;
    }
    if (!valid || found < count || !isnormal(total)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--device-shares is '%s', but takes a number from 0 up for each selected device, "
                          "and not all 0; %zu %s selected",
                          text, count, count == 1 ? "is" : "are");
    }
    return GFOLD_OK;
}

gfold_status gfold_job_split(gfold_job *job, gfold_split **split) {
    const char *text = ((const split_options *)gfold_job_values(job, gfold_job_split_table()))->shares;
    const bool given = strcmp(text, "auto") != 0;
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    double shares[JOB_MAX_DEVICES];
    GFOLD_CHECK(gfold_job_contexts(job, &contexts, &count));
    GFOLD_CHECK(given ? parse_shares(text, count, shares) : GFOLD_OK);
    return gfold_split_create(contexts, count, given ? shares : NULL, split);
}

gfold_status gfold_job_report_split(gfold_job *job, gfold_split *split, const char *why_not) {
    if (job->working_count == 1) {
        return GFOLD_OK;
    }
    char words[JOB_MAX_DEVICES * 32] = "";
    json_t *shares = json_array();
    for (size_t index = 0; index < job->working_count; index++) {
        const double share = gfold_split_share(split, job->contexts[index]);
        gfold_append(words, sizeof words, "%s%s %.0f%%", index > 0 ? ", " : "",
                     gfold_context_device(job->contexts[index])->id, 100 * share);
        json_array_append_new(shares, json_real(share));
    }
    const bool timed =
        strcmp(((const split_options *)gfold_job_values(job, gfold_job_split_table()))->shares, "auto") == 0;
    const bool unshared = timed && gfold_split_share(split, gfold_split_lead(split)) > NEARLY_ALL;
    gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE, "shares of the fit: %s%s%s", words,
              why_not != NULL || unshared ? "; " : "",
              why_not != NULL ? why_not
              : unshared      ? "sharing more would not have made it quicker"
                              : "");
    return gfold_job_summarise(job, "{s:o}", "device_shares", shares);
}
