/* The C modules that the tuner adds to the generator's. */
#ifndef HONE_TUNE_MODULES_H
#define HONE_TUNE_MODULES_H

#include "gen/base/lua_host.h"

extern const struct embedded_file tuner_files[];
extern const struct host_program tuner; /* a base, with no entry */

int luaopen_native_csv_split(lua_State *L);
int luaopen_native_gaussian(lua_State *L);
int luaopen_native_json_file(lua_State *L);
int luaopen_native_json_flat(lua_State *L);
int luaopen_native_library(lua_State *L);
int luaopen_native_probes(lua_State *L);
int luaopen_native_sqlite(lua_State *L);
int luaopen_native_system(lua_State *L);
int luaopen_native_host_os(lua_State *L);

#endif
