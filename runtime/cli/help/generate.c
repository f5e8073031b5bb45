/* hone-gen-help: the build runs it to write the man page and bash's completion. */
#include "runtime/tune/base/modules.h"

int main(int argc, char **argv)
{
    static const struct host_program program = {.entry = "runtime.cli.help.generate", .base = &tuner};
    return host_run(&program, argc, argv);
}
