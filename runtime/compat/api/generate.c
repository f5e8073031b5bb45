/* Writes CLBlast's header and entry points, for the build. */
#include "runtime/compat/compat.h"

int main(int argc, char **argv)
{
    static const struct host_program program = {"runtime.compat.api.generate", compat_files, NULL};
    return host_run(&program, argc, argv);
}
