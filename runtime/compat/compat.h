/* What the programs of this folder add to the generator. */
#ifndef HONE_COMPAT_H
#define HONE_COMPAT_H

#include "gen/base/lua_host.h"

#include <hone/runtime.h>

extern const struct embedded_file compat_files[];

/* The device that the first two arguments name by platform and place. NULL if there is none. */
cl_device_id find_device(lua_State *L, lua_Integer *index);

int luaopen_native_device(lua_State *L);

#endif
