// The device memory in which a model works on a dataset, a chunk of sites at a time. Its size follows from
// the shapes alone, so neither the fold nor a memory limit changes a result.
#ifndef GFOLD_SDM_MODEL_WORKSPACE_H
#define GFOLD_SDM_MODEL_WORKSPACE_H

#include "compute/gemm.h"
#include "sdm/model/model.h"

typedef enum gfold_sdm_purpose {
    GFOLD_SDM_TO_PREDICT = 0,
    GFOLD_SDM_TO_SCORE = 1,
    GFOLD_SDM_TO_INFER = 2, // to score, with posterior means for each species
    GFOLD_SDM_TO_TRAIN = 3,
    GFOLD_SDM_TO_REFINE = 4, // Newton steps on the joint model
    GFOLD_SDM_TO_FIT_MARGINALS = 5
} gfold_sdm_purpose;

// The kernels that use a buffer give its layout.
typedef enum gfold_sdm_buffer {
    GFOLD_SDM_ORDER, // the listed sites
    GFOLD_SDM_SUMMARIES,
    GFOLD_SDM_SPECIES_SUMS,
    GFOLD_SDM_INPUTS,
    GFOLD_SDM_WHITENING,
    GFOLD_SDM_ACTIVATIONS,
    GFOLD_SDM_PRODUCTS,
    GFOLD_SDM_ACTIVATION_SLOPES,
    GFOLD_SDM_ACTIVATION_GRADIENTS,
    GFOLD_SDM_MEANS,   // mu, and then the loss's gradient in it
    GFOLD_SDM_UNKNOWN, // the posterior variance of mu
    GFOLD_SDM_CELLS,   // two more arrays of sites x species, for either sampler
    GFOLD_SDM_OTHER_CELLS,
    GFOLD_SDM_WEIGHTS,
    GFOLD_SDM_NOISE, // the prior sampler's
    GFOLD_SDM_LATENT,
    GFOLD_SDM_GROWTH,
    GFOLD_SDM_KEPT,
    GFOLD_SDM_LATENT_SLOPES,
    GFOLD_SDM_DISPERSION_SLOPES,
    GFOLD_SDM_ALGEBRA, // the posterior sampler's
    GFOLD_SDM_DRAWS,
    GFOLD_SDM_PARTIAL,
    GFOLD_SDM_MOMENTS,
    GFOLD_SDM_GRADIENT, // training's
    GFOLD_SDM_STRENGTHS,
    GFOLD_SDM_GRAM, // the penalties'
    GFOLD_SDM_FACTOR_PRECISION,
    GFOLD_SDM_SIDES,
    GFOLD_SDM_PAIRS,
    GFOLD_SDM_MEAN_PRIOR_SLOPES,
    GFOLD_SDM_PENALTIES,
    GFOLD_SDM_INFORMATION, // the learned priors'
    GFOLD_SDM_LOADING_PRIOR,
    GFOLD_SDM_COEFFICIENT_PRIOR,
    GFOLD_SDM_HESSIANS, // the Newton steps'
    GFOLD_SDM_ROOTS,
    GFOLD_SDM_STEPS,
    GFOLD_SDM_STEP_MATRIX,
    GFOLD_SDM_SAVED,
    GFOLD_SDM_TOTALS,
    GFOLD_SDM_REDUCED, // a hierarchical model's
    GFOLD_SDM_POOL_PRIORS,
    GFOLD_SDM_POOL_TERMS,
    GFOLD_SDM_SHAPE_SUMS,
    GFOLD_SDM_SHAPE_STEPS,
    GFOLD_SDM_GROUP_SUMS,
    GFOLD_SDM_GROUP_ROOTS,
    GFOLD_SDM_GROUP_STEPS,
    GFOLD_SDM_GROUP_LAST_STEPS,
    GFOLD_SDM_BUFFERS
} gfold_sdm_buffer;

typedef struct gfold_sdm_plan {
    size_t chunk_sites, site_stride; // the most sites in a chunk, and that padded
    size_t posterior_samples;
    size_t factor_stride;
    size_t slices; // of GFOLD_SDM_PARTIAL
    size_t order;  // of a species' Newton step, or of its posterior covariance
    size_t bytes[GFOLD_SDM_BUFFERS];
    size_t total_bytes; // with what matrix products borrow
} gfold_sdm_plan;

// Whether a fit of this model has a use for such a workspace.
bool gfold_sdm_has_purpose(const gfold_sdm_options *options, const gfold_sdm_layout *layout,
                           gfold_sdm_purpose purpose);

// `listed` is the most sites in a list.
gfold_sdm_plan gfold_sdm_plan_for(const gfold_context *context, const gfold_sdm_options *options,
                                  const gfold_sdm_layout *layout, gfold_sdm_purpose purpose, size_t listed);

// A zeroed one may be released.
typedef struct gfold_sdm_workspace {
    gfold_sdm_model *model;
    const gfold_sdm_data *data;
    gfold_sdm_purpose purpose;
    gfold_sdm_plan plan;
    gfold_sdm_chunk chunk;
    gfold_buffer buffers[GFOLD_SDM_BUFFERS];
    size_t listed;
    size_t part;                       // 0, but on the other devices of a split
    size_t skipped_sites;              // of the lead's chunk that come before this part's
    struct gfold_sdm_helpers *helpers; // those, once a pass has needed them
} gfold_sdm_workspace;

// Lists `count` sites, at least 1; NULL lists 0, 1, 2, ...
gfold_status gfold_sdm_workspace_create(gfold_sdm_workspace *work, gfold_sdm_model *model,
                                        const gfold_sdm_data *data, gfold_sdm_purpose purpose,
                                        const uint32_t *sites, size_t count);
void gfold_sdm_workspace_release(gfold_sdm_workspace *work);
// The same for one that has no helpers.
void gfold_sdm_workspace_release_own(gfold_sdm_workspace *work);

// Makes the chunk the longest run of the list from `first` that ends by `end`, and gives its length.
size_t gfold_sdm_select(gfold_sdm_workspace *work, size_t first, size_t end);

// Reads the chunk's sites x species values, without their padding, from one plane of a buffer.
gfold_status gfold_sdm_read_cells(gfold_sdm_workspace *work, gfold_sdm_buffer buffer, size_t plane,
                                  float *values);

// Adds `slices` rows of `count` values to as many of `sums`, from `first` on, and clears them.
gfold_status gfold_sdm_add_slices(gfold_sdm_workspace *work, gfold_sdm_buffer rows, size_t slices,
                                  size_t count, gfold_sdm_buffer sums, size_t first);

// Adds the sum of the first `count` values of each row to GFOLD_SDM_TOTALS, from `first` on.
gfold_status gfold_sdm_sum_rows(gfold_sdm_workspace *work, const gfold_buffer *values, size_t rows,
                                size_t count, size_t stride, size_t first);

// Rows of species, from `first` in a buffer.
static inline gfold_matrix gfold_sdm_rows(const gfold_sdm_workspace *work, const gfold_buffer *buffer,
                                          size_t first, size_t rows) {
    return (gfold_matrix){buffer, first, rows, work->chunk.stride, work->chunk.stride, false};
}

typedef enum gfold_sdm_items {
    GFOLD_SDM_SCALARS = 0,      // light work-items
    GFOLD_SDM_VECTORS = 1,      // light ones, each with a vector of the count
    GFOLD_SDM_TASKS = 2,        // heavy ones, which a CPU hands out singly
    GFOLD_SDM_VECTOR_TASKS = 3, // heavy ones with vectors
    GFOLD_SDM_TEAMS = 4,        // see cl/sdm/team.cl; the members share out the species
    GFOLD_SDM_SAMPLE_TEAMS = 5  // they share out the samples
} gfold_sdm_items;

static inline const char *gfold_sdm_program(const gfold_sdm_workspace *work) {
    if (GFOLD_SDM_FAMILY_IS(APART, work->chunk.family)) {
        return "sdm/presence_kernels.cl";
    }
    return GFOLD_SDM_FAMILY_IS(FURTHER, work->chunk.family) ? "sdm/further_kernels.cl" : "sdm/kernels.cl";
}

gfold_status gfold_sdm_launch(gfold_sdm_workspace *work, const char *program, const char *name,
                              gfold_sdm_items items, size_t count, const gfold_argument *arguments);

#define GFOLD_SDM_LAUNCH(work, name, items, count, ...)                                                      \
    gfold_sdm_launch((work), gfold_sdm_program(work), (name), GFOLD_SDM_##items, (count),                    \
                     (const gfold_argument[]){__VA_ARGS__, {0}})
#define GFOLD_SDM_BUFFER(work, name) GFOLD_BUFFER((work)->buffers[GFOLD_SDM_##name])
// SURVEY_ARGUMENTS in cl/sdm/cell.cl.
#define GFOLD_SDM_SURVEY(work)                                                                               \
    GFOLD_STRUCT((work)->chunk), GFOLD_SDM_BUFFER(work, ORDER), GFOLD_BUFFER((work)->data->responses),       \
        GFOLD_BUFFER((work)->model->parameters)

static inline bool gfold_sdm_cpu_form(const gfold_sdm_workspace *work) {
    return gfold_context_kernels(work->data->context) == GFOLD_KERNELS_CPU;
}

#endif
