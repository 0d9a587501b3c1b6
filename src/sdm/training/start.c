#include "sdm/training/start.h"

#include "core/memory.h"
#include "core/moments.h"
#include "core/random.h"
#include "sdm/model/options.h"
#include "sdm/terms/terms.h"
#include <math.h>

// A column whose spread is smaller counts as constant, since its scale would not fit in a float.
#define SMALLEST_SPREAD 1e-30
// The same for a Gaussian species' responses, whose curvature is the inverse square of it.
#define SMALLEST_UNIT 1e-15
// Beyond this, a deviation in a shared unit could reach its bound.
#define MOST_UNIT_RATIO 30.0

static double column_mean(const gfold_sdm_data *data, const uint32_t *sites, size_t count, size_t column) {
    // Summing differences gives a constant column's value exactly.
    const double first = gfold_sdm_data_covariate(data, sites[0], column);
    double sum = 0;
    for (size_t index = 0; index < count; index++) {
        sum += gfold_sdm_data_covariate(data, sites[index], column) - first;
    }
    return first + sum / (double)count;
}

static void set_scaling(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                        size_t count, const bool without[GFOLD_SDM_NETWORKS]) {
    for (size_t column = 0; column < model->layout.columns; column++) {
        const double centre = model->options.intercept ? column_mean(data, sites, count, column) : 0;
        double squares = 0;
        for (size_t index = 0; index < count; index++) {
            const double deviation = gfold_sdm_data_covariate(data, sites[index], column) - centre;
            squares += deviation * deviation;
        }
        const double spread = sqrt(squares / (double)count);
        const bool unused =
            without[column < data->survey.env_columns ? GFOLD_SDM_ENV_NETWORK : GFOLD_SDM_SPACE_NETWORK];
        model->centres[column] = centre;
        model->scales[column] = unused || spread < SMALLEST_SPREAD ? 0 : 1 / spread;
    }
}

gfold_status gfold_sdm_summarise(gfold_sdm_workspace *work, const uint32_t *sites, size_t count) {
    const gfold_sdm_data *data = work->data;
    const double usual_offset = column_mean(data, sites, count, data->columns - 1);
    for (size_t first = 0; first < count;) {
        first += gfold_sdm_select(work, first, count);
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_summarise", VECTORS, work->chunk.stride,
                                     GFOLD_SDM_SURVEY(work), GFOLD_BUFFER(data->covariates),
                                     GFOLD_UINT(data->columns), GFOLD_FLOAT(usual_offset),
                                     GFOLD_SDM_BUFFER(work, SPECIES_SUMS)));
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_null_intercepts(gfold_sdm_workspace *work, double **intercepts) {
    const gfold_sdm_model *model = work->model;
    const size_t stride = model->layout.stride;
    const gfold_buffer *sums = &work->buffers[GFOLD_SDM_SPECIES_SUMS];
    float *summaries = NULL;
    GFOLD_CHECK(GFOLD_NEW(*intercepts, model->layout.species));
    GFOLD_CHECK(GFOLD_NEW(summaries, GFOLD_SDM_SUMMARY_ROWS * stride));
    const gfold_status status = gfold_buffer_read(model->queue, sums, 0, sums->bytes, summaries);
    for (size_t j = 0; j < model->layout.species; j++) {
        (*intercepts)[j] =
            gfold_sdm_null_intercept(&model->options, summaries[GFOLD_SDM_SUMMARY_COUNT * stride + j],
                                     summaries[GFOLD_SDM_SUMMARY_MEAN * stride + j]);
    }
    free(summaries);
    return status;
}

void gfold_sdm_measure_offsets(const gfold_sdm_model *model, const gfold_sdm_data *data,
                               const uint32_t *sites, size_t count, double *mean, double *variance) {
    const double weight = gfold_sdm_offset_weight(&model->options);
    *mean = weight * column_mean(data, sites, count, data->columns - 1);
    *variance = 0;
    for (size_t index = 0; index < count; index++) {
        *variance +=
            pow(weight * gfold_sdm_data_covariate(data, sites[index], data->columns - 1) - *mean, 2) /
            (double)count;
    }
}

// A trait's effect is the same for every species, which therefore need one unit: the geometric mean of
// theirs.
static gfold_status share_units(const gfold_sdm_layout *layout, const float *summaries, float *parameters) {
    float *units = parameters + layout->units_at;
    const float *squares = summaries + GFOLD_SDM_SUMMARY_SQUARES * layout->stride;
    gfold_moments logs = {0};
    for (size_t j = 0; j < layout->species; j++) {
        if (squares[j] > 0) {
            gfold_moments_add(&logs, log((double)units[j]));
        }
    }
    for (size_t j = 0; j < layout->species; j++) {
        const double excess = squares[j] > 0 ? log((double)units[j]) - logs.mean : 0;
        if (fabs(excess) > log(MOST_UNIT_RATIO)) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "the responses of species %zu vary %.3g times as much as is usual, and traits or a tree need "
                "species on one scale; take logarithms, or divide each species by its standard deviation",
                j + 1, exp(excess));
        }
        parameters[layout->dispersions_at + j] = (float)excess;
        units[j] = (float)exp(logs.mean);
    }
    return GFOLD_OK;
}

static gfold_status start_species(const gfold_sdm_model *model, const float *summaries, double usual_offset,
                                  float *parameters) {
    const gfold_sdm_layout *layout = &model->layout;
    for (size_t at = layout->trained; at < layout->total; at++) {
        parameters[at] = 1;
    }
    for (size_t j = 0; j < layout->species; j++) {
        const double count = summaries[GFOLD_SDM_SUMMARY_COUNT * layout->stride + j],
                     mean = summaries[GFOLD_SDM_SUMMARY_MEAN * layout->stride + j];
        const double intercept = gfold_sdm_null_intercept(&model->options, count, mean);
        for (size_t row = 0; row < layout->shape_rows; row++) {
            parameters[layout->shapes_at + row * layout->stride + j] =
                (float)gfold_sdm_family_of(&model->options)->first_shape;
        }
        parameters[layout->output_at + j] = model->options.intercept ? (float)(intercept - usual_offset) : 0;
        if (gfold_sdm_family_of(&model->options)->inverse_link != GFOLD_SDM_IDENTITY) {
            continue;
        }
        const double centre = model->options.intercept ? 0 : mean - usual_offset;
        const double spread = sqrt(
            summaries[GFOLD_SDM_SUMMARY_SQUARES * layout->stride + j] / fmax(count, 1) + centre * centre);
        // The squares of smaller responses may have underflowed, so their mean tells of them too.
        if (spread < SMALLEST_UNIT && (spread > 0 || (mean != 0 && fabs(mean) < SMALLEST_UNIT))) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "the responses of species %zu vary by less than %g, which single precision cannot "
                "fit; give them in smaller units",
                j + 1, SMALLEST_UNIT);
        }
        parameters[layout->units_at + j] = spread > 0 ? (float)spread : 1;
    }
    const bool has_units = gfold_sdm_family_of(&model->options)->inverse_link == GFOLD_SDM_IDENTITY;
    return has_units && gfold_sdm_relates_species(layout) ? share_units(layout, summaries, parameters)
                                                          : GFOLD_OK;
}

static void start_weights(const gfold_sdm_model *model, float *parameters) {
    gfold_random random = {
        .key = gfold_random_key(model->options.seed, "sdm start", model->setting, model->fold)};
    GFOLD_SDM_FOR_TERMS(term, start) {
        term->start(term, &model->layout, &random, parameters);
    }
}

gfold_status gfold_sdm_model_start(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                   size_t count, const bool without[GFOLD_SDM_NETWORKS]) {
    gfold_status status = GFOLD_OK;
    const double usual_offset =
        gfold_sdm_offset_weight(&model->options) * column_mean(data, sites, count, data->columns - 1);
    gfold_sdm_workspace work = {0};
    const gfold_buffer *sums = &work.buffers[GFOLD_SDM_SPECIES_SUMS];
    float *summaries = NULL, *parameters = NULL;
    set_scaling(model, data, sites, count, without);
    GFOLD_TRY(GFOLD_NEW(summaries, GFOLD_SDM_SUMMARY_ROWS * model->layout.stride));
    GFOLD_TRY(GFOLD_NEW(parameters, model->layout.total));
    GFOLD_TRY(gfold_sdm_workspace_create(&work, model, data, GFOLD_SDM_TO_PREDICT, sites, count));
    GFOLD_TRY(gfold_sdm_summarise(&work, sites, count));
    GFOLD_TRY(gfold_buffer_read(model->queue, sums, 0, sums->bytes, summaries));
    GFOLD_TRY(start_species(model, summaries, usual_offset, parameters));
    if (model->epochs == 0) {
        start_weights(model, parameters);
    } else {
        const gfold_sdm_layout *layout = &model->layout;
        GFOLD_TRY(gfold_buffer_read(model->queue, &model->parameters, layout->loadings_at * sizeof(float),
                                    (layout->output_at - layout->loadings_at) * sizeof(float),
                                    parameters + layout->loadings_at));
    }
    status = gfold_buffer_write(model->queue, &model->parameters, 0, model->parameters.bytes, parameters);
done:
    gfold_sdm_workspace_release(&work);
    free(summaries);
    free(parameters);
    return status;
}
