// The scaling of the covariates, and the parameters from which training starts.
#include "core/memory.h"
#include "core/random.h"
#include "sdm/options.h"
#include "sdm/workspace.h"
#include <math.h>

// A column whose spread is smaller counts as constant, since its scale would not fit in a float.
#define SMALLEST_SPREAD 1e-30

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
                        size_t count, const bool without[GFOLD_SDM_TERMS]) {
    for (size_t column = 0; column < model->layout.columns; column++) {
        const double centre = model->options.intercept ? column_mean(data, sites, count, column) : 0;
        double squares = 0;
        for (size_t index = 0; index < count; index++) {
            const double deviation = gfold_sdm_data_covariate(data, sites[index], column) - centre;
            squares += deviation * deviation;
        }
        const double spread = sqrt(squares / (double)count);
        const bool unused = without[column < data->survey.env_columns ? GFOLD_SDM_ENV : GFOLD_SDM_SPACE];
        model->centres[column] = centre;
        model->scales[column] = unused || spread < SMALLEST_SPREAD ? 0 : 1 / spread;
    }
}

// Reads each species' count, mean and sum of squared deviations into three rows.
static gfold_status summarise_responses(gfold_sdm_model *model, const gfold_sdm_data *data,
                                        const uint32_t *sites, size_t count, double usual_offset,
                                        float *summaries) {
    gfold_status status = GFOLD_OK;
    const size_t stride = model->layout.stride;
    gfold_sdm_workspace work = {0};
    gfold_buffer sums = {0};
    GFOLD_TRY(gfold_sdm_workspace_create(&work, model, data, GFOLD_SDM_TO_PREDICT, sites, count));
    GFOLD_TRY(
        gfold_buffer_upload(model->queue, NULL, 3 * stride * sizeof(float), "the species' means", &sums));
    for (size_t first = 0; first < count; first += work.chunk.sites) {
        gfold_sdm_select(&work, first, count);
        GFOLD_TRY(GFOLD_SDM_LAUNCH(&work, "sdm_summarise", VECTORS, stride, GFOLD_SDM_SURVEY(&work),
                                   GFOLD_BUFFER(data->covariates), GFOLD_UINT(data->columns),
                                   GFOLD_FLOAT(usual_offset), GFOLD_BUFFER(sums)));
    }
    status = gfold_buffer_read(model->queue, &sums, 0, sums.bytes, summaries);
done:
    gfold_buffer_release(&sums);
    gfold_sdm_workspace_release(&work);
    return status;
}

// Intercepts start at each species' prevalence or mean, with half an observation added to keep them finite.
static void start_species(const gfold_sdm_model *model, const float *summaries, double usual_offset,
                          float *parameters) {
    const gfold_sdm_layout *layout = &model->layout;
    for (size_t at = layout->trained; at < layout->total; at++) {
        parameters[at] = 1;
    }
    for (size_t j = 0; j < layout->species; j++) {
        const double count = summaries[j], mean = summaries[layout->stride + j];
        const double total = count * mean;
        double intercept = mean;
        if (model->options.family == GFOLD_SDM_BINOMIAL) {
            intercept =
                log((total + 0.5) / (fmax(count - total, 0) + 0.5)) / gfold_sdm_link_scale(&model->options);
        } else if (model->options.family != GFOLD_SDM_GAUSSIAN) {
            intercept = log((total + 0.5) / (count + 0.5));
        } else {
            const double centre = model->options.intercept ? 0 : mean - usual_offset;
            const double spread = sqrt(summaries[2 * layout->stride + j] / fmax(count, 1) + centre * centre);
            parameters[layout->units_at + j] = spread > 1e-12 ? (float)spread : 1;
        }
        parameters[layout->output_at + j] = model->options.intercept ? (float)(intercept - usual_offset) : 0;
    }
}

// Uniform within +-limit, times each column's unit if there are any.
static void randomise(gfold_random *random, float *values, size_t rows, size_t columns, size_t stride,
                      double limit, const float *units) {
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            const double unit = units != NULL ? units[column] : 1;
            values[row * stride + column] = (float)(unit * limit * (2 * gfold_random_uniform(random) - 1));
        }
    }
}

// Hidden layers keep the variance of their inputs. The output layer starts at 0, so that a fit starts as the
// null.
static void start_weights(const gfold_sdm_model *model, float *parameters) {
    const gfold_sdm_layout *layout = &model->layout;
    gfold_random random = {
        .key = gfold_random_key(model->options.seed, "sdm start", model->setting, model->fold)};
    randomise(&random, parameters + layout->loadings_at, layout->factors, layout->species, layout->stride,
              sqrt(1.5 / (double)(layout->species + layout->factors)), parameters + layout->units_at);
    for (int term = 0; term < GFOLD_SDM_TERMS; term++) {
        const gfold_sdm_network *network = &layout->networks[term];
        for (size_t level = 0; level < network->depth; level++) {
            const size_t stride = gfold_sdm_layer_stride(network, level), inputs = network->widths[level];
            randomise(&random, parameters + network->layers_at[level] + stride, inputs,
                      network->widths[level + 1], stride, sqrt(3 / (double)inputs), NULL);
        }
    }
}

gfold_status gfold_sdm_model_start(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                   size_t count, const bool without[GFOLD_SDM_TERMS]) {
    gfold_status status = GFOLD_OK;
    const double usual_offset = column_mean(data, sites, count, data->columns - 1);
    float *summaries = NULL, *parameters = NULL;
    set_scaling(model, data, sites, count, without);
    GFOLD_TRY(GFOLD_NEW(summaries, 3 * model->layout.stride));
    GFOLD_TRY(GFOLD_NEW(parameters, model->layout.total));
    GFOLD_TRY(summarise_responses(model, data, sites, count, usual_offset, summaries));
    start_species(model, summaries, usual_offset, parameters);
    start_weights(model, parameters);
    status = gfold_buffer_write(model->queue, &model->parameters, 0, model->parameters.bytes, parameters);
done:
    free(summaries);
    free(parameters);
    return status;
}
