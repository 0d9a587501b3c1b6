#include "io/fits/sky_frame.h"

#include "core/memory.h"
#include "core/sized.h"

#include <fitsio.h>
#include <math.h>
#include <pthread.h>
#include <strings.h>
#include <time.h>

static const double DAY = 86400;
static const double UNIX_EPOCH_MJD = 40587;
static const double YEAR_10000_MJD = 2973484;

static pthread_mutex_t loans_lock = PTHREAD_MUTEX_INITIALIZER;
static gfold_frame_loan *loans;

void gfold_frame_lend(gfold_sky_frame *frame, gfold_frame_loan *loan) {
    frame->size = GFOLD_FIRST_SIZE(gfold_sky_frame);
    pthread_mutex_lock(&loans_lock);
    *loan = (gfold_frame_loan){frame, loans};
    loans = loan;
    pthread_mutex_unlock(&loans_lock);
}

// The link to the frame's loan, or the one that ends the list. The caller holds the lock.
static gfold_frame_loan **find_loan(const gfold_sky_frame *frame) {
    gfold_frame_loan **link = &loans;
    while (*link != NULL && (*link)->frame != frame) {
        link = &(*link)->next;
    }
    return link;
}

void gfold_frame_withdraw(const gfold_sky_frame *frame) {
    pthread_mutex_lock(&loans_lock);
    gfold_frame_loan **link = find_loan(frame);
    *link = *link != NULL ? (*link)->next : NULL;
    pthread_mutex_unlock(&loans_lock);
}

static bool is_lent(const gfold_sky_frame *frame) {
    pthread_mutex_lock(&loans_lock);
    const bool lent = *find_loan(frame) != NULL;
    pthread_mutex_unlock(&loans_lock);
    return lent;
}

gfold_status gfold_frame_adopt(const gfold_sky_frame *given, gfold_sky_frame *frame) {
    *frame = (gfold_sky_frame){.size = sizeof *frame};
    if (given == NULL) {
        return GFOLD_OK;
    }
    if (is_lent(given)) {
        gfold_export_struct(frame, sizeof *frame, given, sizeof *given);
        return GFOLD_OK;
    }
    return gfold_adopt_struct("gfold_sky_frame", given, GFOLD_FIRST_SIZE(gfold_sky_frame), frame,
                              sizeof *frame);
}

static const char *find_name(const char *name, const char *const *names) {
    while (*names != NULL && strcasecmp(name, *names) != 0) {
        names++;
    }
    return *names;
}

const char *gfold_celestial_system(const char *name) {
    static const char *const names[] = {"ICRS", "FK5", "FK4", "FK4-NO-E", "GAPPT", NULL};
    return find_name(name, names);
}

const char *gfold_spectral_system(const char *name) {
    static const char *const names[] = {"TOPOCENT", "GEOCENTR", "BARYCENT", "HELIOCEN", "LSRK", "LSRD",
                                        "GALACTOC", "LOCALGRP", "CMBDIPOL", "SOURCE",   NULL};
    return find_name(name, names);
}

double gfold_plausible_mjd(double mjd) {
    return mjd > 0 && mjd < YEAR_10000_MJD - 1 ? mjd : 0;
}

// Years are counted from March, so that a leap day comes last.
static int day_number(int year, int month, int day) {
    const int march_year = year - (month < 3);
    const int days = 365 * march_year + march_year / 4 - march_year / 100 + march_year / 400;
    return days + (153 * ((month + 9) % 12) + 2) / 5 + day;
}

double gfold_parse_date(const char *text) {
    char date[GFOLD_DATE_TEXT] = "";
    if (strlen(text) == 8 && strspn(text, "0123456789") == 8) {
        snprintf(date, sizeof date, "%.4s-%.2s-%.2s", text, text + 4, text + 6);
    } else {
        snprintf(date, sizeof date, "%s", text);
    }
    int year = 0;
    int month = 0;
    int day = 0;
    int hour = 0;
    int minute = 0;
    double second = 0;
    int code = 0;
    fits_write_errmark();
    fits_str2time(date, &year, &month, &day, &hour, &minute, &second, &code);
    fits_clear_errmark();
    if (code != 0 || month == 0) {
        return 0;
    }
    const int days = day_number(year, month, day) - day_number(1858, 11, 17);
    return gfold_plausible_mjd(days + (3600 * hour + 60 * minute + floor(second)) / DAY);
}

const char *gfold_format_date(double mjd, char text[GFOLD_DATE_TEXT]) {
    const time_t seconds = (time_t)round((mjd - UNIX_EPOCH_MJD) * DAY);
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    const bool at_midnight = parts.tm_hour == 0 && parts.tm_min == 0 && parts.tm_sec == 0;
    strftime(text, GFOLD_DATE_TEXT, at_midnight ? "%Y-%m-%d" : "%Y-%m-%dT%H:%M:%S", &parts);
    return text;
}

void gfold_keep_printable(char *text) {
    for (; *text != '\0'; text++) {
        if (*text < ' ' || *text > '~') {
            *text = '?';
        }
    }
}
