#include <gridfold/gridfold.h>
#include <stdio.h>

int main(void) {
    printf("gridfold %s\n", gfold_version());
    return 0;
}
