// What a program can ask about a response family, so that it need not know the families one by one.
#ifndef GRIDFOLD_SDM_FAMILY_H
#define GRIDFOLD_SDM_FAMILY_H

#include <gridfold/sdm_options.h>

GFOLD_BEGIN_DECLS

// The library owns these, and a later release may add fields at the end.
typedef struct gfold_sdm_family_info {
    size_t size;
    gfold_sdm_family family;
    const char *name;   // as the option spells it
    const char *title;  // as a sentence does
    double least, most; // a response lies between these, inclusive; where the least is 0, a 0 is an absence
    bool discrete;  // responses are whole numbers; otherwise the likelihood is a density, which depends on
                    // their units
    bool presences; // responses say only whether a species is there, so AUC, Tjur's R2 and TSS apply
    bool has_links; // the option "link" applies
    const char *dispersion; // what a species' dispersion is called, such as "size"; NULL if it has none
    const char
        *refusal;     // what to say after a table's value that does not suit, with the remedy; NULL if all do
    bool has_trials;  // a response is at most its site's number of trials
    bool has_classes; // its shapes are the thresholds between them
    const char *shapes; // what gfold_sdm_model_shapes gives, such as "thresholds"; NULL if it has none
    const struct gfold_sdm_family_info *amounts; // of a hurdle: the family of its second part; else NULL
} gfold_sdm_family_info;

// NULL if there is no such family. They are numbered from 0 without gaps.
GFOLD_API const gfold_sdm_family_info *gfold_sdm_family_describe(gfold_sdm_family family);

GFOLD_END_DECLS
#endif
