// Figures of the uv plane.
#include "workflow/image/products/pictures.h"

#include <math.h>

enum {
    MOST_NAMED_FOLDS = 12,
    MOST_DOTS = 200000
};

// Cells or visibilities, as a figure takes them.
typedef struct uv_point {
    double u, v, baseline, data, model;
} uv_point;

typedef struct uv_points {
    size_t first, count;
    uv_point *points;
    const char *unit;
} uv_points;

#define UV_VALUES(list, member)                                                                              \
    { .doubles = &(list).points->member, .stride = sizeof(uv_point) / sizeof(double) }

// Brings baselines in wavelengths to a unit that suits them.
static void choose_unit(uv_points *list) {
    static const char *const units[] = {"λ", "kλ", "Mλ", "Gλ"};
    double longest = 0;
    for (uv_point *point = list->points; point < list->points + list->count; point++) {
        longest = fmax(longest, hypot(point->u, point->v));
    }
    double scale = 1;
    size_t unit = 0;
    for (; unit < 3 && longest * scale >= 1000; unit++) {
        scale /= 1000;
    }
    list->unit = units[unit];
    for (uv_point *point = list->points; point < list->points + list->count; point++) {
        point->u *= scale;
        point->v *= scale;
        point->baseline = hypot(point->u, point->v);
    }
}

static gfold_status list_points(const gfold_cells *cells, int channel, uv_points *list) {
    const gfold_cells_info *info = gfold_cells_get_info(cells);
    const double spacing = 1 / (info->grid.npix * info->grid.cell * GFOLD_ARCSEC);
    list->first = info->channel_start[channel];
    list->count = info->channel_start[channel + 1] - list->first;
    GFOLD_CHECK(JOB_NEW(list->points, list->count));
    for (size_t i = 0, cell = list->first; i < list->count; i++, cell++) {
        list->points[i] = (uv_point){info->iu[cell] * spacing, info->iv[cell] * spacing,
                                     .data = hypot(info->re[cell], info->im[cell])};
    }
    choose_unit(list);
    return GFOLD_OK;
}

gfold_status gfold_job_image_draw_coverage(gfold_job *job, const gfold_cells *cells, int channel,
                                           const gfold_folds *folds) {
    if (!gfold_job_wants_plots(job)) {
        return GFOLD_OK;
    }
    uv_points list = {0};
    GFOLD_CHECK(list_points(cells, channel, &list));
    plot_series series[MOST_NAMED_FOLDS + 2] = {
        {.style = PLOT_DOTS,
         .count = list.count,
         .x = UV_VALUES(list, u),
         .y = UV_VALUES(list, v),
         .mirrored = true,
         .groups = folds != NULL ? gfold_folds_labels(folds) + list.first : NULL}};
    size_t count = 1;
    char names[MOST_NAMED_FOLDS][16];
    if (folds != NULL) {
        const int named = gfold_folds_count(folds) <= MOST_NAMED_FOLDS ? gfold_folds_count(folds) : 0;
        for (int fold = 0; fold < named; fold++) {
            snprintf(names[fold], sizeof names[fold], "fold %d", fold);
            series[count++] = (plot_series){.name = names[fold], .style = PLOT_POINTS, .colour = fold};
        }
        series[count++] = (plot_series){.name = "always trains", .style = PLOT_POINTS, .colour = PLOT_GREY};
    }
    char u_label[16];
    char v_label[16];
    snprintf(u_label, sizeof u_label, "u (%s)", list.unit);
    snprintf(v_label, sizeof v_label, "v (%s)", list.unit);
    const gfold_status status =
        gfold_job_image_draw(job, "coverage.png",
                             &(plot_panel){.title = "Occupied cells and their mirrors",
                                           .x.label = u_label,
                                           .y.label = v_label,
                                           .equal_scale = true,
                                           .series = series,
                                           .series_count = count});
    free(list.points);
    return status;
}

static gfold_status draw_amplitudes(gfold_job *job, const char *title, uv_points list, bool has_model) {
    const plot_series series[] = {
        {"data", PLOT_DOTS, 0, list.count, UV_VALUES(list, baseline), .y = UV_VALUES(list, data)},
        {"image", PLOT_DOTS, 1, list.count, UV_VALUES(list, baseline), .y = UV_VALUES(list, model)}};
    char label[32];
    snprintf(label, sizeof label, "baseline (%s)", list.unit);
    return gfold_job_image_draw(job, "amplitude.png",
                                &(plot_panel){.title = title,
                                              .x.label = label,
                                              .y.label = "Jy",
                                              .series = series,
                                              .series_count = has_model ? 2 : 1});
}

struct image_amplitudes {
    size_t stride, seen, count;
    uv_point points[MOST_DOTS];
};

gfold_status gfold_job_image_amplitudes_create(size_t total, image_amplitudes **amplitudes) {
    *amplitudes = calloc(1, sizeof **amplitudes);
    if (*amplitudes == NULL) {
        return JOB_NO_MEMORY;
    }
    (*amplitudes)->stride = (total / MOST_DOTS + 1) | 1U;
    return GFOLD_OK;
}

void gfold_job_image_amplitudes_add(image_amplitudes *amplitudes, const gfold_visibilities *model,
                                    const gfold_visibilities *residual) {
    for (size_t i = 0; i < model->count && amplitudes->count < MOST_DOTS; i++) {
        if (amplitudes->seen++ % amplitudes->stride == 0 && model->weight[i] > 0) {
            amplitudes->points[amplitudes->count++] =
                (uv_point){model->u[i], model->v[i],
                           .data = hypot(model->re[i] + residual->re[i], model->im[i] + residual->im[i]),
                           .model = hypot(model->re[i], model->im[i])};
        }
    }
}

gfold_status gfold_job_image_amplitudes_draw(gfold_job *job, image_amplitudes *amplitudes) {
    if (!gfold_job_wants_plots(job)) {
        return GFOLD_OK;
    }
    uv_points list = {.count = amplitudes->count, .points = amplitudes->points};
    choose_unit(&list);
    return draw_amplitudes(job,
                           amplitudes->stride > 1 ? "Amplitudes of a sample of the visibilities"
                                                  : "Amplitude of each visibility",
                           list, true);
}

gfold_status gfold_job_image_draw_amplitudes(gfold_job *job, const gfold_cells *cells, int channel,
                                             gfold_imager *imager, const float *model) {
    if (!gfold_job_wants_plots(job)) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    uv_points list = {0};
    double *parts = NULL;
    GFOLD_TRY(list_points(cells, channel, &list));
    if (model != NULL) {
        GFOLD_TRY(JOB_NEW(parts, 2 * list.count));
        GFOLD_TRY(gfold_imager_sample(imager, channel, model, parts, parts + list.count));
        for (size_t i = 0; i < list.count; i++) {
            list.points[i].model = hypot(parts[i], parts[list.count + i]);
        }
    }
    GFOLD_TRY(draw_amplitudes(job, "Amplitude in each cell", list, model != NULL));
done:
    free(parts);
    free(list.points);
    return status;
}

int gfold_job_image_brightest_channel(const gfold_cells *cells) {
    const gfold_cells_info *info = gfold_cells_get_info(cells);
    int brightest = 0;
    double most = -1;
    for (int channel = 0; channel < info->channels; channel++) {
        double power = 0;
        for (size_t cell = info->channel_start[channel]; cell < info->channel_start[channel + 1]; cell++) {
            power += info->weight[cell] * (info->re[cell] * info->re[cell] + info->im[cell] * info->im[cell]);
        }
        if (power > most && info->channel_start[channel] < info->channel_start[channel + 1]) {
            most = power;
            brightest = channel;
        }
    }
    return brightest;
}
