// print_origins [--OPTION VALUE]... FILE...: a line for each sample, with u, its stations, time and field.
#include <gridfold/io.h>
#include <string.h>

static const char *station_name(const gfold_observation_info *info, const uint32_t *stations, size_t sample) {
    if (stations == NULL) {
        return "none";
    }
    return stations[sample] < info->stations ? info->station_names[stations[sample]] : "unknown";
}

// With --values first, each line also has v, the real and imaginary parts and the weight.
static bool prints_values;

static gfold_status print_block(void *observation, const gfold_visibilities *block) {
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    for (size_t i = 0; i < block->count; i++) {
        char time[GFOLD_NUMBER_TEXT];
        printf("%.17g,%s,%s,%s,%lld", block->u[i], station_name(info, block->station1, i),
               station_name(info, block->station2, i),
               block->time != NULL ? gfold_format_real(block->time[i], time) : "none",
               block->field != NULL ? (long long)block->field[i] : -1);
        if (prints_values) {
            printf(",%.17g,%.17g,%.17g,%.17g", block->v[i], block->re[i], block->im[i], block->weight[i]);
        }
        putchar('\n');
    }
    return GFOLD_OK;
}

static gfold_status check_plain(void *user, const gfold_visibilities *block) {
    (void)user;
    return block->size == offsetof(gfold_visibilities, station1) && block->station1 == NULL &&
                   block->time == NULL
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "a block has origins that nobody asked for");
}

int main(int count, char **arguments) {
    gfold_status status = GFOLD_OK;
    gfold_observation *observation = NULL;
    gfold_observation_options options;
    gfold_observation_options_init(&options, sizeof options);
    prints_values = count > 1 && strcmp(arguments[1], "--values") == 0;
    int next = 1 + prints_values;
    for (; next + 1 < count && strncmp(arguments[next], "--", 2) == 0; next += 2) {
        GFOLD_TRY(gfold_options_set(gfold_observation_option_table(), &options, arguments[next] + 2,
                                    arguments[next + 1]));
    }
    GFOLD_TRY(gfold_observation_open((const char *const *)arguments + next, NULL, (size_t)(count - next),
                                     &options, NULL, &observation));
    GFOLD_TRY(options.average[0] == '\0' ? gfold_observation_read(observation, check_plain, NULL, NULL)
                                         : GFOLD_OK);
    GFOLD_TRY(gfold_observation_read_origins(observation, NULL));
    printf("%zu\n", gfold_observation_get_info(observation)->stations);
    GFOLD_TRY(gfold_observation_read(observation, print_block, observation, NULL));
done:
    fputs(status != GFOLD_OK ? gfold_last_error() : "", stderr);
    gfold_observation_destroy(observation);
    return status != GFOLD_OK;
}
