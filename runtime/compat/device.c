/* native.device: a device as CLBlast's commands name it, and as its driver describes it. */
#include "compat.h"

enum { MOST = 64 };

/* `index` gets the device's position among the devices of all platforms, which is how Hone numbers them. */
cl_device_id find_device(lua_State *L, lua_Integer *index)
{
    lua_Integer platform = luaL_checkinteger(L, 1), place = luaL_checkinteger(L, 2);
    cl_platform_id platforms[MOST];
    cl_device_id devices[MOST];
    cl_uint count = 0;
    if (clGetPlatformIDs(MOST, platforms, &count) != CL_SUCCESS || platform < 0 || platform >= count ||
        platform >= MOST || place < 0 || place >= MOST)
        return NULL;
    *index = place;
    for (lua_Integer i = 0; i <= platform; i++) {
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST, devices, &count) != CL_SUCCESS)
            count = 0;
        *index += i < platform ? count : 0;
    }
    return place < count ? devices[place] : NULL;
}

/* Queries a string from the platform, or from the device if `platform` is NULL, and stores it in the table
 * on top of the stack. */
static void set_text(lua_State *L, const char *name, cl_platform_id platform, cl_device_id device,
                     cl_uint key)
{
    char text[1024];
    cl_int code = platform ? clGetPlatformInfo(platform, key, sizeof text, text, NULL)
                           : clGetDeviceInfo(device, key, sizeof text, text, NULL);
    lua_pushstring(L, code == CL_SUCCESS ? text : "");
    lua_setfield(L, -2, name);
}

/* describe(platform, device): its index and the texts that Hone does not keep; or nothing */
static int describe(lua_State *L)
{
    lua_Integer index;
    cl_device_id device = find_device(L, &index);
    cl_platform_id platform;
    if (!device || clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL))
        return 0;
    lua_pushinteger(L, index);
    lua_newtable(L);
    set_text(L, "device_vendor", NULL, device, CL_DEVICE_VENDOR);
    set_text(L, "platform_vendor", platform, device, CL_PLATFORM_VENDOR);
    set_text(L, "platform_version", platform, device, CL_PLATFORM_VERSION);
    return 2;
}

int luaopen_native_device(lua_State *L)
{
    lua_pushcfunction(L, describe);
    return 1;
}
