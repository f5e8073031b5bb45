#include "runtime/tune/base/modules.h"

static const luaL_Reg modules[] = {
    {"native.gaussian", luaopen_native_gaussian},   {"native.library", luaopen_native_library},
    {"native.probes", luaopen_native_probes},       {"native.sqlite", luaopen_native_sqlite},
    {"native.system", luaopen_native_system},       {"native.host_os", luaopen_native_host_os},
    {"native.csv_split", luaopen_native_csv_split}, {"native.json_file", luaopen_native_json_file},
    {"native.json_flat", luaopen_native_json_flat}, {NULL, NULL}};

const struct host_program tuner = {.files = tuner_files, .modules = modules};
