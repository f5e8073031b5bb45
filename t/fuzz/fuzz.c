/* fuzz TARGET [libFuzzer's arguments]: runs one of the functions of $FUZZ_SCRIPT on libFuzzer's inputs.
 * Hone's C is instrumented by the compiler, and its Lua by a hook that counts the steps between lines. */
#include "runtime/tune/base/modules.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* From libFuzzer, which has no header for C. */
int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*try_input)(const uint8_t *bytes, size_t size));

int luaopen_fuzz_worker(lua_State *L);

enum { COUNTERS = 1 << 13, MOST_INPUT_LINES = 2000, LARGEST_BLOCK = 16 << 20 };

__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t counters[COUNTERS];

static struct {
    int argc;
    char **argv;
    lua_State *L;
    lua_Alloc allocate;
    uint32_t last_place;
    int input_lines;
} run;

/* A template is Lua too. Its own lines are nothing to explore, and it is free to loop. */
__attribute__((no_sanitize("coverage"))) static void count_line(lua_State *L, lua_Debug *frame)
{
    lua_getinfo(L, "S", frame);
    if (frame->source[1] == 'i') { /* "@input" */
        if (++run.input_lines > MOST_INPUT_LINES)
            luaL_error(L, "this runs for too long");
        return;
    }
    uint32_t place =
        (uint32_t)frame->currentline + 1009 * (uint32_t)(frame->linedefined + 211 * frame->srclen);
    place = place * UINT32_C(0x9e3779b9) >> 16;
    uint8_t *counter = &counters[(place ^ run.last_place >> 1) % COUNTERS];
    *counter += *counter < UINT8_MAX;
    run.last_place = place;
}

/* No input of a few thousand bytes has a right to more. */
static void *allocate_modestly(void *data, void *memory, size_t old_size, size_t size)
{
    return size > LARGEST_BLOCK ? NULL : run.allocate(data, memory, old_size, size);
}

static int try_input(const uint8_t *bytes, size_t size)
{
    run.last_place = 0;
    run.input_lines = 0;
    lua_pushvalue(run.L, 1);
    lua_pushlstring(run.L, (const char *)bytes, size);
    if (lua_pcall(run.L, 1, 0, 0) != LUA_OK) {
        fprintf(stderr, "finding: %s\n", luaL_tolstring(run.L, -1, NULL));
        exit(1); /* libFuzzer saves the input */
    }
    return 0;
}

/* drive(try): calls try(input) until libFuzzer ends the process. An error is a finding. */
static int drive(lua_State *L)
{
    void *data;
    run.L = L;
    run.allocate = lua_getallocf(L, &data);
    lua_setallocf(L, allocate_modestly, data);
    lua_sethook(L, count_line, LUA_MASKLINE, 0);
    lua_pushinteger(L, LLVMFuzzerRunDriver(&run.argc, &run.argv, try_input));
    return 1;
}

/* The entry is read from the source tree, so that changing a target takes no build. */
static int luaopen_fuzz_main(lua_State *L)
{
    if (luaL_loadfile(L, getenv("FUZZ_SCRIPT")) != LUA_OK)
        return lua_error(L);
    lua_pushcfunction(L, drive);
    lua_call(L, 1, 1);
    return 1;
}

int main(int argc, char **argv)
{
    static const luaL_Reg modules[] = {
        {"fuzz.main", luaopen_fuzz_main}, {"fuzz.worker", luaopen_fuzz_worker}, {NULL, NULL}};
    static const struct host_program program = {.entry = "fuzz.main", .modules = modules, .base = &tuner};
    run.argc = argc - 1;
    run.argv = argv + 1;
    return host_run(&program, argc, argv);
}
