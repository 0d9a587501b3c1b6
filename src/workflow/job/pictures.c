// A job's pictures. Compressing them can take longer than a small fit, so for results in memory, which is
// where many small fits are made, that goes on beside the job.
#include "core/memory.h"
#include "workflow/job/state.h"

struct gfold_pending_picture {
    gfold_pending_picture *next;
    pthread_t thread;
    const char *path;
    plot_picture *picture;
    gfold_status status;
};

static void *save(void *argument) {
    gfold_pending_picture *pending = argument;
    pending->status = gfold_plot_save(pending->path, pending->picture);
    return NULL;
}

gfold_status gfold_job_await_pictures(gfold_job *job) {
    bool saved = true;
    while (job->pending_pictures != NULL) {
        gfold_pending_picture *pending = job->pending_pictures;
        pthread_join(pending->thread, NULL);
        saved &= pending->status == GFOLD_OK;
        job->pending_pictures = pending->next;
        free(pending);
    }
    return saved ? GFOLD_OK : JOB_NO_MEMORY;
}

static bool save_meanwhile(gfold_job *job, const char *path, plot_picture *picture) {
    gfold_pending_picture *pending = malloc(sizeof *pending);
    if (pending == NULL) {
        return false;
    }
    *pending = (gfold_pending_picture){.next = job->pending_pictures, .path = path, .picture = picture};
    if (pthread_create(&pending->thread, NULL, save, pending) != 0) {
        free(pending);
        return false;
    }
    job->pending_pictures = pending;
    return true;
}

gfold_status gfold_job_draw(gfold_job *job, const char *name, const plot_figure *figure) {
    const char *path = NULL;
    plot_picture *picture = NULL;
    const bool is_redrawn = json_object_get(job->folder.staged, name) != NULL;
    GFOLD_CHECK(is_redrawn ? gfold_job_await_pictures(job) : GFOLD_OK);
    GFOLD_CHECK(gfold_job_output(job, name, &path));
    GFOLD_CHECK(gfold_plot_draw(path, figure, &picture));
    return !gfold_job_has_folder(job) && save_meanwhile(job, path, picture) ? GFOLD_OK
                                                                            : gfold_plot_save(path, picture);
}
