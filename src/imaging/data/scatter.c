#include "core/memory.h"
#include "core/sized.h"
#include "imaging/data/samples.h"

#include <gridfold/checks.h>

enum {
    MOST_CELLS = 1 << 18,
    MOST_PARTS = 1 << 16,
    MOST_IN_PARTS = 1 << 18, // samples
    LEVELS = 4,              // whole cells, then parts with a quarter of the side before
    CELLS_TO_JUDGE = 20
};

// The relative error of a median of calibrated deviations, times the root of their number, in cells of two.
static const double MEDIAN_ERROR = 0.72;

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

// The cells, or their parts of one size.
typedef struct cell_table {
    uint32_t count, capacity;
    uint32_t *slots; // twice the capacity: 1 + an index into `cells`
    cell_sums *cells;
} cell_table;

struct gfold_scatter_meter {
    gfold_image_grid grid;
    size_t samples;
    cell_table levels[LEVELS];
};

static gfold_status allocate_levels(gfold_scatter_meter *meter) {
    for (cell_table *table = meter->levels; table < meter->levels + LEVELS; table++) {
        table->capacity = table == meter->levels ? MOST_CELLS : MOST_PARTS;
        GFOLD_CHECK(GFOLD_NEW(table->slots, 2 * (size_t)table->capacity));
        // Not zeroed: that would take longer than a small fit, which uses few of them.
        table->cells = malloc(table->capacity * sizeof *table->cells);
        if (table->cells == NULL) {
            return GFOLD_FAIL(GFOLD_ERROR_HOST_MEMORY,
                              "out of memory for the scatter's cells; close other programs");
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_scatter_meter_create(gfold_image_grid grid, gfold_scatter_meter **meter) {
    GFOLD_REQUIRE(meter != NULL);
    GFOLD_CHECK(gfold_image_grid_check(grid));
    GFOLD_CHECK(GFOLD_NEW(*meter, 1));
    (*meter)->grid = grid;
    const gfold_status status = allocate_levels(*meter);
    if (status != GFOLD_OK) {
        gfold_scatter_meter_destroy(*meter);
        *meter = NULL;
    }
    return status;
}

void gfold_scatter_meter_destroy(gfold_scatter_meter *meter) {
    for (int level = 0; meter != NULL && level < LEVELS; level++) {
        free(meter->levels[level].slots);
        free(meter->levels[level].cells);
    }
    free(meter);
}

// NULL for a new cell once the table is full.
static cell_sums *find_cell(cell_table *table, uint64_t key) {
    const size_t last = 2 * (size_t)table->capacity - 1;
    size_t slot = gfold_hash_word(0, key) & last;
    while (table->slots[slot] != 0 && table->cells[table->slots[slot] - 1].key != key) {
        slot = (slot + 1) & last;
    }
    if (table->slots[slot] == 0) {
        if (table->count == table->capacity) {
            return NULL;
        }
        table->cells[table->count] = (cell_sums){.key = key};
        table->slots[slot] = ++table->count;
    }
    return &table->cells[table->slots[slot] - 1];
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
    GFOLD_ADOPT(gfold_visibilities, block);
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
        for (unsigned level = 0; level < LEVELS; level++) {
            cell_table *table = &meter->levels[level];
            // The parts need only a sample, and are not worth a search for every visibility of a large file.
            if (level > 0 && (table->count == table->capacity || meter->samples >= MOST_IN_PARTS)) {
                break;
            }
            const double parts = 1U << 2 * level;
            const uint64_t key = (uint64_t)gfold_sample_channel(block, i) << 48U |
                                 (uint64_t)(row * parts) << 24U | (uint64_t)(column * parts);
            cell_sums *cell = find_cell(table, key);
            if (cell != NULL) {
                add_sample(cell, block->weight[i], (const double[]){block->re[i], block->im[i]});
            }
        }
        meter->samples++;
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

static double median(const cell_table *table, double (*measure)(const cell_sums *), double *values) {
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++) {
        values[count] = table->cells[i].count > 1 ? measure(&table->cells[i]) : 0;
        count += values[count] > 0;
    }
    qsort(values, count, sizeof *values, ascending);
    return count == 0 ? NAN : (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static size_t count_shared(const cell_table *table) {
    size_t shared = 0;
    for (size_t i = 0; i < table->count; i++) {
        shared += table->cells[i].count > 1;
    }
    return shared;
}

// Noise is the same however near the samples lie, but what the source adds falls with their distance.
static void measure_noise(const gfold_scatter_meter *meter, double *values, gfold_scatter *scatter) {
    scatter->noise_scale = scatter->sigma_scale;
    scatter->noise_scale_error = MEDIAN_ERROR / sqrt((double)scatter->cells);
    double latest_error = scatter->noise_scale_error;
    for (const cell_table *table = meter->levels + 1; table < meter->levels + LEVELS; table++) {
        const size_t shared = count_shared(table);
        const double scale = median(table, calibrated_deviation, values);
        if (shared < CELLS_TO_JUDGE || !(scale > 0)) {
            return;
        }
        const double error = MEDIAN_ERROR / sqrt((double)shared);
        const double fall = log(scatter->noise_scale / scale);
        if (fall > 2 * error) {
            // Each level keeps a sixteenth of the source's variance, which can be taken out while it is
            // small.
            const bool small = fall < log(2);
            scatter->noise_scale = small ? scale * sqrt(1 - expm1(2 * fall) / 15) : scale;
            scatter->noise_scale_error = small ? error : INFINITY;
            latest_error = error;
        } else if (isinf(scatter->noise_scale_error)) {
            scatter->noise_scale_error = fmax(latest_error, fall);
        }
    }
}

gfold_status gfold_scatter_meter_read(const gfold_scatter_meter *meter, gfold_scatter *scatter, size_t size) {
    GFOLD_REQUIRE(meter != NULL && scatter != NULL);
    const cell_table *cells = &meter->levels[0];
    double *values = NULL;
    GFOLD_CHECK(GFOLD_NEW(values, GFOLD_MAX(cells->count, MOST_PARTS)));
    gfold_scatter result = {.re = median(cells, real_deviation, values), .cells = count_shared(cells)};
    result.im = median(cells, imaginary_deviation, values);
    result.sigma_scale = median(cells, calibrated_deviation, values);
    measure_noise(meter, values, &result);
    free(values);
    gfold_export_struct(scatter, size, &result, sizeof result);
    return GFOLD_OK;
}
