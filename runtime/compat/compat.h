/* Declarations that CLBlast's stand-in commands share. Each command is the generator with more Lua files. */
#ifndef HONE_COMPAT_H
#define HONE_COMPAT_H

#include "gen/base/lua_host.h"

#include <hone/runtime.h>

extern const struct embedded_file compat_files[];

/* The device whose platform index and device index are the first two Lua arguments, or NULL. */
cl_device_id find_device(lua_State *L, lua_Integer *index);

int luaopen_native_device(lua_State *L);

#endif
