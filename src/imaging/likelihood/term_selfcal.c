// The exact data term, with station gains solved inside every evaluation. They are then at their optimum, so
// the image's gradient needs no term for them. Each solution starts from the one before.
#include "core/memory.h"
#include "imaging/likelihood/likelihood.h"
#include <math.h>

#define SOURCE "imaging/gains.cl"

enum {
    RESIDUAL_FLOATS = 16, // the work of one visibility
    SWEEPS = 10           // that a solution typically takes
};

typedef struct calibration {
    gfold_exact exact;
    gfold_buffer link_sums, gains, groups;
    int fold;
    bool has_gains; // for that fold
} calibration;

// The gains are solved between the transform and its adjoint.
static gfold_exact_size holding_all(gfold_exact_size size) {
    size.holds_all = true;
    return size;
}

// At worst each visibility is a link and two gains to itself.
static size_t bytes(const gfold_context *context, const gfold_cells *cells, int first_channel, int channels) {
    const gfold_exact_size size = holding_all(gfold_exact_size_of(cells, first_channel, channels));
    return gfold_exact_bytes(context, size) +
           size.visibilities * (sizeof(gfold_link_sums) + 2 * (sizeof(cl_float2) + sizeof(cl_uint)));
}

static gfold_status create(gfold_likelihood *likelihood) {
    const gfold_image_data *data = likelihood->data;
    const size_t gains = data->links.gain_count;
    const char *what = "the stations' gains";
    calibration *state = NULL;
    GFOLD_CHECK(GFOLD_NEW(state, 1));
    likelihood->state = state;
    GFOLD_CHECK(gfold_exact_create(likelihood->queue, holding_all(data->exact.size), &state->exact));
    GFOLD_CHECK(gfold_buffer_create(likelihood->queue, data->links.link_count * sizeof(gfold_link_sums), what,
                                    &state->link_sums));
    GFOLD_CHECK(gfold_buffer_create(likelihood->queue, gains * sizeof(cl_float2), what, &state->gains));
    return gfold_buffer_create(likelihood->queue, gains * sizeof(cl_uint), what, &state->groups);
}

static void destroy(void *given) {
    calibration *state = given;
    gfold_buffer_release(&state->link_sums);
    gfold_buffer_release(&state->gains);
    gfold_buffer_release(&state->groups);
    gfold_exact_release(&state->exact);
    free(state);
}

static gfold_status gather(const gfold_likelihood *likelihood, const calibration *state) {
    const gfold_exact_data *data = &likelihood->data->exact;
    const gfold_links *links = &likelihood->data->links;
    const size_t floats = RESIDUAL_FLOATS * data->size.visibilities / links->link_count;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(likelihood->queue, SOURCE, "", "gains_gather", &kernel));
    return GFOLD_LAUNCH(kernel, gfold_sweep(likelihood->queue, kernel, links->link_count, floats),
                        GFOLD_BUFFER(state->exact.values), GFOLD_BUFFER(data->measurements),
                        GFOLD_BUFFER(links->link_starts), GFOLD_BUFFER(links->members),
                        GFOLD_UINT(links->link_count), GFOLD_INT(likelihood->fold),
                        GFOLD_FLOAT(likelihood->error_floor), GFOLD_BUFFER(state->link_sums));
}

#define INTERVAL_ARGUMENTS                                                                                   \
    GFOLD_BUFFER(links->interval_starts), GFOLD_BUFFER(links->gain_starts), GFOLD_BUFFER(links->ends),       \
        GFOLD_BUFFER(links->links), GFOLD_BUFFER(state->link_sums), GFOLD_UINT(links->interval_count),       \
        GFOLD_BUFFER(state->gains)

static gfold_status solve(const gfold_likelihood *likelihood, calibration *state, gfold_sums *sums,
                          int slot) {
    gfold_queue *queue = likelihood->queue;
    const gfold_links *links = &likelihood->data->links;
    const size_t floats = 2 * links->link_count * SWEEPS * RESIDUAL_FLOATS / links->interval_count;
    const gfold_buffer stiffnesses = likelihood->solves_amplitudes ? links->stiffnesses : (gfold_buffer){0};
    gfold_kernel *kernel = NULL;
    if (!state->has_gains || state->fold != likelihood->fold) {
        GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "gains_start", &kernel));
        GFOLD_CHECK(GFOLD_LAUNCH(kernel, gfold_sweep(queue, kernel, links->interval_count, floats),
                                 INTERVAL_ARGUMENTS, GFOLD_BUFFER(state->groups)));
        state->fold = likelihood->fold;
        state->has_gains = true;
    }
    GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "gains_solve", &kernel));
    return GFOLD_LAUNCH(kernel, gfold_sums_sweep(sums, queue, kernel, links->interval_count, floats),
                        INTERVAL_ARGUMENTS, GFOLD_BUFFER(stiffnesses), GFOLD_BUFFER(sums->partials),
                        GFOLD_INT(slot + GFOLD_SLOT_PRIOR));
}

static gfold_status enqueue(const gfold_likelihood *likelihood, const gfold_buffer *seen,
                            const gfold_buffer *gradient, gfold_sums *sums, int slot) {
    calibration *state = likelihood->state;
    const gfold_exact_data *data = &likelihood->data->exact;
    const gfold_links *links = &likelihood->data->links;
    const size_t count = data->size.visibilities;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_exact_predict(&state->exact, data, seen));
    GFOLD_CHECK(gather(likelihood, state));
    GFOLD_CHECK(solve(likelihood, state, sums, slot));
    GFOLD_CHECK(gfold_kernel_get(likelihood->queue, SOURCE, "", "gains_residual", &kernel));
    GFOLD_CHECK(GFOLD_LAUNCH(
        kernel, gfold_sums_sweep(sums, likelihood->queue, kernel, count, RESIDUAL_FLOATS),
        GFOLD_BUFFER(state->exact.values), GFOLD_BUFFER(data->measurements), GFOLD_BUFFER(links->link_of),
        GFOLD_BUFFER(links->links), GFOLD_BUFFER(state->gains), GFOLD_BUFFER(state->groups),
        GFOLD_UINT(count), GFOLD_INT(likelihood->fold), GFOLD_FLOAT(likelihood->error_floor),
        GFOLD_FLOAT(likelihood->scale), GFOLD_BUFFER(sums->partials), GFOLD_INT(slot + GFOLD_SLOT_TRAIN)));
    return gfold_exact_spread(&state->exact, data, gradient);
}

static void forget(void *state) {
    ((calibration *)state)->has_gains = false;
}

// Turns the phases of each interval, whose sum is arbitrary, so that its heaviest station's is 0.
static void refer_phases(const double *station_weights, gfold_gain *gains, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        gfold_gain reference = gains[first];
        for (; end < count && gains[end].interval == reference.interval; end++) {
            reference = station_weights[gains[end].station] > station_weights[reference.station] ? gains[end]
                                                                                                 : reference;
        }
        const double size = hypot(reference.re, reference.im);
        for (gfold_gain *gain = gains + first; gain < gains + end; gain++) {
            const double re = (gain->re * reference.re + gain->im * reference.im) / size;
            gain->im = gain->station == reference.station
                           ? 0
                           : (gain->im * reference.re - gain->re * reference.im) / size;
            gain->re = re;
        }
    }
}

static gfold_status get_gains(const gfold_likelihood *likelihood, gfold_gain *gains) {
    const calibration *state = likelihood->state;
    const gfold_cells *cells = likelihood->data->cells;
    const gfold_links *links = &likelihood->data->links;
    if (!state->has_gains) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "there are no gains yet; fit or evaluate the model first");
    }
    gfold_status status = GFOLD_OK;
    float *parts = NULL;
    double *station_weights = NULL;
    GFOLD_TRY(GFOLD_NEW(parts, 2 * links->gain_count));
    GFOLD_TRY(GFOLD_NEW(station_weights, GFOLD_MAX_STATIONS));
    GFOLD_TRY(gfold_buffer_read(likelihood->queue, &state->gains, 0, state->gains.bytes, parts));
    for (size_t i = 0; i < links->gain_count; i++) {
        gains[i] =
            (gfold_gain){links->gains[i].interval, links->gains[i].station, parts[2 * i], parts[2 * i + 1]};
    }
    for (size_t end = 0; end < 2 * cells->info.visibilities; end++) {
        station_weights[cells->origins[end / 2].stations[end % 2]] +=
            gfold_cells_kept(cells, end / 2)->weight;
    }
    refer_phases(station_weights, gains, links->gain_count);
done:
    free(parts);
    free(station_weights);
    return status;
}

#define GAIN_TERM                                                                                            \
    .fits_visibilities = true, .reports_overall = true, .bytes = bytes, .create = create,                    \
    .destroy = destroy, .enqueue = enqueue, .forget = forget, .get_gains = get_gains

// Each has the N of the likelihood that it stands in for, so that strengths keep their meaning.
const gfold_data_term gfold_auto_gain_term = {GAIN_TERM};
const gfold_data_term gfold_exact_gain_term = {GAIN_TERM, .counts_visibilities = true};
