// Logging, progress and cancellation. Any call that takes an observer accepts NULL.
#ifndef GRIDFOLD_OBSERVER_H
#define GRIDFOLD_OBSERVER_H

#include <gridfold/status.h>

GFOLD_BEGIN_DECLS

typedef enum gfold_log_level {
    GFOLD_LOG_NOTE = 0,
    GFOLD_LOG_WARNING = 1
} gfold_log_level;

// Made by the library, which may add fields at the end.
typedef struct gfold_progress {
    const char *unit; // what is counted: "evaluation", "epoch", "task", ...
    int64_t done;
    int64_t total; // the most there can be; work that converges ends sooner; 0 if unknown
    double loss;   // NaN where there is none
    // In a search: the evaluations or epochs of all its tasks so far, and the most that one task may take.
    int64_t steps, step_limit;
} gfold_progress;

// Either callback may be NULL. They may run on the library's threads, but never two at once for one call.
typedef struct gfold_observer {
    void (*log)(void *user, gfold_log_level level, const char *message);
    bool (*progress)(void *user, const gfold_progress *progress); // false cancels the call
    void *user;
} gfold_observer;

// Formats a message and hands it to the observer.
GFOLD_API void gfold_log(const gfold_observer *observer, gfold_log_level level, const char *format, ...)
    GFOLD_PRINTF(3);

// The same for a warning, with the code that docs/reference/warnings.md lists for it: "poor-fit".
GFOLD_API void gfold_warn(const gfold_observer *observer, const char *code, const char *format, ...)
    GFOLD_PRINTF(3);

// Within an observer's `log`, the code of the warning that it was given; "" for a message without one. A
// message's words may change between releases, and its code does not.
GFOLD_API const char *gfold_warning_code(void);

GFOLD_END_DECLS
#endif
