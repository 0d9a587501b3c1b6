// How calls report failure. The library never prints, exits or aborts.
#ifndef GRIDFOLD_STATUS_H
#define GRIDFOLD_STATUS_H

#include <gridfold/base.h>

GFOLD_BEGIN_DECLS

typedef enum gfold_status {
    GFOLD_OK = 0,
    GFOLD_ERROR_ARGUMENT = 1,      // a call or an option is wrong
    GFOLD_ERROR_INPUT = 2,         // the data, or a file to be read, is missing, malformed or too large
    GFOLD_ERROR_NO_DEVICE = 3,     // no OpenCL runtime, or no device matches
    GFOLD_ERROR_HOST_MEMORY = 4,   // an allocation on the host failed
    GFOLD_ERROR_DEVICE_MEMORY = 5, // the work does not fit on the device or under its limit
    GFOLD_ERROR_DEVICE = 6,        // the driver or the device failed
    GFOLD_ERROR_SYSTEM = 7,        // the operating system refused: a write, a thread
    GFOLD_ERROR_DIVERGED = 8,      // a loss stopped being finite
    GFOLD_ERROR_CANCELLED = 9      // a progress callback asked to stop
} gfold_status;

// The cause and remedy of this thread's latest failure, in UTF-8. Valid until its next failure.
GFOLD_API const char *gfold_last_error(void);

// Sets that message, for callbacks that fail. gfold_last_error() may be among the arguments.
GFOLD_API void gfold_set_error(const char *format, ...) GFOLD_PRINTF(1);

// Sets the message and gives the status: return GFOLD_FAIL(GFOLD_ERROR_INPUT, "row %d ...", row);
#define GFOLD_FAIL(status, ...) (gfold_set_error(__VA_ARGS__), (gfold_status)(status))

// Returns a failure to the caller, message and all.
#define GFOLD_CHECK(call)                                                                                    \
    do {                                                                                                     \
        const gfold_status gfold_checked = (call);                                                           \
        if (gfold_checked != GFOLD_OK) {                                                                     \
            return gfold_checked;                                                                            \
        }                                                                                                    \
    } while (0)

// The same for a function that must clean up: it has a variable `status` and a label `done`.
#define GFOLD_TRY(call)                                                                                      \
    do {                                                                                                     \
        status = (call);                                                                                     \
        if (status != GFOLD_OK) {                                                                            \
            goto done;                                                                                       \
        }                                                                                                    \
    } while (0)

GFOLD_END_DECLS
#endif
