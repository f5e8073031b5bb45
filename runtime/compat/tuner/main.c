/* clblast_tuner_NAME. Collective Knowledge copies only this executable to a device, so it also serves as
 * its own worker. */
#include "runtime/compat/compat.h"
#include "runtime/tune/base/modules.h"
#include "runtime/tune/workers/server/worker.h"

#include <string.h>

int main(int argc, char **argv)
{
    static const luaL_Reg modules[] = {{"native.device", luaopen_native_device}, {NULL, NULL}};
    static const struct host_program program = {"runtime.compat.tuner.main", compat_files, modules, &tuner};
    return argc == 2 && strcmp(argv[1], "--hone-worker") == 0 ? serve_tuner()
                                                              : host_run(&program, argc, argv);
}
