#include "workflow/job/progress_bar.h"
#include "core/progress.h"
#include "core/text.h"
#include <gridfold/job.h>
#include <math.h>
#include <string.h>

enum {
    BAR_WIDTH = 24
};

static const double YOUNG_SECONDS = 0.1;

static void draw(gfold_progress_bar *bar, const gfold_progress *progress, double now) {
    if (progress->total > 0) {
        const int filled = (int)fmin(BAR_WIDTH, BAR_WIDTH * (double)progress->done / (double)progress->total);
        gfold_append(bar->text, sizeof bar->text, "[%.*s%*s] %s %lld/%lld", filled,
                     "########################", BAR_WIDTH - filled, "", progress->unit,
                     (long long)progress->done, (long long)progress->total);
    } else {
        gfold_append(bar->text, sizeof bar->text, "%s %lld", progress->unit, (long long)progress->done);
    }
    if (isfinite(progress->loss)) {
        gfold_append(bar->text, sizeof bar->text, ", loss %.6g", progress->loss);
    }
    if (progress->total > 0 && progress->done > bar->first_done) {
        char left[GFOLD_NUMBER_TEXT];
        const double each = (now - bar->began) / (double)(progress->done - bar->first_done);
        gfold_append(bar->text, sizeof bar->text, ", %s left",
                     gfold_format_duration(each * (double)(progress->total - progress->done), left));
    }
}

const char *gfold_progress_bar_advance(gfold_progress_bar *bar, const gfold_progress *progress) {
    const double now = gfold_seconds();
    if (bar->unit == NULL || strcmp(bar->unit, progress->unit) != 0 || progress->done < bar->last_done) {
        bar->unit = progress->unit;
        bar->first_done = progress->done;
        bar->began = now;
    }
    bar->last_done = progress->done;
    bar->text[0] = '\0';
    if (now - bar->began >= YOUNG_SECONDS) {
        draw(bar, progress, now);
    }
    return bar->text;
}
