// The options of self-calibration that need the observation's scans and stations.
#include "workflow/image/fit/workload.h"

#include "core/interval.h"
#include "core/text.h"

#include <math.h>
#include <strings.h>

typedef struct selfcal_options {
    size_t size;
    char interval[32], gain_error[JOB_PATH];
} selfcal_options;

const gfold_option_table *gfold_job_image_selfcal_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(TEXT, "solution-interval", selfcal_options, interval), .initial = "scan",
         .choices = "SECONDS|scan", .help = "the time for which each station has one gain"},
        {GFOLD_OPTION(TEXT, "gain-error", selfcal_options, gain_error), .initial = "0.1",
         .choices = "X[,STATION=X...]", .help = "how far the gains' amplitudes are expected to be from 1"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(selfcal_options, options);
    return &table;
}

static gfold_status parse_interval(gfold_job *job, double *seconds) {
    const selfcal_options *options = gfold_job_values(job, gfold_job_image_selfcal_table());
    return gfold_parse_interval("solution-interval", options->interval, seconds);
}

gfold_status gfold_job_image_settle_selfcal(gfold_job *job, const gfold_image_options *options) {
    if (options->selfcal == GFOLD_SELFCAL_NONE) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(parse_interval(job, &(double){0}));
    return gfold_job_given(job, "error-floor") ? GFOLD_OK : gfold_job_choose(job, "error-floor", "0.02");
}

static gfold_status set_station(const gfold_observation_info *info, const char *name, double error,
                                double *errors) {
    char known[400] = "";
    size_t found = 0;
    for (int exact = 1; exact >= 0 && found == 0; exact--) {
        for (size_t i = 0; i < info->stations; i++) {
            if ((exact ? strcmp : strcasecmp)(name, info->station_names[i]) == 0) {
                errors[i] = error;
                found++;
            }
        }
    }
    for (size_t i = 0; found == 0 && i < info->stations; i++) {
        gfold_append(known, sizeof known, "%s%s", i > 0 ? ", " : "", info->station_names[i]);
    }
    return found > 0 ? GFOLD_OK
                     : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                  "--gain-error names the station '%s'; the files have %s", name, known);
}

static gfold_status read_gain_errors(gfold_job *job, gfold_image_state *state) {
    const selfcal_options *options = gfold_job_values(job, gfold_job_image_selfcal_table());
    const gfold_observation_info *info = state->input.info;
    double *errors = NULL;
    GFOLD_CHECK(JOB_NEW(errors, info->stations));
    state->maps.gain_errors = errors;
    state->maps.stations = info->stations;
    for (size_t i = 0; i < info->stations; i++) {
        errors[i] = GFOLD_GAIN_ERROR;
    }
    for (const char *list = options->gain_error; list != NULL;) {
        const bool is_first = list == options->gain_error;
        char item[64];
        double error = 0;
        gfold_job_next_item(&list, item);
        char *equals = strrchr(item, '=');
        if ((equals == NULL && !is_first) || !gfold_parse_real(equals != NULL ? equals + 1 : item, &error) ||
            !(error >= 0 && error <= 2)) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "--gain-error takes a share from 0 to 2 and then any stations' own, such as "
                              "0.1,LM=0.5; not '%s'",
                              item);
        }
        for (size_t i = 0; equals == NULL && i < info->stations; i++) {
            errors[i] = error;
        }
        if (equals != NULL) {
            *equals = '\0';
            GFOLD_CHECK(set_station(info, item + strspn(item, " "), error, errors));
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_job_image_start_selfcal(gfold_job *job, gfold_image_state *state) {
    double seconds = 0;
    if (state->options->selfcal == GFOLD_SELFCAL_NONE) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(parse_interval(job, &seconds));
    if (!gfold_job_given(job, "start")) {
        gfold_log(
            gfold_job_observer(job), GFOLD_LOG_NOTE,
            "self-calibration loses the source's position; an earlier image as --start keeps it roughly");
    }
    GFOLD_CHECK(gfold_observation_find_intervals(state->input.observation, seconds, gfold_job_observer(job)));
    return read_gain_errors(job, state);
}
