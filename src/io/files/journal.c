// Each process appends to a file of its own, so nothing is locked and a torn record is always a file's last.
#include "core/hash.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/sized.h"
#include "io/files/stream.h"
#include <dirent.h>
#include <errno.h>
#include <gridfold/journal.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PLAIN_FORMAT = 1,
    FORMAT = 2, // the same, with remembered values in the header
    LONGEST_LINE = 4096,
    MOST_REMEMBERED = 2048, // bytes, which leaves room in the header's line
    LONGEST_PATH = 4608,
    FINGERPRINT_TEXT = 17
};

// Waiting for the disk after each of many short tasks would cost more than a power cut could.
static const double SYNC_SECONDS = 1;

static const char KIND[] = "gridfold tuning journal";
static const char EXTENSION[] = ".jsonl";

struct gfold_journal {
    char *folder;
    char path[LONGEST_PATH];
    char fingerprint[FINGERPRINT_TEXT];
    json_t *chosen; // NULL, or the values to remember
    FILE *file;     // NULL until the first record
    double synced_at;
};

static json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static double number_or_nan(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

// The next line as JSON. NULL at the end of the file, where `*complete` is false, and for a damaged line.
static gfold_status read_line(FILE *file, json_t **value, bool *complete) {
    char line[LONGEST_LINE];
    size_t length = 0;
    int next = 0;
    while ((next = getc(file)) != EOF && next != '\n') {
        line[length] = (char)next;
        length += length < sizeof line - 1;
    }
    json_error_t error;
    *complete = next == '\n';
    *value = *complete ? json_loadb(line, length, 0, &error) : NULL;
    // Jansson leaves the text empty when it runs out of memory while parsing.
    const bool starved = *complete && *value == NULL &&
                         (error.text[0] == '\0' || json_error_code(&error) == json_error_out_of_memory);
    return starved ? gfold_no_memory(length, 1) : GFOLD_OK;
}

static bool restore_record(json_t *record, gfold_search *search) {
    gfold_task_result result = {.size = sizeof result};
    const char *state = NULL;
    json_t *train = NULL;
    json_t *test = NULL;
    json_t *metrics = NULL;
    json_int_t steps = 0;
    if (record == NULL ||
        json_unpack(record, "{s:i s:i s:s s:o s:o s:I s:F s:o}", "setting", &result.setting, "fold",
                    &result.fold, "state", &state, "train", &train, "test", &test, "steps", &steps, "seconds",
                    &result.seconds, "metrics", &metrics) != 0) {
        return false;
    }
    while (gfold_task_state_name(result.state) != NULL &&
           strcmp(gfold_task_state_name(result.state), state) != 0) {
        result.state++;
    }
    result.train = number_or_nan(train);
    result.test = number_or_nan(test);
    result.steps = steps;
    for (size_t metric = 0; metric < GFOLD_MAX_METRICS; metric++) {
        result.metrics[metric] = number_or_nan(json_array_get(metrics, metric));
    }
    return gfold_search_restore(search, &result) == GFOLD_OK;
}

static gfold_status check_header(const gfold_journal *journal, json_t *header, bool *ours) {
    const char *kind = "";
    int format = 0;
    if (header == NULL || json_unpack(header, "{s:s s:i}", "kind", &kind, "format", &format) != 0 ||
        strcmp(kind, KIND) != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s, line 1: this is not a tuning journal, or its start is damaged; move "
                          "the file away, and its tasks will run again",
                          journal->path);
    }
    if (format != PLAIN_FORMAT && format != FORMAT) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s is a journal of format %d, and gridfold %s reads up to %d; use the "
                          "release that wrote it, or a later one",
                          journal->path, format, gfold_version(), FORMAT);
    }
    const char *fingerprint = json_string_value(json_object_get(header, "search"));
    *ours = fingerprint != NULL && strcmp(fingerprint, journal->fingerprint) == 0;
    return GFOLD_OK;
}

static gfold_status restore_records(const gfold_journal *journal, FILE *file, gfold_search *search,
                                    const gfold_observer *observer) {
    size_t damaged = 0;
    size_t first_damaged = 0;
    bool complete = true;
    for (size_t line = 2; complete; line++) {
        json_t *record = NULL;
        GFOLD_CHECK(read_line(file, &record, &complete));
        if (complete && !restore_record(record, search) && damaged++ == 0) {
            first_damaged = line;
        }
        json_decref(record);
    }
    if (damaged > 0) {
        gfold_warn(observer, "damaged-journal",
                   "%s, line %zu: a damaged record (%zu in all); such tasks run again", journal->path,
                   first_damaged, damaged);
    }
    return GFOLD_OK;
}

// The fingerprint leaves out defaults and algorithms, which a release may improve.
static void warn_of_other_release(const json_t *header, const char *folder, const gfold_observer *observer) {
    const char *version = json_string_value(json_object_get(header, "version"));
    if (version != NULL && strcmp(version, gfold_version()) != 0) {
        gfold_warn(
            observer, "other-release",
            "%s has tasks from gridfold %.32s, and this is %s, whose fits may differ; delete that folder "
            "to run them again",
            folder, version, gfold_version());
    }
}

static gfold_status refuse(const char *action, const char *path) {
    return GFOLD_FAIL(GFOLD_ERROR_SYSTEM,
                      "cannot %s the journal %s: %s; check the disk and its permissions, then run "
                      "again to continue",
                      action, path, strerror(errno));
}

static gfold_status read_file(const gfold_journal *journal, gfold_search *search, bool overwrite,
                              const gfold_observer *observer) {
    FILE *file = fopen(journal->path, "rb");
    if (file == NULL) {
        return errno == ENOENT ? GFOLD_OK
                               : refuse("read", journal->path); // another shard may have deleted it
    }
    gfold_status status = GFOLD_OK;
    json_t *header = NULL;
    bool complete = false;
    bool ours = true;
    GFOLD_TRY(read_line(file, &header, &complete));
    GFOLD_TRY(complete ? check_header(journal, header, &ours) : GFOLD_OK);
    if (complete && ours) {
        warn_of_other_release(header, journal->folder, observer);
        GFOLD_TRY(restore_records(journal, file, search, observer));
    } else if (!ours && !overwrite) {
        GFOLD_TRY(GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s belongs to another run: the data, the folds or an option that affects results has "
            "changed. Repeat the earlier command to continue it, choose another folder, or overwrite "
            "(--overwrite) to start afresh",
            journal->path));
    }
done:
    json_decref(header);
    fclose(file);
    if (status == GFOLD_OK && !ours && remove(journal->path) != 0 && errno != ENOENT) {
        status = refuse("delete", journal->path);
    }
    return status;
}

static int is_journal(const struct dirent *entry) {
    const size_t length = strlen(entry->d_name);
    return entry->d_name[0] != '.' && length > strlen(EXTENSION) &&
           strcmp(entry->d_name + length - strlen(EXTENSION), EXTENSION) == 0;
}

gfold_status gfold_journal_open(const char *folder, gfold_search *search, bool overwrite,
                                const gfold_observer *observer, gfold_journal **journal) {
    GFOLD_REQUIRE(journal != NULL);
    *journal = NULL;
    GFOLD_REQUIRE(folder != NULL && search != NULL);
    gfold_status status = GFOLD_OK;
    gfold_journal *opened = NULL;
    DIR *listing = mkdir(folder, 0777) == 0 || errno == EEXIST ? opendir(folder) : NULL;
    if (listing == NULL) {
        return refuse("open", folder);
    }
    GFOLD_TRY(GFOLD_NEW(opened, 1));
    GFOLD_TRY(gfold_copy_text(folder, &opened->folder));
    snprintf(opened->fingerprint, sizeof opened->fingerprint, "%016llx",
             (unsigned long long)gfold_search_fingerprint(search));
    for (const struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
        snprintf(opened->path, sizeof opened->path, "%s/%s", folder, entry->d_name);
        GFOLD_TRY(is_journal(entry) ? read_file(opened, search, overwrite, observer) : GFOLD_OK);
    }
    *journal = opened;
    opened = NULL;
done:
    closedir(listing);
    gfold_journal_destroy(opened);
    return status;
}

gfold_status gfold_journal_remember(gfold_journal *journal, const char *name, const char *value) {
    GFOLD_REQUIRE(journal != NULL && name != NULL && value != NULL && journal->file == NULL);
    journal->chosen = journal->chosen != NULL ? journal->chosen : json_object();
    if (json_object_set_new(journal->chosen, name, json_string(value)) != 0) {
        return gfold_no_memory(strlen(value), 1);
    }
    if (json_dumpb(journal->chosen, NULL, 0, JSON_COMPACT) > MOST_REMEMBERED) {
        json_object_del(journal->chosen, name);
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "a journal remembers at most %d bytes; shorten %.80s",
                          MOST_REMEMBERED, name);
    }
    return GFOLD_OK;
}

// NULL for a file that has no whole header yet, or has gone; gfold_journal_open explains what is wrong.
static gfold_status read_header(const char *folder, const char *name, json_t **header) {
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        return GFOLD_OK;
    }
    const gfold_status status = read_line(file, header, &(bool){false});
    fclose(file);
    return status;
}

gfold_status gfold_journal_recall(const char *folder,
                                  gfold_status (*visit)(void *user, const char *name, const char *value),
                                  void *user, bool *found) {
    GFOLD_REQUIRE(folder != NULL && visit != NULL && found != NULL);
    *found = false;
    DIR *listing = opendir(folder);
    if (listing == NULL) {
        return errno == ENOMEM ? refuse("open", folder) : GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    json_t *header = NULL;
    for (const struct dirent *entry = readdir(listing); entry != NULL && header == NULL;
         entry = readdir(listing)) {
        GFOLD_TRY(is_journal(entry) ? read_header(folder, entry->d_name, &header) : GFOLD_OK);
    }
    *found = header != NULL;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(header, "chosen"), name, value) {
        GFOLD_TRY(json_is_string(value) ? visit(user, name, json_string_value(value)) : GFOLD_OK);
    }
done:
    json_decref(header);
    closedir(listing);
    return status;
}

// Takes `value`, which is NULL if there was no memory for it.
static gfold_status write_line(gfold_journal *journal, json_t *value) {
    char line[LONGEST_LINE];
    const size_t length = value != NULL ? json_dumpb(value, line, sizeof line - 1, JSON_COMPACT) : 0;
    json_decref(value);
    if (length == 0 || length >= sizeof line) {
        return gfold_no_memory(sizeof line, 1);
    }
    line[length] = '\n';
    const bool written =
        fwrite(line, 1, length + 1, journal->file) == length + 1 && fflush(journal->file) == 0;
    return written ? GFOLD_OK : refuse("write", journal->path);
}

// The fingerprint in the name keeps a process that is deleting another search's files away from this one's.
// The rest differs between folders too, so that their files can be copied together.
static gfold_status start_file(gfold_journal *journal) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const uint64_t moment[] = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec, (uint64_t)getpid()};
    for (uint64_t token = gfold_hash(0, moment, sizeof moment); journal->file == NULL; token++) {
        snprintf(journal->path, sizeof journal->path, "%s/%s-%016llx%s", journal->folder,
                 journal->fingerprint, (unsigned long long)token, EXTENSION);
        journal->file = gfold_create_stream(journal->path, O_EXCL);
        if (journal->file == NULL && errno != EEXIST) {
            return refuse("create", journal->path);
        }
    }
    journal->synced_at = -INFINITY; // the header reaches the disk with the first record
    return write_line(journal,
                      json_pack("{s:s s:i s:s s:s s:O*}", "kind", KIND, "format",
                                journal->chosen != NULL ? FORMAT : PLAIN_FORMAT, "version", gfold_version(),
                                "search", journal->fingerprint, "chosen", journal->chosen));
}

static json_t *describe(const gfold_task_result *result) {
    json_t *metrics = json_array();
    for (size_t metric = 0; metric < GFOLD_MAX_METRICS; metric++) {
        if (json_array_append_new(metrics, number_or_null(result->metrics[metric])) != 0) {
            json_decref(metrics);
            return NULL;
        }
    }
    return json_pack("{s:i s:i s:s s:o s:o s:I s:f s:o}", "setting", result->setting, "fold", result->fold,
                     "state", gfold_task_state_name(result->state), "train", number_or_null(result->train),
                     "test", number_or_null(result->test), "steps", (json_int_t)result->steps, "seconds",
                     result->seconds, "metrics", metrics);
}

static void close_file(gfold_journal *journal) {
    if (journal->file != NULL) {
        fsync(fileno(journal->file));
        fclose(journal->file);
        journal->file = NULL;
    }
}

gfold_status gfold_journal_append(gfold_journal *journal, const gfold_task_result *result) {
    GFOLD_REQUIRE(journal != NULL);
    GFOLD_ADOPT(gfold_task_result, result);
    GFOLD_REQUIRE(gfold_task_state_name(result->state) != NULL && isfinite(result->seconds));
    gfold_status status = GFOLD_OK;
    GFOLD_TRY(journal->file == NULL ? start_file(journal) : GFOLD_OK);
    GFOLD_TRY(write_line(journal, describe(result)));
    if (gfold_seconds() - journal->synced_at >= SYNC_SECONDS) {
        GFOLD_TRY(fsync(fileno(journal->file)) == 0 ? GFOLD_OK : refuse("write", journal->path));
        journal->synced_at = gfold_seconds();
    }
done:
    if (status != GFOLD_OK) {
        close_file(journal); // nothing may follow a torn record
    }
    return status;
}

void gfold_journal_destroy(gfold_journal *journal) {
    if (journal != NULL) {
        close_file(journal);
        json_decref(journal->chosen);
        free(journal->folder);
        free(journal);
    }
}
