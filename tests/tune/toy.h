// A problem that launches nothing. Its scores show which fits came before, and it fails on request.
#ifndef GFOLD_TESTS_TOY_H
#define GFOLD_TESTS_TOY_H

#include "folds/problem.h"
#include <gridfold/search.h>
#include <stdatomic.h>

enum {
    TOY_TASK_BYTES = 1024,
    TOY_LEAST_BYTES = 256
};

typedef struct toy_options {
    size_t size;
    double strength, rate; // the best strength is 0.01; a rate above 1 diverges
    int width;
    char layers[16];
    int fixed;
} toy_options;

typedef struct toy {
    gfold_problem problem;
    toy_options options;
    atomic_int fits, running, most_running;
    atomic_size_t task_memory;
    int failing_from; // this fit and all later ones fail; 0 for never
    gfold_status failure;
    int crowd;             // its first fits wait until there are this many, and then all find no memory
    double bad_score;      // if not 0, the score of the best strength in fold 0
    struct toy *waits_for; // its fits do not end before that toy has made `waits_until`
    int waits_until;
} toy;

// On a context of its own. Destroy it through its problem.
toy *toy_create(int fold_count, uint64_t memory_limit);

gfold_search *toy_search(const toy *model, const char *strengths, const char *rates,
                         const gfold_search_options *options);

// Both have the same states and the same bits in every score.
void assert_same_results(const gfold_search *first, const gfold_search *second);

#endif
