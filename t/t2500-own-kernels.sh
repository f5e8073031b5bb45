#!/bin/sh
# Tuning plain OpenCL kernels: their arguments, and the ways to check them.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

cat >"$scratch/scale.cl" <<'END'
#include "factor.h"
kernel void scale(const int n, const int by, global const float *x, global float *y)
{
    const int i = get_global_id(0);
    y[i] = by * x[i] + (i == n - 1 ? ERROR : 0);
}
END

# write_scale [REFERENCE [SED-SCRIPT]]: y = by * x, whose other configuration is a little wrong.
write_scale() {
    cp "$scratch/scale.cl" .
    echo "#define ERROR 0" >factor.h
    sed "${2-}" >scale.lua <<END
return {
  sizes = { n = 4 },
  arguments = { "n", typed(scalar "by", "int"),
    array("x", "n"), output(array("y", "n")) },
  parameters = { ERROR = { 0.0, 0.001 } },
  source = "scale.cl",
  launch = function(_, s) return { group = { 1 }, groups = { s.n } } end,
  ${1:+reference = $1,}
}
END
}

# shellcheck disable=SC2034
by_function="function(a, i) return a.by * a.x(i) end" \
    by_kernel='kernel { source = "slow.cl",
        launch = function() return { kernel = "slow", group = { 1 }, groups = { 1 } } end }' \
    from_files='3s/typed(.*)/filled(&, 2)/; 4s/array("x", "n")/filled(&, from_file "x.bin")/'

# Little-endian floats, given as powers of two: 0 for 1.0, 1 for 2.0.
floats() {
    for exponent; do
        # shellcheck disable=SC2059
        printf "\\0\\0\\$(printf %o $(((127 + exponent) % 2 * 128)))\\$(printf %o $(((127 + exponent) / 2)))"
    done
}

# write_slow EXPRESSION
write_slow() {
    echo "kernel void slow(int n, int by, global float *x, global float *y) { for (int i = 0; i < n; i++) y[i] = $1; }" \
        >slow.cl
}

tune_all() {
    hone tune "$@" --strategy exhaustive --jobs 1 --json >result
}

finds_one_wrong() {
    tune_all "$@"
    test "$(json result statuses)" = '{"ok":1,"wrong":1}'
}

needs device sqlite3

check "what hone new writes can be tuned as it is" '
    hone new first
    hone tune first.lua --size n=5000 --evals 2 --jobs 1 --json >result
    test "$(json result statuses)" = "{\"ok\":2}"
'

check "a function as the reference finds a wrong candidate, unless the tolerance allows it" '
    write_scale "$by_function"
    finds_one_wrong scale.lua
    write_scale "$by_function, tolerance = 0.01"
    tune_all scale.lua
    test "$(json result statuses)" = "{\"ok\":2}"
'

check_thoroughly "a kernel as the reference checks the fallback" '
    write_scale "$by_kernel"
    write_slow "by * x[i]"
    finds_one_wrong scale.lua
    write_slow "by * x[i] + (i == 2)"
    exits 1 hone tune scale.lua
    says err "scale.lua:9: the fallback disagrees with this reference"
    write_slow "oops"
    exits 1 hone tune scale.lua
    says err "slow.cl:1: the reference kernel fails"
'

check "a kernel cannot be its own reference" '
    write_scale "kernel { source = \"scale.cl\", launch = function(s) return { group = { 1 }, groups = { s.n } } end }"
    exits 1 hone tune scale.lua
    says err "scale.lua:8: scale is the kernel being tuned"
'

check "files give the input and the expected output" '
    write_scale "from_file \"y.bin\"" "$from_files"
    floats 0 1 2 3 >x.bin
    floats 1 2 3 4 >y.bin
    finds_one_wrong scale.lua
    floats 1 2 0 4 >y.bin
    exits 1 hone tune scale.lua
    says err "scale.lua:8: the fallback disagrees with this reference: at y(2)"
    exits 1 hone tune scale.lua --size n=5
    says err "x.bin has 16 bytes, but in this problem x is 5 raw elements"
    write_scale "from_file \"y.bin\""
    exits 1 hone tune scale.lua
    says err "scale.lua:3: by is random"
'

check "a spec without a reference is refused, unless no verification is asked for" '
    write_scale
    exits 1 hone tune scale.lua
    says err "must say what y should hold; to go without, give --no-verify"
    exits 1 hone gen scale.lua -o generated
    tune_all scale.lua --no-verify
    test "$(json result statuses) $(json result unverified)" = "{\"ok\":2} 1"
    hone gen scale.lua -o generated --no-verify
    write_scale "$by_function"
    tune_all scale.lua
    test "$(json result statuses.wrong) $(json result best.parameters.ERROR)" = "1 0.0"
    exits 2 hone tune xaxpy --no-verify
'

check "only legal problems are tuned or probed" '
    write_scale "$by_function, legal = function(s) return multiple(s.n, 4) end" "7s/{ 1 }/{ 4 }/; 7s|s.n|s.n // 4|"
    finds_one_wrong scale.lua --size n=64
    exits 2 hone tune scale.lua --size n=6
    says err "scale.lua:8: n=6 is not a legal problem"
'

check "a mistake in an included file, or in the arguments, is named" '
    write_scale "$by_function"
    printf "\nnonsense here;\n" >factor.h
    exits 1 hone tune scale.lua
    says err "factor.h:2: "
    write_scale "$by_function" "3s/\"n\", //"
    exits 1 hone tune scale.lua
    says err "takes 4 arguments, but the plan passes 3"
'

check "arguments are scalars, buffers of any type or local memory, in a plan of several kernels" '
    cat >mixed.cl <<\END
kernel void gather(global const uint *order, global const float3 *points, global float3 *sorted, local float3 *tile)
{
    tile[get_local_id(0)] = points[order[get_global_id(0)]];
    barrier(CLK_LOCAL_MEM_FENCE);
    sorted[get_global_id(0)] = tile[get_local_id(0)];
}
kernel void finish(float2 weights, global const float3 *sorted, global const char4 *bytes, global const half *halves,
                   global float3 *moved, global ulong *keys)
{
    const int i = get_global_id(0);
    moved[i] = weights.y * sorted[i] + vload_half(i, halves);
    keys[i] = (1UL << 62) + (ulong)(256 + bytes[i].w) + LAST_BIT;
}
END
    cat >mixed.lua <<\END
local function buffer(name, type) return typed(array(name, "n"), type) end
return {
  sizes = { n = 16 },
  arguments = {
    typed(scalar "weights", "float2"), filled(buffer("order", "uint"), function(s, i) return s.n - 1 - i end),
    buffer("points", "float3"), buffer("bytes", "char4"), filled(buffer("halves", "half"), 0.5),
    output(buffer("moved", "float3")), output(buffer("keys", "ulong")),
  },
  parameters = { LAST_BIT = { false, true } },
  source = "mixed.cl",
  launch = function(_, s)
    local sorted, tile = scratch(typed(array("sorted", s.n), "float3")), local_memory(typed(array("tile", 1), "float3"))
    return {
      { kernel = "gather", group = { 1 }, groups = { s.n }, arguments = { "order", "points", sorted, tile } },
      { kernel = "finish", group = { 1 }, groups = { s.n },
        arguments = { "weights", sorted, "bytes", "halves", "moved", "keys" } },
    }
  end,
  reference = {
    moved = function(a, i) return a.weights.y * a.points(a.order(i)) + a.halves(i) end,
    keys = function(a, i) return (1 << 62) + 256 + a.bytes(i).w end,
  },
}
END
    finds_one_wrong mixed.lua
'

finish
