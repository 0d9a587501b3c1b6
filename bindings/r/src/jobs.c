// The library's jobs for R. R may leave any of its calls by a jump, so the external pointer owns all there
// is.
#include "binding.h"
#include <R_ext/Utils.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct held_job {
    pid_t process;
    gfold_job *job;
    gfold_results *results;
} held_job;

static const char *const RENAMED[] = {"species", "Y", "env", "data", "fold-labels", "folds", NULL};
static gfold_keyword_style style = {" = ", "TRUE", "FALSE", RENAMED};
static gfold_pool *pool;

static void check(gfold_status status) {
    if (status != GFOLD_OK) {
        Rf_error("%s", gfold_last_error());
    }
}

static const char *text_of(SEXP text) {
    return Rf_translateCharUTF8(Rf_asChar(text));
}

// NULL once it is gone, and in a forked child, which has no copy of the job's thread.
static held_job *held_by(SEXP job) {
    held_job *held = R_ExternalPtrAddr(job);
    return held != NULL && held->process == getpid() ? held : NULL;
}

static gfold_job *job_of(SEXP job) {
    return held_by(job) != NULL ? held_by(job)->job : NULL;
}

static void destroy(SEXP job) {
    held_job *held = held_by(job);
    if (held != NULL) {
        gfold_results_destroy(held->results);
        gfold_job_destroy(held->job);
        free(held);
    }
    R_ClearExternalPtr(job);
    R_SetExternalPtrProtected(job, R_NilValue);
}

SEXP job_create(SEXP command) {
    SEXP job = PROTECT(R_MakeExternalPtr(NULL, R_NilValue, R_NilValue));
    R_RegisterCFinalizerEx(job, destroy, TRUE);
    held_job *held = calloc(1, sizeof *held);
    if (held == NULL) {
        Rf_error("out of memory");
    }
    held->process = getpid();
    R_SetExternalPtrAddr(job, held);
    const gfold_front_end front_end = {
        .size = sizeof front_end, .spell = gfold_spell_keyword, .user = &style};
    check(gfold_job_create(text_of(command), &held->job));
    check(gfold_job_set_front_end(held->job, &front_end));
    UNPROTECT(1);
    return job;
}

SEXP job_set(SEXP job, SEXP name, SEXP text) {
    (void)gfold_job_set(job_of(job), text_of(name), text_of(text));
    return R_NilValue;
}

SEXP job_add_bytes(SEXP job, SEXP input, SEXP bytes) {
    (void)gfold_job_add_bytes(job_of(job), text_of(input), RAW(bytes), (size_t)XLENGTH(bytes));
    return R_NilValue;
}

SEXP job_add_array(SEXP job, SEXP input, SEXP name, SEXP values) {
    const gfold_array array = describe_array(values, job);
    (void)gfold_job_add_array(job_of(job), text_of(input), name != R_NilValue ? text_of(name) : NULL, &array);
    return R_NilValue;
}

SEXP job_start(SEXP job) {
    check(pool == NULL ? gfold_pool_create(&pool) : GFOLD_OK);
    (void)gfold_job_set_pool(job_of(job), pool);
    (void)gfold_job_start(job_of(job));
    return R_NilValue;
}

SEXP release_devices(void) {
    gfold_pool_destroy(pool);
    pool = NULL;
    return R_NilValue;
}

SEXP job_next(SEXP job, SEXP seconds) {
    static const char *const KINDS[] = {"none", "progress", "note", "warning", "report", "error"};
    const gfold_event *event = NULL;
    R_CheckUserInterrupt();
    if (!gfold_job_next(job_of(job), Rf_asReal(seconds), &event)) {
        return R_NilValue;
    }
    char option[64];
    gfold_spell_keyword(&style, event->option, NULL, option, sizeof option);
    SEXP made = PROTECT(Rf_mkNamed(STRSXP, (const char *[]){"kind", "message", "code", "option", ""}));
    SET_STRING_ELT(made, 0, make_text(KINDS[event->kind <= GFOLD_EVENT_ERROR ? event->kind : 0]));
    SET_STRING_ELT(made, 1, make_text(event->message));
    SET_STRING_ELT(made, 2, make_text(event->code));
    SET_STRING_ELT(made, 3, make_text(option[0] != '\0' ? option : NULL));
    UNPROTECT(1);
    return made;
}

SEXP job_stop(SEXP job, SEXP seconds) {
    const gfold_event *event = NULL;
    gfold_job_cancel(job_of(job));
    while (gfold_job_next(job_of(job), Rf_asReal(seconds), &event)) {
        if (event->kind == GFOLD_EVENT_NONE) {
            return Rf_ScalarLogical(FALSE);
        }
    }
    destroy(job);
    return Rf_ScalarLogical(TRUE);
}

// A table as a list of columns, and any other file as its bytes.
static SEXP read_file(gfold_results *results, const char *name) {
    if (strstr(name, ".csv") != NULL) {
        const gfold_arrays *table = NULL;
        check(gfold_results_arrays(results, name, &table));
        return make_columns(table);
    }
    const void *bytes = NULL;
    size_t count = 0;
    check(gfold_results_bytes(results, name, &bytes, &count));
    SEXP raw = Rf_allocVector(RAWSXP, (R_xlen_t)count);
    memcpy(RAW(raw), bytes, count);
    return raw;
}

SEXP job_results(SEXP job) {
    held_job *held = held_by(job);
    check(gfold_job_finish(job_of(job), &held->results));
    R_xlen_t count = 0;
    while (gfold_results_name(held->results, (size_t)count) != NULL) {
        count++;
    }
    SEXP made = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"summary", "report", "files", ""}));
    SEXP files = PROTECT(Rf_allocVector(VECSXP, count));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, count));
    for (R_xlen_t index = 0; index < count; index++) {
        const char *name = gfold_results_name(held->results, (size_t)index);
        SET_STRING_ELT(names, index, make_text(name));
        SET_VECTOR_ELT(files, index, read_file(held->results, name));
    }
    Rf_setAttrib(files, R_NamesSymbol, names);
    SET_VECTOR_ELT(made, 0, parse_json(gfold_results_summary(held->results)));
    SET_VECTOR_ELT(made, 1, Rf_ScalarString(make_text(gfold_results_report(held->results))));
    SET_VECTOR_ELT(made, 2, files);
    UNPROTECT(3);
    return made;
}

// A column for each option: its name, group, default, choices, help and whether it is tunable.
SEXP job_options(SEXP job) {
    enum {
        FIELDS = 6
    };
    int count = 0;
    while (gfold_job_get_option(job_of(job), (size_t)count) != NULL) {
        count++;
    }
    SEXP made = PROTECT(Rf_allocMatrix(STRSXP, FIELDS, count));
    for (int index = 0; index < count; index++) {
        const gfold_option_info *info = gfold_job_get_option(job_of(job), (size_t)index);
        const gfold_option *option = info->option;
        const char *choices = option->type == GFOLD_OPTION_CHOICE ? option->choices : NULL;
        const char *const fields[FIELDS] = {option->name, info->group,  option->initial,
                                            choices,      option->help, info->tunable ? "TRUE" : "FALSE"};
        for (int field = 0; field < FIELDS; field++) {
            SET_STRING_ELT(made, index * FIELDS + field, make_text(fields[field]));
        }
    }
    UNPROTECT(1);
    return made;
}
