#include "properties/chance.h"

#include "core/hash.h"

uint64_t chance_bits(void) {
    static uint64_t draws;
    const char *seed = getenv("GRIDFOLD_TEST_SEED");
    draws++;
    return gfold_hash_word(gfold_hash(gfold_hash_text(0, seed != NULL ? seed : "1"), &draws, sizeof draws),
                           0);
}

double chance_real(double low, double high) {
    return low + (high - low) * ldexp((double)(chance_bits() >> 11U), -53);
}

int chance_int(int low, int high) {
    return (int)floor(chance_real(low, high + 1));
}

gfold_visibilities chance_visibilities(size_t count, double reach, int channels) {
    double *values = test_array(5 * count, sizeof *values);
    uint32_t *channel = test_array(count, sizeof *channel);
    for (size_t i = 0; i < count; i++) {
        values[i] = chance_real(-reach, reach);
        values[count + i] = chance_real(-reach, reach);
        values[2 * count + i] = chance_real(-1, 1);
        values[3 * count + i] = chance_real(-1, 1);
        values[4 * count + i] = pow(10, chance_real(-3, 3));
        channel[i] = (uint32_t)chance_int(0, channels - 1);
    }
    return (gfold_visibilities){.size = sizeof(gfold_visibilities),
                                count,
                                values,
                                values + count,
                                values + 2 * count,
                                values + 3 * count,
                                values + 4 * count,
                                channel};
}
