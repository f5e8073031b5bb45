/* fuzz.worker: hone-worker inside the fuzzer's process, on the null driver. */
#include "runtime/tune/workers/server/worker.h"
#include "gen/base/lua_host.h"
#include "t/bench/null-driver.h"

#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_BUFFER = 1 << 16 };

int luaopen_fuzz_worker(lua_State *L);

/* The linker puts this in place of the library's clock, so that a sample takes one call, in every run. */
double __wrap_hone_seconds(void) /* NOLINT(bugprone-reserved-identifier) */
{
    static double now;
    return now += 0.5;
}

/* serve(requests): all that a fresh worker writes in answer to these lines */
static int serve(lua_State *L)
{
    static const struct null_device posed = {"Fuzzed", "Acme", CL_DEVICE_TYPE_GPU, 0};
    static struct worker worker;
    static FILE *own_lock;
    own_lock = own_lock ? own_lock : tmpfile();
    worker = (struct worker){.devices = {null_object(&posed)},
                             .device_count = 1,
                             .context = null_object(&posed),
                             .lock = {.file = fileno(own_lock)}};

    char *written;
    size_t size;
    FILE *real_output = stdout;
    stdout = open_memstream(&written, &size);
    for (int i = 1; lua_rawgeti(L, 1, i) == LUA_TSTRING; i++, lua_pop(L, 1)) {
        serve_request(&worker, lua_tostring(L, -1), lua_rawlen(L, -1));
        if (worker.handle)
            worker.handle->device.largest_buffer = LARGEST_BUFFER;
    }
    close_handle(&worker);
    fclose(stdout);
    stdout = real_output;
    lua_pushlstring(L, written, size);
    free(written);
    return 1;
}

int luaopen_fuzz_worker(lua_State *L)
{
    lua_pushcfunction(L, serve);
    return 1;
}
