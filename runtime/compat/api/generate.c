/* Writes CLBlast's header and entry points, for the build. */
#include "runtime/compat/compat.h"

int main(int argc, char **argv)
{
    static const struct host_program program = {.entry = "runtime.compat.api.generate",
                                                .files = compat_files};
    return host_run(&program, argc, argv);
}
