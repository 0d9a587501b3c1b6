// What a command chose for its user. A search's journal remembers it, so that the search goes on with the
// same values on another device or under a later release.
#include "cli/run.h"
#include <string.h>

// The name under which a journal keeps the command's identity, before the choices that go with it.
static const char COMMAND[] = "command";

gfold_status cli_choose(cli_run *run, const char *option, const char *text) {
    cli_entry *entry = cli_arguments_find(&run->arguments, option);
    if (entry == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "this command has no option --%s to choose", option);
    }
    entry->chosen = true;
    return cli_entry_set(&run->arguments, entry, text);
}

gfold_status cli_use_first_defaults(cli_run *run) {
    cli_arguments *arguments = &run->arguments;
    for (cli_entry *entry = arguments->entries; entry < arguments->entries + arguments->entry_count;
         entry++) {
        if (entry->first != NULL && !entry->given) {
            GFOLD_CHECK(cli_entry_set(arguments, entry, cli_option_initial(entry->first)));
        }
    }
    return GFOLD_OK;
}

const char *cli_journal_folder(const cli_run *run, int round, char path[CLI_LONG_PATH]) {
    const int length = snprintf(path, CLI_LONG_PATH, "%s/journal", run->arguments.common->out);
    if (round > 0) {
        snprintf(path + length, CLI_LONG_PATH - (size_t)length, "/round-%d", round);
    }
    return path;
}

typedef struct recollection {
    cli_run *run;
    bool has_choices, same_command;
} recollection;

static gfold_status adopt_choice(void *user, const char *name, const char *value) {
    recollection *recalled = user;
    cli_run *run = recalled->run;
    recalled->has_choices = true;
    if (strcmp(name, COMMAND) == 0) {
        GFOLD_CHECK(cli_identify(run));
        recalled->same_command = strcmp(value, run->folder.command_identity) == 0;
        return GFOLD_OK;
    }
    const cli_entry *entry = cli_arguments_find(&run->arguments, name);
    if (!recalled->same_command || entry == NULL || entry->option->traits & GFOLD_OPTION_NEUTRAL ||
        cli_choose(run, name, value) == GFOLD_OK) {
        return GFOLD_OK;
    }
    char folder[CLI_LONG_PATH];
    return GFOLD_FAIL(GFOLD_ERROR_INPUT, "the journal in %s is damaged: %s; move it away to start afresh",
                      cli_journal_folder(run, 0, folder), gfold_last_error());
}

gfold_status cli_recall_choices(cli_run *run) {
    cli_hash_typed_options(run);
    if (cli_fold_count(run) == 0 || run->arguments.traits & CLI_ADVISED) {
        return GFOLD_OK;
    }
    char folder[CLI_LONG_PATH];
    recollection recalled = {.run = run};
    bool found = false;
    GFOLD_CHECK(gfold_journal_recall(cli_journal_folder(run, 0, folder), adopt_choice, &recalled, &found));
    run->resumes_first_release = found && !recalled.has_choices;
    return run->resumes_first_release ? cli_use_first_defaults(run) : GFOLD_OK;
}

gfold_status cli_remember_choices(const cli_run *run, gfold_journal *journal) {
    const cli_arguments *arguments = &run->arguments;
    // One journal's files must agree, since any of them may be the one that is recalled.
    if (run->resumes_first_release) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_journal_remember(journal, COMMAND, run->folder.command_identity));
    for (const cli_entry *entry = arguments->entries; entry < arguments->entries + arguments->entry_count;
         entry++) {
        char scratch[GFOLD_NUMBER_TEXT];
        if (entry->chosen || entry->first != NULL) {
            GFOLD_CHECK(gfold_journal_remember(journal, entry->option->name, cli_entry_text(entry, scratch)));
        }
    }
    return GFOLD_OK;
}

gfold_status cli_forget_choices(cli_run *run) {
    cli_arguments *arguments = &run->arguments;
    for (cli_entry *entry = arguments->entries; entry < arguments->entries + arguments->entry_count;
         entry++) {
        if (entry->chosen || (entry->first != NULL && !entry->given)) {
            // Only `auto` leaves a given option to be chosen.
            GFOLD_CHECK(
                cli_entry_set(arguments, entry, entry->given ? "auto" : cli_option_initial(entry->option)));
            entry->chosen = false;
        }
    }
    run->resumes_first_release = run->folder.claimed = false;
    return GFOLD_OK;
}
