#include "binding.h"
#include <R_ext/Rdynload.h>

// Through the function type that casts to any other without a warning.
#define ROUTINE(name, arguments)                                                                             \
    { #name, (DL_FUNC)(void (*)(void))(name), (arguments) }

void R_init_gridfold(DllInfo *library);

void R_init_gridfold(DllInfo *library) {
    static const R_CallMethodDef ROUTINES[] = {
        ROUTINE(job_create, 1),      ROUTINE(job_set, 3),     ROUTINE(job_add_bytes, 3),
        ROUTINE(job_add_array, 4),   ROUTINE(job_start, 1),   ROUTINE(job_next, 2),
        ROUTINE(job_stop, 2),        ROUTINE(job_results, 1), ROUTINE(job_options, 1),
        ROUTINE(release_devices, 0), {NULL, NULL, 0}};
    R_registerRoutines(library, NULL, ROUTINES, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
