#include "cli/command.h"
#include <math.h>

json_t *cli_json_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}
