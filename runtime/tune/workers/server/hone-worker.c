#include "worker.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc > 1) {
        fprintf(stderr, "%s takes no arguments; hone starts it\n", argv[0]);
        return 2;
    }
    return serve_tuner();
}
