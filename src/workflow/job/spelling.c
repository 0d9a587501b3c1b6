// Options in messages. Every library writes one as its flag, perhaps with a value: "add --sigma-scale auto".
// Whatever stands between backquotes is a command line, and stays as it is.
#include "core/text.h"
#include "workflow/job/state.h"
#include <string.h>

static const char NAME_LETTERS[] = "abcdefghijklmnopqrstuvwxyz0123456789-";

typedef struct mention {
    const char *start, *end;
    const gfold_job_entry *entry; // NULL for an option that this command lacks
    char name[64], value[64];     // the value is empty if there is none
} mention;

// Only a word that could be nothing else, since "--npix must be even" has none.
static bool is_value(const gfold_option *option, const char *word) {
    return option->type == GFOLD_OPTION_CHOICE
               ? gfold_list_includes(option->choices, '|', word)
               : gfold_list_includes("auto none", ' ', word) || gfold_parse_real(word, &(double){0});
}

static void read_value(mention *found) {
    const char *word = found->end + 1;
    size_t length = *found->end == ' ' ? strcspn(word, " ,;:?)\n") : 0;
    length -= length > 0 && word[length - 1] == '.';
    snprintf(found->value, sizeof found->value, "%.*s", (int)length, word);
    if (length > 0 && is_value(found->entry->option, found->value)) {
        found->end = word + length;
    } else {
        found->value[0] = '\0';
    }
}

static void read_mention(const gfold_job *job, const char *start, mention *found) {
    *found = (mention){.start = start, .end = start + 2 + strspn(start + 2, NAME_LETTERS)};
    snprintf(found->name, sizeof found->name, "%.*s", (int)(found->end - start - 2), start + 2);
    const gfold_job_entry *opposite = strncmp(found->name, "no-", 3) == 0
                                          ? gfold_job_arguments_find(&job->arguments, found->name + 3)
                                          : NULL;
    const bool negated = opposite != NULL && opposite->option->type == GFOLD_OPTION_FLAG;
    found->entry = negated ? opposite : gfold_job_arguments_find(&job->arguments, found->name);
    if (found->entry != NULL && found->entry->option->type == GFOLD_OPTION_FLAG) {
        snprintf(found->name, sizeof found->name, "%s", found->entry->option->name);
        snprintf(found->value, sizeof found->value, "%s", negated ? "no" : "yes");
    } else if (found->entry != NULL) {
        read_value(found);
    }
}

// "<memory 3>/env" is the argument env, or a result such as model.npz.
static bool read_memory_path(const char *start, mention *found) {
    int length = 0;
    *found = (mention){.start = start};
    if (sscanf(start, "<memory %*[0-9]>/%63[a-z-]%n", found->name, &length) != 1) {
        return false;
    }
    found->end = start + length;
    return true;
}

// The first at or after `from`, which is outside any backquotes. Slurm's flags have an equals sign.
static bool find_mention(const gfold_job *job, const char *message, const char *from, mention *found) {
    bool quoted = false;
    for (const char *at = from; *at != '\0'; at++) {
        quoted ^= *at == '`';
        if (*at == '<' && read_memory_path(at, found)) {
            return true;
        }
        if (!quoted && strncmp(at, "--", 2) == 0 && at[2] >= 'a' && at[2] <= 'z' &&
            (at == message || strchr(" (\n", at[-1]) != NULL)) {
            read_mention(job, at, found);
            if (*found->end != '=') {
                return true;
            }
        }
    }
    return false;
}

char *gfold_job_respell(const gfold_job *job, const char *message) {
    char *respelt = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&respelt, &length);
    if (stream == NULL) {
        return NULL;
    }
    const char *rest = message;
    for (mention found; job->front_end.spell != NULL && find_mention(job, message, rest, &found);
         rest = found.end) {
        char text[256] = "";
        job->front_end.spell(job->front_end.user, found.name, found.value[0] != '\0' ? found.value : NULL,
                             text, sizeof text);
        fprintf(stream, "%.*s%.*s", (int)(found.start - rest), rest, (int)sizeof text, text);
    }
    fputs(rest, stream);
    if (fclose(stream) != 0) {
        free(respelt);
        return NULL;
    }
    return respelt;
}

void gfold_spell_keyword(void *style, const char *option, const char *value, char *text, size_t size) {
    const gfold_keyword_style *language = style;
    if (language == NULL || option == NULL || text == NULL || size == 0) {
        return;
    }
    for (const char *const *pair = language->renamed; pair != NULL && *pair != NULL; pair += 2) {
        option = strcmp(pair[0], option) == 0 ? pair[1] : option;
    }
    snprintf(text, size, "%s", option);
    for (char *dash = strchr(text, '-'); dash != NULL; dash = strchr(dash, '-')) {
        *dash = '_';
    }
    if (value == NULL) {
        return;
    }
    if (gfold_list_includes("yes no", ' ', value)) {
        gfold_append(text, size, "%s%s", language->equals, value[0] == 'y' ? language->yes : language->no);
    } else {
        const char *quote = gfold_parse_real(value, &(double){0}) ? "" : "\"";
        gfold_append(text, size, "%s%s%s%s", language->equals, quote, value, quote);
    }
}

gfold_status gfold_job_respell_error(const gfold_job *job, gfold_status status) {
    char *message = status != GFOLD_OK && job->front_end.spell != NULL ? strdup(gfold_last_error()) : NULL;
    char *respelt = message != NULL ? gfold_job_respell(job, message) : NULL;
    if (respelt != NULL) {
        gfold_set_error("%s", respelt);
    }
    free(message);
    free(respelt);
    return status;
}

// A message gives its cause, a semicolon and its remedy. If the remedy names no option, the cause's is the
// one.
// "Check any --mask" advises no change.
const char *gfold_job_advised_option(const gfold_job *job, const char *message) {
    const char *remedy = strstr(message, "; "), *in_cause = "";
    const char *aside = strstr(message, " any --");
    mention found;
    for (const char *rest = message;
         find_mention(job, message, rest, &found) && (aside == NULL || found.start < aside);
         rest = found.end) {
        if (found.entry != NULL && remedy != NULL && found.start > remedy) {
            return found.entry->option->name;
        }
        in_cause = found.entry != NULL && *in_cause == '\0' ? found.entry->option->name : in_cause;
    }
    return in_cause;
}
