/* hone: the generator, with the tuner and the commands added. */
#include "runtime/tune/base/modules.h"

int main(int argc, char **argv)
{
    static const struct host_program program = {.entry = "runtime.cli.main", .base = &tuner};
    return host_run(&program, argc, argv);
}
