#include "folds/problem.h"

int gfold_problem_fold_count(const gfold_problem *problem) {
    return problem->fold_count;
}

const char *gfold_problem_metric(const gfold_problem *problem, int index) {
    return index >= 0 && index < GFOLD_MAX_METRICS ? problem->metrics[index] : NULL;
}

void gfold_problem_destroy(gfold_problem *problem) {
    if (problem != NULL) {
        problem->destroy(problem);
    }
}
