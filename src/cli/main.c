#include "cli/cluster.h"

int main(int count, char **words) {
    cli_catch_signals();
    return cli_main(count, words, NULL);
}
