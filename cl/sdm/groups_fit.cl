// The random effects' part of a Newton step of the marginal fit. Every species has the same sparse matrix, so
// the lanes of a vector factorise as many at once. The groups are eliminated first, which leaves the
// coefficients a system of the usual size; Takahashi's recursion then gives the covariances within the
// pattern.
#ifndef SDM_GROUPS_FIT_CL
#define SDM_GROUPS_FIT_CL

// In the species' units. Any less is as good as 0.
#define LEAST_DEVIATION 0.005f
#define MOST_DEVIATION 30.0f

// Adds a chunk to `sums`: a share of its curvatures to the matrix's entries, and its slopes to the rows after
// those, one for each group. A work-item owns one vector of species, one grouping, and one of features + 2
// kinds of sum: those with a feature, the group's own, and those with other groups.
__kernel void sdm_sum_groups(GROUP_ARGUMENTS, SITE_ARGUMENTS, const __global float *features,
                             uint site_stride, const __global float *slopes, const __global float *curvatures,
                             float share, __global float *sums) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH, species = at % chunk.stride;
    const uint kind = at / chunk.stride % (sizes.features + 2),
               grouping = at / chunk.stride / (sizes.features + 2);
    if (grouping >= sizes.groupings) {
        return;
    }
    sums += species;
    for (size_t site = 0; site < chunk.sites; site++) {
        const uint group = group_of(chunk, sizes, index, order, site_groups, site, grouping);
        const group_column column = column_of(sizes, index, group);
        const floatv curvature = share * load_row(curvatures + site * chunk.stride + species);
        if (kind < sizes.features) {
            ROW(sums, column.features + kind) += features[(size_t)kind * site_stride + site] * curvature;
        } else if (kind == sizes.features) {
            ROW(sums, column.own) += curvature;
            ROW(sums, GFOLD_SDM_GROUP_ENTRIES(sizes) + group) +=
                load_row(slopes + site * chunk.stride + species);
        }
        for (uint next = 0; kind > sizes.features && next < sizes.groupings; next++) {
            const uint other = group_of(chunk, sizes, index, order, site_groups, site, next);
            if (other > group) {
                ROW(sums, column.pairs + find_pair(&column, other)) += curvature;
            }
        }
    }
}

static inline floatv prior_precision(GROUP_ARGUMENTS, uint group, floatv unit, __global float *effects) {
    const floatv inverse = unit / ROW(effects, index[GFOLD_SDM_INDEX_GROUPINGS(sizes) + group]);
    return inverse * inverse;
}

// Takes a group out of the columns of those that it pairs with. They pair with each other, so each search for
// an entry goes on from the last.
static inline void eliminate_from_groups(GROUP_ARGUMENTS, const group_column *column, floatv inverse,
                                         floatv slope, __global float *roots, __global float *steps) {
    for (uint pair = 0; pair < column->count; pair++) {
        const group_column target = column_of(sizes, index, column->others[pair]);
        const floatv multiple = inverse * ROW(roots, column->pairs + pair);
        ROW(steps, column->others[pair]) -= multiple * slope;
        ROW(roots, target.own) -= multiple * ROW(roots, column->pairs + pair);
        for (uint later = pair + 1, place = 0; later < column->count; place++) {
            if (target.others[place] == column->others[later]) {
                ROW(roots, target.pairs + place) -= multiple * ROW(roots, column->pairs + later);
                later++;
            }
        }
        for (uint feature = 0; feature < sizes.features; feature++) {
            ROW(roots, target.features + feature) -= multiple * ROW(roots, column->features + feature);
        }
    }
}

// Writes to `reduced` and `gradient` what is left of the coefficients' Hessians and gradient once the effects
// follow them. `roots` gets each column over its pivot, and the pivot's inverse. `steps` gets each group's
// own step, and then the coefficients as they are now. `sums` is made ready for the next round, in which the
// share `kept` of these curvatures counts. A work-item owns one vector of species.
__kernel void sdm_eliminate_groups(GROUP_ARGUMENTS, uint output_at, float kept, __global float *parameters,
                                   __global float *effects, __global float *sums, __global float *roots,
                                   __global float *steps, __global float *hessians, __global float *reduced,
                                   __global float *gradient) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    parameters += species, effects += species, sums += species, roots += species, steps += species,
        hessians += species, reduced += species, gradient += species;
    const floatv unit = load_row(parameters + chunk.units_at);
    const size_t entries = GFOLD_SDM_GROUP_ENTRIES(sizes);
    for (size_t entry = 0; entry < entries; entry++) {
        ROW(roots, entry) = ROW(sums, entry);
        ROW(sums, entry) *= kept;
    }
    for (uint row = 0; row < sizes.features; row++) {
        for (uint other = 0; other <= row; other++) {
            // The margin outweighs the rounding of what is taken away.
            ENTRY(reduced, row, other) = (other < row ? 1.0f : 1.000001f) * ENTRY(hessians, row, other);
        }
        ROW(steps, sizes.groups + row) = ROW(parameters + output_at, row);
    }
    for (uint group = 0; group < sizes.groups; group++) {
        ROW(steps, group) =
            ROW(sums, entries + group) - prior_precision(chunk, sizes, index, group, unit, effects) *
                                             ROW(effects, GFOLD_SDM_GROUP_EFFECTS(sizes) + group) / unit;
        ROW(sums, entries + group) = 0.0f;
    }
    for (uint group = 0; group < sizes.groups; group++) {
        const group_column column = column_of(sizes, index, group);
        const floatv inverse = 1.0f / (at_least(ROW(roots, column.own), 0.0f) +
                                       prior_precision(chunk, sizes, index, group, unit, effects));
        const floatv slope = ROW(steps, group);
        eliminate_from_groups(chunk, sizes, index, &column, inverse, slope, roots, steps);
        for (uint row = 0; row < sizes.features; row++) {
            const floatv multiple = inverse * ROW(roots, column.features + row);
            ROW(gradient, row) -= multiple * slope;
            for (uint other = 0; other <= row; other++) {
                ENTRY(reduced, row, other) -=
                    (other < row ? 2.0f : 1.0f) * multiple * ROW(roots, column.features + other);
            }
        }
        for (size_t entry = column.pairs; entry < column.features + sizes.features; entry++) {
            ROW(roots, entry) *= inverse;
        }
        ROW(roots, column.own) = inverse;
        ROW(steps, group) = inverse * slope;
    }
}

// A group's covariances, from those of the later groups and the triangle of the coefficients'.
static inline void invert_column(GROUP_ARGUMENTS, const group_column *column, __global float *roots,
                                 __global float *of_coefficients, __global float *covariances) {
    for (uint row = 0; row < sizes.features; row++) {
        floatv sum = 0.0f;
        for (uint other = 0; other < sizes.features; other++) {
            sum -= ROW(roots, column->features + other) *
                   ENTRY(of_coefficients, max(row, other), min(row, other));
        }
        ROW(covariances, column->features + row) = sum;
    }
    for (uint pair = column->count; pair-- > 0;) {
        const group_column source = column_of(sizes, index, column->others[pair]);
        const floatv multiple = ROW(roots, column->pairs + pair);
        floatv sum = -multiple * ROW(covariances, source.own);
        for (uint later = pair + 1, place = 0; later < column->count; place++) {
            if (source.others[place] == column->others[later]) {
                const floatv known = ROW(covariances, source.pairs + place);
                sum -= ROW(roots, column->pairs + later) * known;
                ROW(covariances, column->pairs + later) -= multiple * known;
                later++;
            }
        }
        for (uint feature = 0; feature < sizes.features; feature++) {
            const floatv known = ROW(covariances, source.features + feature);
            sum -= ROW(roots, column->features + feature) * known;
            ROW(covariances, column->features + feature) -= multiple * known;
        }
        ROW(covariances, column->pairs + pair) = sum;
    }
    floatv variance = ROW(roots, column->own);
    for (size_t entry = column->pairs; entry < column->features + sizes.features; entry++) {
        variance -= ROW(roots, entry) * ROW(covariances, entry);
    }
    ROW(covariances, column->own) = variance;
}

// After sdm_marginal_step: moves the effects, and gives their covariances and their cost. It adds to that
// kernel's two last rows, which `totals` points at. A work-item owns one vector of species.
__kernel void sdm_solve_groups(GROUP_ARGUMENTS, uint output_at, __global float *parameters,
                               __global float *of_coefficients, __global float *roots, __global float *steps,
                               __global float *last_steps, __global float *effects, __global float *totals) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    parameters += species, of_coefficients += species, roots += species, steps += species,
        last_steps += species, effects += species;
    totals += (size_t)sizes.features * chunk.stride + species;
    __global float *covariances = effects + GFOLD_SDM_GROUP_COVARIANCES(sizes) * chunk.stride;
    const floatv unit = load_row(parameters + chunk.units_at),
                 share = damp_step(chunk, sizes.groups, steps, last_steps);
    const float longest = LONGEST_SPECIES_STEP / chunk.link_scale;
    floatv gain = 0.0f, cost = 0.0f, unsettled = 0.0f;
    for (uint row = 0; row < sizes.features; row++) {
        ROW(steps, sizes.groups + row) =
            (ROW(parameters + output_at, row) - ROW(steps, sizes.groups + row)) / unit;
    }
    for (uint group = sizes.groups; group-- > 0;) {
        const group_column column = column_of(sizes, index, group);
        const floatv own = ROW(steps, group),
                     precision = prior_precision(chunk, sizes, index, group, unit, effects);
        floatv step = share * at_most(at_least(own, -longest), longest);
        for (uint pair = 0; pair < column.count; pair++) {
            step -= ROW(roots, column.pairs + pair) * ROW(steps, column.others[pair]);
        }
        for (uint row = 0; row < sizes.features; row++) {
            step -= ROW(roots, column.features + row) * ROW(steps, sizes.groups + row);
        }
        ROW(steps, group) = step;
        const floatv effect = ROW(effects, GFOLD_SDM_GROUP_EFFECTS(sizes) + group) / unit + step;
        ROW(effects, GFOLD_SDM_GROUP_EFFECTS(sizes) + group) = unit * effect;
        invert_column(chunk, sizes, index, &column, roots, of_coefficients, covariances);
        gain += 0.5f * own * own / ROW(roots, column.own);
        cost += 0.5f * (precision * effect * effect - log_v(precision * ROW(roots, column.own)));
        unsettled += 0.5f * (precision * ROW(covariances, column.own) - 1.0f);
    }
    ROW(effects, GFOLD_SDM_GROUP_COST(sizes)) = cost;
    ROW(totals, 0) += gain;
    ROW(totals, 1) -= cost + unsettled;
}

// One step of Fisher's scoring for the log of each grouping's deviation, under the prior that the species
// pool. `last_steps` has two rows for each, after those of sdm_solve_groups. A work-item owns one vector of
// species and one grouping.
__kernel void sdm_step_deviations(GROUP_ARGUMENTS, const __global float *parameters,
                                  const __global float2 *priors, __global float *last_steps,
                                  __global float *effects, __global float *pooled) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH, grouping = at / chunk.stride,
                 species = at % chunk.stride;
    if (grouping >= sizes.groupings) {
        return;
    }
    effects += species, pooled += grouping * GFOLD_SDM_POOL_ROWS * chunk.stride + species;
    last_steps += species;
    const floatv unit = load_row(parameters + chunk.units_at + species),
                 deviation = ROW(effects, grouping) / unit;
    floatv slope = 0.0f, information = 0.0f;
    for (uint own = 0; own < index[GFOLD_SDM_INDEX_COUNTS(sizes) + grouping]; own++) {
        const uint group = index[grouping] + own;
        // As if the effect had taken its whole step, or else the two would chase each other.
        const floatv rest =
            at_most(at_least(ROW(last_steps, sizes.groups) * ROW(last_steps, group), -1.0f), 1.0f);
        const floatv score = (ROW(effects, GFOLD_SDM_GROUP_EFFECTS(sizes) + group) / unit + rest) / deviation;
        const floatv settled = at_least(
            1.0f - ROW(effects, GFOLD_SDM_GROUP_COVARIANCES(sizes) + column_of(sizes, index, group).own) /
                       (deviation * deviation),
            0.0f);
        slope += score * score - settled;
        information += 2.0f * settled * settled;
    }
    const float2 prior = priors[grouping];
    const floatv old = log_v(deviation), ascent = slope - prior.y * (old - prior.x);
    const floatv wanted =
        old + at_most(at_least(ascent / (information + magnitude(slope) + prior.y), -1.0f), 1.0f);
    const floatv step = at_most(at_least(wanted, log(LEAST_DEVIATION)), log(MOST_DEVIATION)) - old;
    ROW(pooled, 0) = step;
    ROW(effects, grouping) *= exp_v(
        damp_step(chunk, 1, pooled, last_steps + (sizes.groups + 1 + 2 * grouping) * chunk.stride) * step);
    store_pooled(chunk, prior, old + step, 1.0f / (information + prior.y), 0.5f * ascent * step, pooled);
}

#endif
