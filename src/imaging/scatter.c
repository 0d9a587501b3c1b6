#include "core/memory.h"
#include "imaging/samples.h"

#include <gridfold/checks.h>

enum {
    MOST_CELLS = 1 << 18,
    SLOTS = 2 * MOST_CELLS
};

// Sums over one cell of x, the real or imaginary part less the cell's first, which keeps them from
// cancelling.
typedef struct part_sums {
    double first, wx, wxx, root_wx;
} part_sums;

typedef struct cell_sums {
    uint64_t key;
    double count, w, root_w;
    part_sums parts[2];
} cell_sums;

struct gfold_scatter_meter {
    gfold_image_grid grid;
    uint32_t count;
    uint32_t slots[SLOTS]; // 1 + an index into `cells`
    cell_sums cells[MOST_CELLS];
};

gfold_status gfold_scatter_meter_create(gfold_image_grid grid, gfold_scatter_meter **meter) {
    GFOLD_REQUIRE(meter != NULL);
    GFOLD_CHECK(gfold_image_grid_check(grid));
    GFOLD_CHECK(GFOLD_NEW(*meter, 1));
    (*meter)->grid = grid;
    return GFOLD_OK;
}

void gfold_scatter_meter_destroy(gfold_scatter_meter *meter) {
    free(meter);
}

// NULL for a new cell once the table is full.
static cell_sums *find_cell(gfold_scatter_meter *meter, uint64_t key) {
    size_t slot = gfold_hash_word(0, key) % SLOTS;
    while (meter->slots[slot] != 0 && meter->cells[meter->slots[slot] - 1].key != key) {
        slot = (slot + 1) % SLOTS;
    }
    if (meter->slots[slot] == 0) {
        if (meter->count == MOST_CELLS) {
            return NULL;
        }
        meter->cells[meter->count].key = key;
        meter->slots[slot] = ++meter->count;
    }
    return &meter->cells[meter->slots[slot] - 1];
}

static void add_sample(cell_sums *cell, double weight, const double values[2]) {
    const double root = sqrt(weight);
    for (int i = 0; i < 2; i++) {
        part_sums *part = &cell->parts[i];
        if (cell->count == 0) {
            part->first = values[i];
        }
        const double x = values[i] - part->first;
        part->wx += weight * x;
        part->wxx += weight * x * x;
        part->root_wx += root * x;
    }
    cell->count++;
    cell->w += weight;
    cell->root_w += root;
}

gfold_status gfold_scatter_meter_add(gfold_scatter_meter *meter, const gfold_visibilities *block) {
    GFOLD_REQUIRE(meter != NULL && gfold_block_is_complete(block));
    const double per_cell = 1 / gfold_cell_spacing(meter->grid);
    const double npix = meter->grid.npix;
    const double centre = 0.5 * npix + 0.5;
    for (size_t i = 0; i < block->count; i++) {
        const double column = block->u[i] * per_cell + centre;
        const double row = block->v[i] * per_cell + centre;
        if (!gfold_sample_is_usable(block, i) || column < 0 || column >= npix || row < 0 || row >= npix) {
            continue;
        }
        const uint64_t key =
            (uint64_t)gfold_sample_channel(block, i) << 32U | (uint32_t)row << 16U | (uint32_t)column;
        cell_sums *cell = find_cell(meter, key);
        if (cell != NULL) {
            add_sample(cell, block->weight[i], (const double[]){block->re[i], block->im[i]});
        }
    }
    return GFOLD_OK;
}

// Σ w (x - mean)²
static double chi_squared(const cell_sums *cell, int part) {
    const part_sums *sums = &cell->parts[part];
    return fmax(sums->wxx - sums->wx * sums->wx / cell->w, 0);
}

// The standard deviation of √w (x - mean), over the number of samples.
static double deviation(const cell_sums *cell, int part) {
    const part_sums *sums = &cell->parts[part];
    const double average = (sums->root_wx - cell->root_w * sums->wx / cell->w) / cell->count;
    return sqrt(fmax(chi_squared(cell, part) / cell->count - average * average, 0));
}

static double real_deviation(const cell_sums *cell) {
    return deviation(cell, 0);
}

static double imaginary_deviation(const cell_sums *cell) {
    return deviation(cell, 1);
}

// With right weights this has a median of 1 in a cell of any size. The median of χ² is Wilson and Hilferty's.
static double calibrated_deviation(const cell_sums *cell) {
    const double freedom = 2 * (cell->count - 1);
    return sqrt((chi_squared(cell, 0) + chi_squared(cell, 1)) / (freedom * pow(1 - 2 / (9 * freedom), 3)));
}

static int ascending(const void *first, const void *second) {
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

static double median(const gfold_scatter_meter *meter, double (*measure)(const cell_sums *), double *values) {
    size_t count = 0;
    for (size_t i = 0; i < meter->count; i++) {
        values[count] = meter->cells[i].count > 1 ? measure(&meter->cells[i]) : 0;
        count += values[count] > 0;
    }
    qsort(values, count, sizeof *values, ascending);
    return count == 0 ? NAN : (values[(count - 1) / 2] + values[count / 2]) / 2;
}

gfold_status gfold_scatter_meter_read(const gfold_scatter_meter *meter, gfold_scatter *scatter, size_t size) {
    GFOLD_REQUIRE(meter != NULL && scatter != NULL);
    double *values = NULL;
    GFOLD_CHECK(GFOLD_NEW(values, meter->count));
    gfold_scatter result = {.re = median(meter, real_deviation, values)};
    result.im = median(meter, imaginary_deviation, values);
    result.sigma_scale = median(meter, calibrated_deviation, values);
    for (size_t i = 0; i < meter->count; i++) {
        result.cells += meter->cells[i].count > 1;
    }
    free(values);
    gfold_export_struct(scatter, size, &result, sizeof result);
    return GFOLD_OK;
}
