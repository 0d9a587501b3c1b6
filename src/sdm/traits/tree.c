// With H what the species beneath a node say of its value, and l V the covariance of the step that leads to
// it, they say K = (I + l H V)^-1 H of the value before that step. All else follows from I - l K V, which is
// what the step lets through.
#include "sdm/traits/tree.h"
#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/explain/explain.h"
#include <math.h>

enum {
    SCRATCH_MATRICES = 3
};

static gfold_status link_nodes(gfold_sdm_tree *tree) {
    GFOLD_CHECK(GFOLD_NEW(tree->last_child, 2 * (tree->nodes + 1)));
    tree->earlier_child = tree->last_child + tree->nodes + 1;
    for (size_t node = tree->nodes; node-- > 0;) {
        tree->scales[node] = tree->scales[tree->parents[node]] + tree->lengths[node];
        tree->earlier_child[node] = tree->last_child[tree->parents[node]];
        tree->last_child[tree->parents[node]] = (uint32_t)node + 1;
    }
    for (size_t node = 0; node < tree->nodes; node++) {
        if (node < tree->species && !(tree->scales[node] > 0 && isfinite(tree->scales[node]))) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "species %zu lies at the root of the tree, or infinitely far from it; correct its branches",
                node + 1);
        }
        tree->scales[node] = node < tree->species ? 1 / sqrt(tree->scales[node]) : 1;
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_tree_create(gfold_sdm_tree *tree, const gfold_sdm_survey *survey, size_t order) {
    const size_t nodes = survey->tree_nodes > 0 ? survey->tree_nodes - 1 : survey->species,
                 square = order * order;
    *tree = (gfold_sdm_tree){.species = survey->species,
                             .nodes = nodes,
                             .order = order,
                             .parents = survey->tree_nodes > 0 ? survey->tree_parents : NULL,
                             .lengths = survey->tree_lengths};
    // The root has a place too, where what reaches it is left unread.
    GFOLD_CHECK(GFOLD_NEW(tree->matrices, gfold_product(nodes + 1, square)));
    GFOLD_CHECK(GFOLD_NEW(tree->slopes, 3 * (nodes + 1) * order));
    tree->scores = tree->slopes + (nodes + 1) * order;
    tree->means = tree->scores + (nodes + 1) * order;
    GFOLD_CHECK(GFOLD_NEW(tree->squares, (2 * GFOLD_SDM_STEP_KINDS + SCRATCH_MATRICES) * square));
    tree->information = tree->squares + GFOLD_SDM_STEP_KINDS * square;
    tree->scratch = tree->information + GFOLD_SDM_STEP_KINDS * square;
    GFOLD_CHECK(GFOLD_NEW(tree->scales, nodes + 1));
    return tree->parents != NULL ? link_nodes(tree) : GFOLD_OK;
}

void gfold_sdm_tree_release(gfold_sdm_tree *tree) {
    free(tree->matrices);
    free(tree->slopes);
    free(tree->squares);
    free(tree->scales);
    free(tree->last_child);
    *tree = (gfold_sdm_tree){0};
}

static size_t parent_of(const gfold_sdm_tree *tree, size_t node) {
    return tree->parents != NULL ? tree->parents[node] : tree->nodes;
}

// Before the signal weighs it.
static double step_length(const gfold_sdm_tree *tree, size_t node, int kind) {
    if (kind == GFOLD_SDM_OWN) {
        return node < tree->species;
    }
    return tree->parents != NULL ? tree->lengths[node] * tree->scales[node] * tree->scales[node] : 0;
}

static double whole_length(const gfold_sdm_tree *tree, size_t node) {
    return tree->signal * step_length(tree, node, GFOLD_SDM_INHERITED) +
           (1 - tree->signal) * step_length(tree, node, GFOLD_SDM_OWN);
}

static double *matrix_of(const gfold_sdm_tree *tree, size_t node) {
    return tree->matrices + node * tree->order * tree->order;
}

static void add_multiple(size_t count, double multiple, const double *restrict values,
                         double *restrict sums) {
    for (size_t index = 0; index < count; index++) {
        sums[index] += multiple * values[index];
    }
}

// sums += multiple matrix values, where those two have so many columns.
static void add_product(size_t order, size_t columns, double multiple, const double *matrix,
                        const double *values, double *sums) {
    for (size_t row = 0; row < order; row++) {
        for (size_t inner = 0; inner < order; inner++) {
            add_multiple(columns, multiple * matrix[row * order + inner], values + inner * columns,
                         sums + row * columns);
        }
    }
}

// The same for vectors.
static void add_image(size_t order, double multiple, const double *matrix, const double *vector,
                      double *sums) {
    for (size_t row = 0; row < order; row++) {
        sums[row] += multiple * gfold_dot(matrix + row * order, vector, order);
    }
}

gfold_status gfold_sdm_tree_gather(gfold_sdm_tree *tree, const double *hessians) {
    const size_t order = tree->order, square = order * order;
    double *inverse = tree->scratch, *product = inverse + square;
    memcpy(tree->matrices, hessians, tree->species * square * sizeof *hessians);
    memset(matrix_of(tree, tree->species), 0, (tree->nodes + 1 - tree->species) * square * sizeof *hessians);
    memcpy(inverse, tree->covariance, square * sizeof *inverse);
    GFOLD_CHECK(gfold_symmetric_invert(order, inverse, &tree->log_determinant));
    tree->log_determinant *= (double)tree->nodes;
    for (size_t node = 0; node < tree->nodes; node++) {
        double *matrix = matrix_of(tree, node), log_determinant = 0;
        memcpy(inverse, tree->precision, square * sizeof *inverse);
        add_multiple(square, whole_length(tree, node), matrix, inverse);
        GFOLD_CHECK(gfold_symmetric_invert(order, inverse, &log_determinant));
        tree->log_determinant += log_determinant;
        gfold_square_multiply(order, inverse, matrix, product);
        gfold_square_multiply(order, tree->precision, product, matrix);
        add_multiple(square, tree->scales[node] * tree->scales[node], matrix,
                     matrix_of(tree, parent_of(tree, node)));
    }
    return GFOLD_OK;
}

// What the species beneath a node say of its value and G together: order x width.
typedef struct coupling {
    const double *traits;
    size_t rows, width;
    double **of_nodes; // until their parents have taken them
    double *stepped, *passed, *information;
} coupling;

static void couple_species(const gfold_sdm_tree *tree, const coupling *run, size_t j, double *of_parent) {
    const size_t order = tree->order;
    const double *traits = run->traits + j * run->rows, *matrix = matrix_of(tree, j);
    for (size_t row = 0; row < order; row++) {
        for (size_t k = 0; k < run->rows; k++) {
            if (of_parent != NULL) {
                add_multiple(order, tree->scales[j] * traits[k], matrix + row * order,
                             of_parent + row * run->width + k * order);
            }
            for (size_t other = 0; other < run->rows; other++) {
                add_multiple(order, traits[k] * traits[other], matrix + row * order,
                             run->information + (k * order + row) * run->width + other * order);
            }
        }
    }
}

// The step takes over some of what G would have to explain.
static void couple_branch(const gfold_sdm_tree *tree, const coupling *run, size_t node, double *of_parent) {
    const size_t order = tree->order, width = run->width;
    const double *own = run->of_nodes[node];
    memset(run->stepped, 0, order * width * sizeof *own);
    add_product(order, width, whole_length(tree, node), tree->covariance, own, run->stepped);
    memcpy(run->passed, own, order * width * sizeof *own);
    add_product(order, width, -1, matrix_of(tree, node), run->stepped, run->passed);
    add_multiple(order * width, 1, run->passed, of_parent);
    for (size_t column = 0; column < width; column++) {
        for (size_t row = 0; row < order; row++) {
            add_multiple(width, -run->stepped[row * width + column], run->passed + row * width,
                         run->information + column * width);
        }
    }
}

gfold_status gfold_sdm_tree_inform_effects(gfold_sdm_tree *tree, const double *traits, size_t rows,
                                           double *information) {
    gfold_status status = GFOLD_OK;
    coupling run = {.traits = traits, .rows = rows, .width = rows * tree->order};
    const size_t size = tree->order * run.width;
    run.information = information;
    for (size_t j = 0; tree->parents == NULL && j < tree->species; j++) {
        couple_species(tree, &run, j, NULL);
    }
    GFOLD_CHECK(GFOLD_NEW(run.of_nodes, tree->nodes + 1));
    GFOLD_TRY(GFOLD_NEW(run.stepped, 2 * size));
    run.passed = run.stepped + size;
    for (size_t node = tree->species; tree->parents != NULL && node <= tree->nodes; node++) {
        GFOLD_TRY(GFOLD_NEW(run.of_nodes[node], size));
        for (size_t next = tree->last_child[node]; next > 0; next = tree->earlier_child[next - 1]) {
            (next <= tree->species ? couple_species : couple_branch)(tree, &run, next - 1,
                                                                     run.of_nodes[node]);
            free(run.of_nodes[next - 1]);
            run.of_nodes[next - 1] = NULL;
        }
    }
done:
    for (size_t node = 0; node <= tree->nodes; node++) {
        free(run.of_nodes[node]);
    }
    free(run.of_nodes);
    free(run.stepped);
    return status;
}

void gfold_sdm_tree_solve(gfold_sdm_tree *tree) {
    const size_t order = tree->order;
    memset(tree->slopes + tree->species * order, 0,
           (tree->nodes + 1 - tree->species) * order * sizeof(double));
    memset(tree->means, 0, (tree->nodes + 1) * order * sizeof(double));
    for (size_t node = 0; node < tree->nodes; node++) {
        double *score =
            memcpy(tree->scores + node * order, tree->slopes + node * order, order * sizeof(double));
        memset(tree->scratch, 0, order * sizeof(double));
        add_image(order, whole_length(tree, node), tree->covariance, score, tree->scratch);
        add_image(order, -1, matrix_of(tree, node), tree->scratch, score);
        add_multiple(order, tree->scales[node], score, tree->slopes + parent_of(tree, node) * order);
    }
    for (size_t node = tree->nodes; node-- > 0;) {
        double *mean = tree->means + node * order, *score = tree->scores + node * order;
        add_multiple(order, tree->scales[node], tree->means + parent_of(tree, node) * order, mean);
        add_image(order, -1, matrix_of(tree, node), mean, score);
        add_image(order, whole_length(tree, node), tree->covariance, score, mean);
    }
}

void gfold_sdm_tree_add_squares(const gfold_sdm_tree *tree, double multiple, double *sums) {
    const size_t order = tree->order;
    for (int kind = 0; kind < GFOLD_SDM_STEP_KINDS; kind++, sums += order * order) {
        for (size_t node = 0; node < tree->nodes; node++) {
            const double weight = multiple * step_length(tree, node, kind),
                         *score = tree->scores + node * order;
            for (size_t row = 0; weight != 0 && row < order; row++) {
                add_multiple(order, weight * score[row], score, sums + row * order);
            }
        }
    }
}

// With S the covariance of what a node inherits, its step has the information W = K - K S K, and its own
// covariance is (I - l V K) (S (I - l K V) + l V).
void gfold_sdm_tree_spread(gfold_sdm_tree *tree) {
    const size_t order = tree->order, square = order * order;
    double *first = tree->scratch, *second = first + square, *through = second + square;

    memset(matrix_of(tree, tree->nodes), 0, square * sizeof(double));
    for (size_t node = tree->nodes; node-- > 0;) {
        double *matrix = matrix_of(tree, node);
        const double *inherited = matrix_of(tree, parent_of(tree, node));
        const double length = whole_length(tree, node), scale = tree->scales[node] * tree->scales[node];
        gfold_square_multiply(order, inherited, matrix, first);
        memcpy(second, matrix, square * sizeof *second);
        add_product(order, order, -scale, matrix, first, second);
        for (int kind = 0; kind < GFOLD_SDM_STEP_KINDS; kind++) {
            add_multiple(square, step_length(tree, node, kind), second,
                         tree->information + (size_t)kind * square);
        }
        memset(second, 0, 2 * square * sizeof *second);
        add_multiple(square, scale, inherited, second);
        add_multiple(square, length, tree->covariance, second);
        add_product(order, order, -scale * length, first, tree->covariance, second);
        gfold_symmetric_add_identity(order, 1, through);
        add_product(order, order, -length, tree->covariance, matrix, through);
        gfold_square_multiply(order, through, second, matrix);
    }
}
