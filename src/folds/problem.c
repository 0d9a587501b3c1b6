#include "folds/problem.h"

const char *gfold_task_state_name(gfold_task_state state) {
    static const char *const NAMES[] = {"pending", "converged", "unconverged", "diverged", "dropped"};
    return (unsigned)state <= GFOLD_TASK_DROPPED ? NAMES[state] : NULL;
}

int gfold_problem_fold_count(const gfold_problem *problem) {
    return problem != NULL ? problem->fold_count : 0;
}

const char *gfold_problem_metric(const gfold_problem *problem, int index) {
    return problem != NULL && index >= 0 && index < GFOLD_MAX_METRICS ? problem->metrics[index] : NULL;
}

void gfold_problem_destroy(gfold_problem *problem) {
    if (problem != NULL) {
        problem->destroy(problem);
    }
}
