#include "cli/cli.h"

int main(int count, char **words) {
    cli_fill_closed_streams();
    cli_fit_limits();
    cli_catch_signals();
    return cli_main(count, words, NULL);
}
