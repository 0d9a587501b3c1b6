#include "io/observation/rephasing.h"

#include <math.h>

static const double DEGREE = 3600 * GFOLD_ARCSEC;

gfold_rephasing gfold_rephasing_between(const double from[2], const double to[2]) {
    const double across = remainder(to[0] - from[0], 360) * DEGREE;
    const double up = (to[1] - from[1]) * DEGREE;
    const double old_sine = sin(from[1] * DEGREE);
    const double old_cosine = cos(from[1] * DEGREE);
    const double sine = sin(to[1] * DEGREE);
    const double cosine = cos(to[1] * DEGREE);
    // 1 - cos, without cancellation.
    const double versine = 2 * pow(sin(across / 2), 2);
    return (gfold_rephasing){
        across != 0 || up != 0,
        {{cos(across), old_sine * sin(across), -old_cosine * sin(across)},
         {-sine * sin(across), cos(up) - sine * old_sine * versine, -sin(up) + sine * old_cosine * versine},
         {cosine * sin(across), sin(up) + cosine * old_sine * versine,
          cos(up) - cosine * old_cosine * versine}}};
}

gfold_pointing gfold_rephasing_old_centre(const gfold_rephasing *rephasing) {
    return rephasing->moves ? (gfold_pointing){rephasing->turn[0][2] / GFOLD_ARCSEC,
                                               rephasing->turn[1][2] / GFOLD_ARCSEC, 0}
                            : (gfold_pointing){0};
}

double gfold_rephasing_distance(const gfold_rephasing *rephasing) {
    const double *centre = rephasing->turn[2];
    return rephasing->moves ? atan2(hypot(centre[0], centre[1]), centre[2]) / GFOLD_ARCSEC : 0;
}

void gfold_shift_direction(double direction[2], double east, double north) {
    const double l = east * GFOLD_ARCSEC;
    const double m = north * GFOLD_ARCSEC;
    const double n = sqrt(1 - l * l - m * m);
    const double dec = direction[1] * DEGREE;
    const double outward = n * cos(dec) - m * sin(dec);
    direction[0] += atan2(l, outward) / DEGREE;
    direction[1] = atan2(m * cos(dec) + n * sin(dec), hypot(l, outward)) / DEGREE;
}

void gfold_rephasing_apply(const gfold_rephasing *rephasing, bool has_w, gfold_visibility_batch *batch) {
    const double(*turn)[3] = rephasing->turn;
    const double drop = (turn[2][0] * turn[2][0] + turn[2][1] * turn[2][1]) / (1 + turn[2][2]);
    for (size_t i = 0; rephasing->moves && i < batch->count; i++) {
        const double u = batch->u[i];
        const double v = batch->v[i];
        const double w = has_w && isfinite(batch->w[i]) ? batch->w[i] : 0;
        const double path = u * turn[2][0] + v * turn[2][1] - w * drop; // the new w less the old
        const double phase = 360 * DEGREE * path;
        const double re = batch->re[i];
        batch->u[i] = turn[0][0] * u + turn[0][1] * v + turn[0][2] * w;
        batch->v[i] = turn[1][0] * u + turn[1][1] * v + turn[1][2] * w;
        batch->w[i] = w + path;
        batch->re[i] = re * cos(phase) - batch->im[i] * sin(phase);
        batch->im[i] = re * sin(phase) + batch->im[i] * cos(phase);
    }
}
