/* hone: the generator, with the tuner and the commands added. */
#include "runtime/tune/native.h"

int main(int argc, char **argv)
{
    static const luaL_Reg modules[] = {{"native.gaussian", luaopen_native_gaussian},
                                       {"native.library", luaopen_native_library},
                                       {"native.sqlite", luaopen_native_sqlite},
                                       {"native.system", luaopen_native_system},
                                       {NULL, NULL}};
    static const struct host_program program = {"runtime.cli.main", tuner_files, modules};
    return host_run(&program, argc, argv);
}
