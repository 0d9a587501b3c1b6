// The --out folder. Results are written to a hidden folder inside it and moved into place when all are whole.
// summary.json says which run they belong to and lists them. It goes in first under a hidden name and takes
// its own name last, so even a folder left half moved tells whose it is.
#include "workflow/job/state.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char SUMMARY[] = "summary.json";
static const char ARRIVING[] = ".arriving.json";

static const char *path_in_out(const gfold_job *job, const char *name, char path[JOB_LONG_PATH]) {
    snprintf(path, JOB_LONG_PATH, "%s/%s", job->arguments.common->out, name);
    return path;
}

static bool exists(const char *path) {
    struct stat file;
    return lstat(path, &file) == 0;
}

static gfold_status refuse(gfold_status status, const char *action, const char *path) {
    return GFOLD_FAIL(status, "cannot %s %s: %s; choose an --out that is a writable folder with room", action,
                      path, strerror(errno));
}

static gfold_status make_folders(const char *folder) {
    char path[JOB_PATH];
    for (size_t length = 1; length <= strlen(folder); length++) {
        if (folder[length] == '/' || folder[length] == '\0') {
            snprintf(path, sizeof path, "%.*s", (int)length, folder);
            if (!exists(path) && mkdir(path, 0777) != 0 && errno != EEXIST) {
                return refuse(GFOLD_ERROR_ARGUMENT, "create", path);
            }
        }
    }
    return GFOLD_OK;
}

// The summary of the run whose results are in --out, or NULL. Another program's summary.json is none: its
// `files` are not ours to remove.
static json_t *load_earlier(const gfold_job *job) {
    char path[JOB_LONG_PATH];
    json_t *earlier = json_load_file(path_in_out(job, ARRIVING, path), 0, NULL);
    earlier = earlier != NULL ? earlier : json_load_file(path_in_out(job, SUMMARY, path), 0, NULL);
    if (json_unpack(earlier, "{s:i s:s s:s s:[]}", "format", &(int){0}, "command", &(const char *){NULL},
                    "run", &(const char *){NULL}, "files") != 0) {
        json_decref(earlier);
        return NULL;
    }
    return earlier;
}

// The first release, whose summaries have no codes, knew the same command by its own defaults.
static bool is_this_run(const gfold_job *job, const json_t *summary) {
    const char *identity = json_string_value(json_object_get(summary, "run"));
    const bool first_release = json_object_get(summary, "warning_codes") == NULL;
    return identity != NULL && (strcmp(identity, job->folder.identity) == 0 ||
                                (first_release && strcmp(identity, job->folder.first_identity) == 0));
}

static bool lists(const json_t *files, const char *name) {
    for (size_t index = 0; index < json_array_size(files); index++) {
        const char *file = json_string_value(json_array_get(files, index));
        if (file != NULL && strcmp(file, name) == 0) {
            return true;
        }
    }
    return false;
}

// What not even --overwrite gets out of the way.
static gfold_status check_movable(const gfold_job *job, const char *path) {
    struct stat file;
    struct stat folder;
    if (lstat(path, &file) != 0 || stat(job->arguments.common->out, &folder) != 0) {
        return GFOLD_OK;
    }
    if (gfold_job_is_input(job, path)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s is an input of this run and would be replaced; choose another --out", path);
    }
    if (S_ISDIR(file.st_mode)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s is a folder, and a result needs its name; move it, or choose another --out",
                          path);
    }
    const uid_t user = geteuid();
    if (folder.st_mode & S_ISVTX && user != 0 && user != file.st_uid && user != folder.st_uid) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s is another user's, and only they may replace it; choose another --out", path);
    }
    return GFOLD_OK;
}

gfold_status gfold_folder_claim(const gfold_job *job, const char *name) {
    const bool is_summary = strcmp(name, SUMMARY) == 0;
    char path[JOB_LONG_PATH];
    GFOLD_CHECK(check_movable(job, path_in_out(job, name, path)));
    if (job->arguments.common->overwrite || !(exists(path) || is_summary)) {
        return GFOLD_OK;
    }
    json_t *earlier = load_earlier(job);
    const bool ours =
        is_this_run(job, earlier) && (is_summary || lists(json_object_get(earlier, "files"), name));
    const bool vacant = earlier == NULL && !exists(path);
    json_decref(earlier);
    if (ours || vacant) {
        return GFOLD_OK;
    }
    if (!is_summary) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s is not from this run; choose another --out, or add --overwrite to "
                          "replace it",
                          path);
    }
    return GFOLD_FAIL(
        GFOLD_ERROR_ARGUMENT,
        "%s holds the results of another run: the command, the data or an option that affects results "
        "differs. Choose another --out, or add --overwrite to replace them",
        job->arguments.common->out);
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk) {
    (void)file, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void remove_folder(const char *path) {
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

// A staging folder is named for its host and process, so that one left by a killed run can be told and
// removed.
static gfold_status make_staging(gfold_job *job) {
    if (job->folder.staging[0] != '\0') {
        return GFOLD_OK;
    }
    char host[256] = "";
    char prefix[512];
    char path[JOB_LONG_PATH];
    gethostname(host, sizeof host - 1);
    const size_t length = (size_t)snprintf(prefix, sizeof prefix, ".staging-%s-", host);
    DIR *listing = opendir(job->arguments.common->out);
    if (listing == NULL) {
        return refuse(GFOLD_ERROR_ARGUMENT, "open", job->arguments.common->out);
    }
    for (const struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
        const long owner =
            strncmp(entry->d_name, prefix, length) == 0 ? strtol(entry->d_name + length, NULL, 10) : 0;
        if (owner > 0 && kill((pid_t)owner, 0) != 0 && errno == ESRCH) {
            remove_folder(path_in_out(job, entry->d_name, path));
        }
    }
    closedir(listing);
    snprintf(prefix + length, sizeof prefix - length, "%ld-XXXXXX", (long)getpid());
    path_in_out(job, prefix, path);
    if (mkdtemp(path) == NULL) {
        return refuse(errno == EACCES || errno == EROFS ? GFOLD_ERROR_ARGUMENT : GFOLD_ERROR_SYSTEM,
                      "write in", job->arguments.common->out);
    }
    memcpy(job->folder.staging, path, sizeof path);
    return GFOLD_OK;
}

// A search writes to the journal only as a task ends, and to a round's only after the rounds before it.
static gfold_status check_journal(const gfold_job *job) {
    for (int round = 0; round <= JOB_MOST_ROUNDS; round++) {
        char path[JOB_LONG_PATH];
        char inside[JOB_LONG_PATH + 2];
        snprintf(inside, sizeof inside, "%s/.", gfold_job_journal_folder(job, round, path));
        if (exists(path) && access(inside, R_OK | W_OK | X_OK) != 0) {
            return refuse(GFOLD_ERROR_ARGUMENT, "keep the journal in", path);
        }
    }
    return GFOLD_OK;
}

// The options as typed stand for the run, since shards on unlike devices may go on to choose differently.
static gfold_status occupy(gfold_job *job) {
    const char *out = job->arguments.common->out;
    job->folder.descriptor = open(out, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (job->folder.descriptor < 0) {
        return refuse(GFOLD_ERROR_ARGUMENT, "open", out);
    }
    job->folder.reserved = true;
    if (!gfold_job_lock_folder(job->folder.descriptor, job->folder.input_hash + job->folder.typed_hash)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "another run is at work in %s: its command, its data or an option that affects "
                          "results differs. Choose another --out, or wait for it to end",
                          out);
    }
    return GFOLD_OK;
}

gfold_status gfold_folder_reserve(gfold_job *job) {
    char path[JOB_LONG_PATH];
    GFOLD_CHECK(make_folders(job->arguments.common->out));
    GFOLD_CHECK(occupy(job));
    // This only tries --out. Kept through the work, a folder would be left behind by every killed rank or
    // shard, on hosts that may never come back to remove it.
    GFOLD_CHECK(make_staging(job));
    rmdir(job->folder.staging);
    job->folder.staging[0] = '\0';
    GFOLD_CHECK(check_movable(job, path_in_out(job, ARRIVING, path)));
    return job->arguments.traits & JOB_TUNES ? check_journal(job) : GFOLD_OK;
}

gfold_status gfold_folder_stage(gfold_job *job, const char *name, char path[2 * JOB_LONG_PATH]) {
    GFOLD_CHECK(make_staging(job));
    snprintf(path, 2 * (size_t)JOB_LONG_PATH, "%s/%s", job->folder.staging, name);
    return GFOLD_OK;
}

// The earlier results that this run does not replace stay if they are its own, or if it read one of them.
static bool keeps_earlier(const gfold_job *job, const json_t *earlier) {
    const json_t *files = json_object_get(earlier, "files");
    bool keeps = is_this_run(job, earlier);
    for (size_t index = 0; index < json_array_size(files); index++) {
        char path[JOB_LONG_PATH];
        const char *name = json_string_value(json_array_get(files, index));
        keeps |= name != NULL && gfold_job_is_input(job, path_in_out(job, name, path));
    }
    return keeps;
}

// Sorts the earlier run's files into those that stay, added to `files`, and those that go, added to `stale`.
static gfold_status list_files(const gfold_job *job, const json_t *earlier, json_t *files, json_t *stale) {
    const char *name = NULL;
    json_t *staged = NULL;
    json_object_foreach(job->folder.staged, name, staged) {
        if (exists(json_string_value(staged)) && json_array_append_new(files, json_string(name)) != 0) {
            return JOB_NO_MEMORY;
        }
    }
    json_t *destination = keeps_earlier(job, earlier) ? files : stale;
    const json_t *earlier_files = json_object_get(earlier, "files");
    for (size_t index = 0; index < json_array_size(earlier_files); index++) {
        json_t *file = json_array_get(earlier_files, index);
        name = json_string_value(file);
        if (name != NULL && strchr(name, '/') == NULL && !lists(files, name) &&
            json_array_append(destination, file) != 0) {
            return JOB_NO_MEMORY;
        }
    }
    return GFOLD_OK;
}

// What tells a file from one that later takes its name. Moving it changes none of this.
static json_t *stamp_of(const char *path) {
    struct stat file;
#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif
    return stat(path, &file) == 0
               ? json_pack("[I I I I]", (json_int_t)file.st_ino, (json_int_t)file.st_size,
                           (json_int_t)file.st_mtim.tv_sec, (json_int_t)file.st_mtim.tv_nsec)
               : NULL;
}

bool gfold_folder_still_holds(const gfold_job_folder *folder, const char *name, const char *path) {
    json_t *now = stamp_of(path);
    const bool same = json_equal(now, json_object_get(folder->stamps, name));
    json_decref(now);
    return same;
}

static gfold_status move_in(gfold_job *job, const char *from, const char *name) {
    job->folder.stamps = job->folder.stamps != NULL ? job->folder.stamps : json_object();
    json_object_set_new(job->folder.stamps, name, stamp_of(from));
    char path[JOB_LONG_PATH];
    return rename(from, path_in_out(job, name, path)) == 0 ? GFOLD_OK
                                                           : refuse(GFOLD_ERROR_SYSTEM, "write", path);
}

static gfold_status move_all(gfold_job *job, const json_t *summary, const json_t *stale) {
    char path[2 * JOB_LONG_PATH];
    snprintf(path, sizeof path, "%s/%s", job->folder.staging, SUMMARY);
    GFOLD_CHECK(gfold_write_summary_file(path, summary));
    for (size_t index = 0; index < json_array_size(stale); index++) {
        char stale_path[JOB_LONG_PATH];
        unlink(path_in_out(job, json_string_value(json_array_get(stale, index)), stale_path));
    }
    if (json_object_size(job->folder.staged) == 0) {
        char arriving[JOB_LONG_PATH];
        if (json_array_size(stale) > 0) {
            unlink(path_in_out(job, ARRIVING, arriving)); // they may be those of a run that was killed
        }
        return move_in(job, path, SUMMARY); // in one step, since shards do this at the same time
    }
    GFOLD_CHECK(move_in(job, path, ARRIVING));
    unlink(path_in_out(job, SUMMARY, path));
    const char *name = NULL;
    json_t *staged = NULL;
    json_object_foreach(job->folder.staged, name, staged) {
        GFOLD_CHECK(exists(json_string_value(staged)) ? move_in(job, json_string_value(staged), name)
                                                      : GFOLD_OK);
    }
    return move_in(job, path_in_out(job, ARRIVING, path), SUMMARY);
}

static gfold_status check_staged(const gfold_job *job) {
    const char *name = NULL;
    json_t *staged = NULL;
    GFOLD_CHECK(gfold_folder_claim(job, SUMMARY));
    json_object_foreach(job->folder.staged, name, staged) {
        GFOLD_CHECK(gfold_folder_claim(job, name));
    }
    return GFOLD_OK;
}

// Something got in the way during the work, such as a run on another node. The results are whole, so they
// stay, in a folder of their own.
static gfold_status set_aside(gfold_job *job, json_t *summary, gfold_status refusal) {
    gfold_status status = GFOLD_OK;
    char path[2 * JOB_LONG_PATH];
    json_t *files = json_array();
    GFOLD_TRY(files != NULL ? list_files(job, NULL, files, NULL) : JOB_NO_MEMORY);
    GFOLD_TRY(gfold_job_sign_summary(job, summary, files));
    snprintf(path, sizeof path, "%s/%s", job->folder.staging, SUMMARY);
    GFOLD_TRY(gfold_write_summary_file(path, summary));
    snprintf(path, sizeof path, "%s/set-aside%s", job->arguments.common->out,
             strrchr(job->folder.staging, '-'));
    GFOLD_TRY(rename(job->folder.staging, path) == 0 ? GFOLD_OK : refuse(GFOLD_ERROR_SYSTEM, "write", path));
    job->folder.staging[0] = '\0';
    status = GFOLD_FAIL(refusal, "%s.\nThis run's results are in %s", gfold_last_error(), path);
done:
    json_decref(files);
    return status;
}

static gfold_status replace_earlier(gfold_job *job, json_t *summary) {
    gfold_status status = check_staged(job);
    if (status != GFOLD_OK) {
        return job->partial ? status : set_aside(job, summary, status);
    }
    json_t *earlier = load_earlier(job);
    json_t *files = json_array();
    json_t *stale = json_array();
    GFOLD_TRY(files != NULL && stale != NULL ? list_files(job, earlier, files, stale) : JOB_NO_MEMORY);
    GFOLD_TRY(gfold_job_sign_summary(job, summary, files));
    // A shard that is run again leaves the merged run's summary alone.
    GFOLD_TRY(job->partial && json_array_size(files) > 0 ? GFOLD_OK : move_all(job, summary, stale));
done:
    json_decref(earlier);
    json_decref(files);
    json_decref(stale);
    return status;
}

static void unlock(gfold_job_folder *folder) {
    if (folder->reserved) {
        close(folder->descriptor);
        folder->reserved = false;
    }
}

// Runs that end together take turns, where the file system has locks.
gfold_status gfold_folder_publish(gfold_job *job, json_t *summary) {
    GFOLD_CHECK(make_staging(job));
    unlock(&job->folder); // on some systems the two kinds of lock would wait for each other
    const int folder = open(job->arguments.common->out, O_RDONLY);
    if (folder < 0) {
        return refuse(GFOLD_ERROR_SYSTEM, "open", job->arguments.common->out);
    }
    flock(folder, LOCK_EX);
    const gfold_status status = replace_earlier(job, summary);
    close(folder);
    return status;
}

void gfold_folder_leave(gfold_job_folder *folder) {
    unlock(folder);
    if (folder->staging[0] != '\0') {
        remove_folder(folder->staging);
        folder->staging[0] = '\0';
    }
    folder->claimed = false;
}
