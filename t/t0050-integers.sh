#!/bin/sh
# Integer arguments: whole numbers that plans can use, that may be 0, and that have values of their own to check.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# write_shift [FIELDS]: y is x after `pad` zeros. The configuration BUG=N is wrong just where pad is N.
write_shift() {
    cat >shift.lua <<END
return {
  sizes = { n = 64 }, integers = { pad = { 0, 1, 9, default = 4 } }, ${1-}
  arguments = { "n", "pad", array("x", "n"), output(array("y", function(s) return s.n + s.pad end)) },
  source = "shift.cl", parameters = { BUG = { -1, 0, 9 } },
  launch = function(_, s) return { group = { 1 }, groups = { s.n + s.pad } } end,
  reference = function(a, i) return i < a.pad and 0 or a.x(i - a.pad) end,
}
END
    cat >shift.cl <<'END'
kernel void shift(int n, int pad, global const float *x, global float *y)
{
    const int i = get_global_id(0);
    y[i] = (i < pad ? 0 : x[i - pad]) + (pad == BUG);
}
END
}

check "a malformed integer is refused with its line" '
    for edit in "s/0, 1, 9, /-1, /" "s/{ 0, 1, 9, default = 4 }/4/" "s/default = 4/default = 0.5/" "s/{ pad =/{ n =/"; do
        write_shift
        sed -i "$edit" shift.lua
        exits 1 hone space shift.lua
        says err "shift.lua:2: "
    done
    write_shift "selects_by = function(s) return { s.x } end,"
    exits 1 hone gen shift.lua -o made
    says err "shift.lua:2: unknown size, integer or mode"
'

needs device

check "an integer may be 0, and so may a size unless that leaves a buffer empty" '
    write_shift
    hone explain shift.lua --size pad=0
    exits 2 hone explain shift.lua --size pad=-1
    exits 2 hone explain shift.lua --size n=0
    sed -i "s/ }, integers = .* } },/, pad = 4 },/" shift.lua
    hone explain shift.lua --size pad=0
'

check "a configuration is checked at each of the values that the spec lists" '
    write_shift
    hone verify shift.lua --set BUG=-1
    for pad in 0 9; do
        exits 1 hone verify shift.lua --set BUG=$pad
        cat out err | grep "pad=$pad"
    done
'

check "integers count for selection only through selects_by" '
    write_shift
    exits 0 hone explain shift.lua --size pad=39 --json
    test "$(json out chosen.distance)" = 0.0
    write_shift "selects_by = function(s) return { s.pad + 1 } end,"
    exits 0 hone explain shift.lua --size n=999,pad=39 --json
    json out chosen.distance | grep "^2\.079" # the logarithm of 40 / 5
'

check "a C program can pass sixteen sizes and integers, to a call and to its choice" '
    write_shift
    sed -i "s/integers = {/integers = merge(more, {/; s/4 } },/4 } }),/" shift.lua
    sed -i "1i local more = {} for i = 10, 23 do more[\"a\" .. i] = { i } end" shift.lua
    sed -i "s/^  launch/  legal = function(s) return all(equal(s.a23, 23), multiple(s.n, 2)) end, launch/" shift.lua
    hone gen shift.lua -o made
    cat >main.c <<END
#include "harness.h"
#include "made/shift.h"
#define MORE 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23
int main(void)
{
    struct fixture f = open_fixture(NULL, NULL);
    float x[2] = {5, 6}, y[3] = {1, 1, 1};
    cl_mem X = new_buffer(&f, CL_MEM_COPY_HOST_PTR, sizeof x, x), Y = new_buffer(&f, CL_MEM_COPY_HOST_PTR, sizeof y, y);
    tuned_shift_choice choice;
    EXPECT_OK(f.handle, tuned_shift_choose(f.handle, MORE, 7, 3, &choice));
    EXPECT(choice.sizes.a23 == 23 && choice.sizes.n == 8 && choice.sizes.pad == 3);
    EXPECT_OK(f.handle, tuned_shift(f.handle, MORE, 2, 1, X, Y, f.queue, 0, NULL, NULL));
    clEnqueueReadBuffer(f.queue, Y, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL);
    close_fixture(&f);
    return y[0] != 0 || y[1] != 5 || y[2] != 6;
}
END
    link_with_harness main.c made/shift.c
    ./main
'

finish
