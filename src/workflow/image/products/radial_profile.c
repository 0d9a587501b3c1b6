#include "workflow/image/fit/workload.h"
#include "workflow/image/products/pictures.h"

static gfold_status draw_profile(gfold_job *job, const image_input *input, const gfold_annulus *annuli,
                                 size_t count) {
    const image_angle_unit unit = gfold_job_image_unit_for(input->grid.npix * input->grid.cell);
    double *values = NULL;
    GFOLD_CHECK(JOB_NEW(values, 3 * count));
    for (size_t i = 0; i < count; i++) {
        values[i] = annuli[i].radius * unit.per_arcsec;
        values[count + i] = annuli[i].brightness;
        values[2 * count + i] = annuli[i].deviation;
    }
    const plot_series series = {.name = "mean ± deviation",
                                .style = PLOT_BAND,
                                .count = count,
                                .x.doubles = values,
                                .y.doubles = values + count,
                                .error.doubles = values + 2 * count};
    char label[64];
    snprintf(label, sizeof label, "radius in the disk's plane (%s)", unit.name);
    const gfold_status status = gfold_job_image_draw(
        job, "profile.png",
        &(plot_panel){.title =
                          input->planes > 1 ? "Radial profile of the brightest channel" : "Radial profile",
                      .x.label = label,
                      .y.label = gfold_job_image_brightness_label(GFOLD_JY_PER_ARCSEC2),
                      .series = &series,
                      .series_count = 1});
    free(values);
    return status;
}

gfold_status gfold_job_image_write_profile(gfold_job *job, const image_input *input, const float *cube) {
    const gfold_disk_geometry *geometry = gfold_job_values(job, gfold_disk_geometry_table());
    const size_t count = (size_t)input->grid.npix / 2;
    const size_t brightest = (size_t)gfold_job_image_brightest_plane(input->cells);
    gfold_status status = GFOLD_OK;
    gfold_annulus *annuli = NULL;
    gfold_csv *csv = NULL;
    GFOLD_TRY(JOB_NEW(annuli, count));
    GFOLD_TRY(gfold_job_start_table(job, "profile.csv", "radius,brightness,deviation,pixels,channel", &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (size_t plane = 0; plane < input->planes; plane++) {
        GFOLD_TRY(gfold_radial_profile(input->grid, cube + plane * input->pixels, geometry, annuli));
        for (size_t i = 0; i < count; i++) {
            gfold_csv_real(csv, annuli[i].radius);
            gfold_csv_real(csv, annuli[i].brightness);
            gfold_csv_real(csv, annuli[i].deviation);
            gfold_csv_integer(csv, (int64_t)annuli[i].pixels);
            gfold_csv_integer(csv, input->info->frame->first_channel + (int64_t)plane);
            GFOLD_TRY(gfold_csv_end_row(csv));
        }
        if (plane == brightest) {
            GFOLD_TRY(draw_profile(job, input, annuli, count));
        }
    }
done:
    free(annuli);
    return gfold_job_end_table(csv, status);
}
