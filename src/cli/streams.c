// Standard streams that the caller has closed.
#include "cli/cli.h"
#include <fcntl.h>
#include <unistd.h>

// A new file takes the lowest free descriptor, and on 1 or 2 it would receive all that is printed.
void cli_fill_closed_streams(void) {
    int descriptor = STDIN_FILENO;
    while (descriptor >= 0 && descriptor <= STDERR_FILENO) {
        descriptor = open("/dev/null", O_RDWR);
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
}
