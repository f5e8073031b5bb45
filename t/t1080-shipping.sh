#!/bin/sh
# What `hone gen -o` gives an application: its functions, the standalone runtime, and the dependency file.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

: "${CC:=cc}"
export strict="-std=c11 -pedantic-errors -Wall -Wextra -Wshadow -Werror"

# A kernel with no test of bounds, whose default is far slower than any other configuration.
write_tiled() {
    cat >tiled.lua <<'END'
return {
  sizes = { n = 96 },
  modes = { towards = { "plus", "minus" } },
  arguments = { inout(array("y", "n")) },
  source = "tiled.cl",
  parameters = { TILE = { 2, 3 }, SLOW = { true, false }, GAIN = { 0.5, 1.5 }, NOTE = { "a", "a,b" }, BIG = { 1 << 40 } },
  constraints = { function(p) return p.SLOW == (p.TILE == 2) and (p.GAIN < 1) == p.SLOW and (p.NOTE == "a") == p.SLOW end },
  legal = function(s) return multiple(s.n, 2) end,
  needs = function(p, s) return { multiple(s.n, p.TILE) } end,
  launch = function(p, s) return { group = { 1 }, groups = { s.n // p.TILE } } end,
  reference = function(a, i) return a.y(i) + (a.towards == "plus" and 1 or -1) end,
}
END
    cat >tiled.cl <<'END'
#include "my step.h"
kernel void tiled(global float *y)
{
    for (volatile int wait = 0; wait < 100000 * SLOW; wait++)
        ;
    for (int i = 0; i < TILE; i++)
        y[get_global_id(0) * TILE + i] += towards;
}
END
    printf '#define plus 1\n#define minus -1\n' >"my step.h"
}

# main.c N [search]: says what is chosen for N, then calls with the padded size.
write_main() {
    cat >main.c <<'END'
#include "made/tiled.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    hone_handle *hone;
    tuned_tiled_choice choice;
    float y[256] = {0};
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof y, y, NULL);
    if (hone_open(context, device, NULL, &hone) ||
        tuned_tiled_choose(hone, 2, 8, &choice) != HONE_INVALID_ARGUMENT ||
        tuned_tiled_choose(hone, 0, (size_t)-1, &choice) != HONE_INVALID_ARGUMENT ||
        tuned_tiled_choose(hone, 0, 8, NULL) != HONE_INVALID_ARGUMENT ||
        (argc > 2 && hone_search(hone, tuned_tiled_table(), "towards=plus", HONE_EXHAUSTIVE, 0, NULL, NULL)) ||
        tuned_tiled_choose(hone, 0, (size_t)atoi(argv[1]), &choice) ||
        tuned_tiled(hone, 0, choice.sizes.n, buffer, queue, 0, NULL, NULL) ||
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL))
        return puts(hone_last_error(hone)->message);
    printf("%zu: %d %d %g %s %lld; %g %g\n", choice.sizes.n, choice.parameters.TILE, choice.parameters.SLOW,
           choice.parameters.GAIN, choice.parameters.NOTE, (long long)choice.parameters.BIG >> 40,
           y[choice.sizes.n - 1], y[choice.sizes.n]);
    int whole = strstr(choice.source, "#define plus 1") && strstr(choice.options, "-DTILE=");
    hone_close(hone);
    return !whole;
}
END
}

needs make

check "the dependency file has make generate again when an included file changes, and only then" '
    write_tiled
    printf "made/tiled.c:\n\thone gen tiled.lua -o made --depfile tiled.d\n-include tiled.d\n" >Makefile
    unset MAKEFLAGS
    make
    make -q
    cp made/tiled.c before.c
    touch -d 2000-01-01 tiled.lua tiled.cl
    touch -d 2001-01-01 made/tiled.c
    exits 1 make -q
    make
    make -q
    cmp before.c made/tiled.c
    rm "my step.h"
    sed -i /include/d tiled.cl
    make
    exits 1 cmp before.c made/tiled.c
'

check "a file that the spec reads is never overwritten" '
    write_tiled
    mv "my step.h" tiled.h
    sed -i "s/my step.h/tiled.h/" tiled.cl
    exits 1 hone gen tiled.lua -o .
    says err "tiled.h is read by the spec"
    says tiled.h "define plus"
'

needs "${CC%% *}"

check "one header serves several precisions, whatever the parameters are called" '
    cp "$top_srcdir"/t/fixtures/twice.* .
    sed -i "s/parameters = {/& double = { 1 }, class = { \"x\" }, source = { true },/" twice.lua
    hone gen twice.lua --precision single,double,32 -o made
    $CC $strict -I"$top_srcdir/runtime/lib" -c made/twice.c
    for name in stwice dtwice stwice_choose dtwice_choose; do says made/twice.h " tuned_$name("; done
    exits 1 hone gen xtrsv --precision single,int8 -o made
    hone gen xtrsv --precision all -o made
    says made/xtrsv.h tuned_zxtrsv_choose
'

needs device "${CC%% *}"

check_thoroughly "with the standalone runtime, a program needs only OpenCL: to search, to pad for the winner, and to run it" '
    write_tiled
    write_main
    hone gen tiled.lua -o made --standalone --candidates all
    $CC $strict main.c made/tiled.c made/hone_runtime.c -lOpenCL -pthread -o main
    test "$(./main 91)" = "92: 2 1 0.5 a 1; 1 0"
    test "$(./main 91 search)" = "96: 3 0 1.5 a,b 1; 1 0"
    test "$(./main 85)" = "90: 3 0 1.5 a,b 1; 1 0"
'

check_thoroughly "tuned rows are compiled in, and serve where there is no store" '
    write_tiled
    write_main
    hone tune tiled.lua --mode towards=plus --strategy exhaustive --jobs 1
    hone gen tiled.lua -o made
    $CC $strict -I"$top_srcdir/runtime/lib" main.c made/tiled.c -L"$top_builddir/.libs" -lhone -lOpenCL -o main
    test "$(HONE_HOME=$PWD/elsewhere LD_LIBRARY_PATH=$top_builddir/.libs ./main 91)" = "96: 3 0 1.5 a,b 1; 1 0"
'

# outer.lua passes its call on to the shipped xaxpy.
write_outer() {
    cat >outer.lua <<'END'
return {
  sizes = { n = 8 },
  arguments = { vector("x", "n"), inout(vector("y", "n")) },
  calls = { "xaxpy" },
  template = "outer.cl",
  launch = function(_, s) return call("xaxpy", { n = s.n, alpha = 3, x = s.x, y = s.y }) end,
  reference = function(a, i) return a.y(i) + 3 * a.x(i) end,
}
END
    echo "kernel void unused(void) {}" >outer.cl
    cat >main.c <<'END'
#include "harness.h"
#include "made/outer.h"
int main(void)
{
    struct fixture f = open_fixture(NULL, NULL);
    float x = 2, y = 1;
    cl_mem X = new_buffer(&f, CL_MEM_COPY_HOST_PTR, sizeof x, &x), Y = new_buffer(&f, CL_MEM_COPY_HOST_PTR, sizeof y, &y);
    EXPECT_OK(f.handle, tuned_souter(f.handle, 1, X, 0, 1, Y, 0, 1, f.queue, 0, NULL, NULL));
    clEnqueueReadBuffer(f.queue, Y, CL_TRUE, 0, sizeof y, &y, 0, NULL, NULL);
    close_fixture(&f);
    return y != 7;
}
END
}

check_thoroughly "a shipped callee is found in the library, and is copied when asked for or when the user has rows for it" '
    write_outer
    for callees in refer copy; do
        hone gen outer.lua -o made --callees $callees
        link_with_harness main.c made/outer.c
        ./main
    done
    hone gen outer.lua -o small
    test ! -e small/outer-tables/xaxpy_single.h
    hone gen outer.lua -o alone --standalone
    test -e alone/outer-tables/xaxpy_single.h
    hone tune xaxpy --size n=64 --evals 1
    hone gen outer.lua -o tuned
    says tuned/outer-tables/xaxpy_single.h "n=64"
'

check_thoroughly "a source of more lines than 16 bits can number runs from its table" '
    write_outer
    echo "\${helpers}" >long.cl
    seq 70000 | sed "s|^|// |" >>long.cl
    echo "\${kernel \"outer\"} { y[0] += 3 * x[0]; }" >>long.cl
    sed -i "s/outer.cl/long.cl/; s/return call.* end,/return { group = { 1 }, groups = { 1 } } end,/" outer.lua
    hone gen outer.lua -o made
    says made/outer-tables/text.h "uint32_t outer_pool_sequence"
    link_with_harness main.c made/outer.c
    ./main
'

finish
