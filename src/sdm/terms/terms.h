// The terms of the linear predictor, as one list that the layout, the plan, the start, the passes and the
// saved arrays loop over.
//
//     eta = latent factors + output layer (intercept, environment's features, space's features, offset) +
//     groups
#ifndef GFOLD_SDM_TERMS_TERMS_H
#define GFOLD_SDM_TERMS_TERMS_H

#include "sdm/model/arrays.h"
#include "sdm/model/workspace.h"

typedef struct gfold_sdm_term_descriptor gfold_sdm_term_descriptor;

// Any of the functions may be NULL.
struct gfold_sdm_term_descriptor {
    const char *name; // of a network: its arrays begin with it
    int network;      // of a network: its place in the layout

    // Takes its rows of the output layer, by adding to layout->features.
    gfold_status (*add_features)(const gfold_sdm_term_descriptor *term, const gfold_sdm_options *options,
                                 gfold_sdm_layout *layout);
    // Once all have: takes room for parameters, activations and inputs of its own, by adding to
    // layout->dispersions_at, layout->activation_rows and layout->inputs.
    void (*lay_out)(const gfold_sdm_term_descriptor *term, gfold_sdm_layout *layout);
    // The most that one of its matrix products borrows, for a chunk of so many sites.
    size_t (*scratch_bytes)(const gfold_sdm_term_descriptor *term, const gfold_context *context,
                            const gfold_sdm_layout *layout, size_t sites);
    // Fills those inputs.
    void (*fill_inputs)(const gfold_sdm_term_descriptor *term, const gfold_sdm_model *model,
                        gfold_sdm_input *inputs);
    // Draws its first parameters, which are otherwise 0. The terms share one stream.
    void (*start)(const gfold_sdm_term_descriptor *term, const gfold_sdm_layout *layout, gfold_random *random,
                  float *parameters);
    // The penalties and the weak prior that act on each of its parameters by itself.
    void (*set_strengths)(const gfold_sdm_term_descriptor *term, const gfold_sdm_model *model,
                          gfold_sdm_strength *strengths);
    // Enqueues its part of mu for the chunk. The output layer writes GFOLD_SDM_MEANS, so the terms before it
    // give it features, and any after it add to that buffer.
    gfold_status (*forward)(const gfold_sdm_term_descriptor *term, gfold_sdm_workspace *work);
    // Adds to GFOLD_SDM_GRADIENT, given the gradient in mu in GFOLD_SDM_MEANS.
    gfold_status (*backward)(const gfold_sdm_term_descriptor *term, gfold_sdm_workspace *work);
    // Names what a saved model holds of it, beyond the arrays that every model has.
    void (*list_arrays)(const gfold_sdm_term_descriptor *term, gfold_sdm_model *model,
                        gfold_sdm_array_list *list);
};

extern const gfold_sdm_term_descriptor gfold_sdm_factor_term, gfold_sdm_env_term, gfold_sdm_space_term,
    gfold_sdm_output_term, gfold_sdm_group_term;

// It ends with NULL.
extern const gfold_sdm_term_descriptor *const gfold_sdm_terms[];

// Runs a statement for each term that has the function.
#define GFOLD_SDM_FOR_TERMS(term, function)                                                                  \
    for (const gfold_sdm_term_descriptor *const *next_term = gfold_sdm_terms, *(term);                       \
         ((term) = *next_term) != NULL; next_term++)                                                         \
        if ((term)->function != NULL)

// For `start`: uniform within +-limit, times each column's unit if there are any.
void gfold_sdm_randomise(gfold_random *random, float *values, size_t rows, size_t columns, size_t stride,
                         double limit, const float *units);

#endif
