// What a command chose for its user. A search's journal remembers it, so that the search goes on with the
// same values on another device or under a later release.
#include "workflow/job/state.h"
#include <string.h>

// The name under which a journal keeps the command's identity, before the choices that go with it.
static const char COMMAND[] = "command";

gfold_status gfold_job_choose(gfold_job *job, const char *option, const char *text) {
    gfold_job_entry *entry = gfold_job_arguments_find(&job->arguments, option);
    if (entry == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "this command has no option --%s to choose", option);
    }
    entry->chosen = true;
    return gfold_job_entry_set(&job->arguments, entry, text);
}

gfold_status gfold_job_use_first_defaults(gfold_job *job) {
    gfold_job_arguments *arguments = &job->arguments;
    for (gfold_job_entry *entry = arguments->entries; entry < arguments->entries + arguments->entry_count;
         entry++) {
        if (entry->first != NULL && !entry->given) {
            GFOLD_CHECK(gfold_job_entry_set(arguments, entry, gfold_job_option_initial(entry->first)));
        }
    }
    return GFOLD_OK;
}

const char *gfold_job_journal_folder(const gfold_job *job, int round, char path[JOB_LONG_PATH]) {
    const int length = snprintf(path, JOB_LONG_PATH, "%s/journal", job->arguments.common->out);
    if (round > 0) {
        snprintf(path + length, JOB_LONG_PATH - (size_t)length, "/round-%d", round);
    }
    return path;
}

typedef struct recollection {
    gfold_job *job;
    bool has_choices, same_command;
} recollection;

static gfold_status adopt_choice(void *user, const char *name, const char *value) {
    recollection *recalled = user;
    gfold_job *job = recalled->job;
    recalled->has_choices = true;
    if (strcmp(name, COMMAND) == 0) {
        GFOLD_CHECK(gfold_job_identify(job));
        recalled->same_command = strcmp(value, job->folder.command_identity) == 0;
        return GFOLD_OK;
    }
    const gfold_job_entry *entry = gfold_job_arguments_find(&job->arguments, name);
    if (!recalled->same_command || entry == NULL || entry->option->traits & GFOLD_OPTION_NEUTRAL ||
        gfold_job_choose(job, name, value) == GFOLD_OK) {
        return GFOLD_OK;
    }
    char folder[JOB_LONG_PATH];
    return GFOLD_FAIL(GFOLD_ERROR_INPUT, "the journal in %s is damaged: %s; move it away to start afresh",
                      gfold_job_journal_folder(job, 0, folder), gfold_last_error());
}

gfold_status gfold_job_recall_choices(gfold_job *job) {
    gfold_job_hash_typed_options(job);
    if (gfold_job_fold_count(job) == 0 || !gfold_job_has_folder(job)) {
        return GFOLD_OK;
    }
    char folder[JOB_LONG_PATH];
    recollection recalled = {.job = job};
    bool found = false;
    GFOLD_CHECK(
        gfold_journal_recall(gfold_job_journal_folder(job, 0, folder), adopt_choice, &recalled, &found));
    job->resumes_first_release = found && !recalled.has_choices;
    return job->resumes_first_release ? gfold_job_use_first_defaults(job) : GFOLD_OK;
}

gfold_status gfold_job_remember_choices(const gfold_job *job, gfold_journal *journal) {
    const gfold_job_arguments *arguments = &job->arguments;
    // One journal's files must agree, since any of them may be the one that is recalled.
    if (job->resumes_first_release) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_journal_remember(journal, COMMAND, job->folder.command_identity));
    for (const gfold_job_entry *entry = arguments->entries;
         entry < arguments->entries + arguments->entry_count; entry++) {
        char scratch[GFOLD_NUMBER_TEXT];
        if (entry->chosen || entry->first != NULL) {
            GFOLD_CHECK(
                gfold_journal_remember(journal, entry->option->name, gfold_job_entry_text(entry, scratch)));
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_job_forget_choices(gfold_job *job) {
    gfold_job_arguments *arguments = &job->arguments;
    for (gfold_job_entry *entry = arguments->entries; entry < arguments->entries + arguments->entry_count;
         entry++) {
        if (entry->chosen || (entry->first != NULL && !entry->given)) {
            // Only `auto` leaves a given option to be chosen.
            GFOLD_CHECK(gfold_job_entry_set(arguments, entry,
                                            entry->given ? "auto" : gfold_job_option_initial(entry->option)));
            entry->chosen = false;
        }
    }
    job->resumes_first_release = job->folder.claimed = false;
    return GFOLD_OK;
}
