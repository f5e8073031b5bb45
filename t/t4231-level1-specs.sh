#!/bin/sh
# The element-wise and reduction templates, real arguments and host arrays, as specs see them.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

write_count() {
    cat >count.lua <<'END'
local reduction = include "common/reduction.lua"
return reduction {
  sizes = { n = 3000 },
  arguments = { scalar "limit", typed(output(vector("above", 1)), "uint"), output(vector("sum", 1)), vector("x", "n") },
  state = { above = "index", sum = "number" },
  map = "term.above = x > limit ? (index${W})1 : 0; term.sum = x;",
  combine = "total.above += term.above; total.sum += term.sum;",
  finish = "*above = total.above; store(total.sum * limit, sum);",
  reference = {
    above = function(a)
      local count = 0
      for i = 0, a.n - 1 do count = count + (a.x(i) > a.limit and 1 or 0) end
      return count
    end,
    sum = function(a)
      local sum = 0
      for i = 0, a.n - 1 do sum = sum + a.x(i) end
      return sum * a.limit
    end,
  },
}
END
}

check "a malformed reduction is refused with its file and the cause" '
    for fault in "s/\"index\"/\"text\"/:field '"'above'"'" "/combine/d:needs a" "s/\"x\", \"n\"/\"x\", 9/:no argument is a vector" \
        "s/vector(\"x\", \"n\")/inout(&)/:unlike x"; do
        write_count
        sed -i "${fault%:*}" count.lua
        exits 1 hone gen count.lua
        says err "count.lua:"
        says err "${fault##*:}"
    done
'

check "a host array must be an input, and a table of offsets needs its batches" '
    for fault in "s/host_array([^)]*)/inout(&)/:in host memory" "s/offsets_of(\"x\"/offsets_of(\"w\"/:needs a vector or a matrix w"; do
        sed "${fault%:*}" "$top_srcdir/kernels/level1/xaxpy_batched.lua" >many.lua
        exits 1 hone gen many.lua
        says err "many.lua:"
        says err "${fault##*:}"
    done
'

check "a spec is left out of the precisions in which it makes no sense" '
    exits 1 hone gen xrotm -p complex-single
    says err "must compare"
    exits 1 hone gen xnrm2 -p int8
    says err "must divide"
'

check "the other routines have the rows of xaxpy and xdot" '
    for pair in xswap:xaxpy xaxpy_batched:xaxpy xnrm2:xdot xiamax:xdot; do
        grep -rq "borrowed from ${pair#*:}" "$top_builddir/generated/routines/${pair%:*}-tables"
    done
'

needs device sqlite3

check_thoroughly "in double, the references of long sums are as exact as the kernels" '
    for kernel in xasum xnrm2; do
        HONE_PROBES=basic hone verify $kernel -p double --set FORM=general
    done
'

check_thoroughly "a reduction may have scalars and several outputs" '
    write_count
    exits 0 hone verify count.lua --set FORM=cpu --jobs 1
    says out "1 right"
'

check_thoroughly "a plan passes a real scalar to a spec that takes a complex one" '
    cat >realscal.lua <<-END
	return {
	  sizes = { n = 40 }, calls = { "xscal" }, template = "empty.cl",
	  arguments = { typed(scalar "alpha", "real"), inout(vector("x", "n")) },
	  launch = function(_, s) return call("xscal", { n = s.n, alpha = s.alpha, x = s.x }) end,
	  reference = function(a, i) return a.alpha * a.x(i) end,
	}
	END
    echo "kernel void unused(void) {}" >empty.cl
    exits 0 hone verify realscal.lua -p complex-double --jobs 1
    says out "1 right"
'

needs oclgrind sqlite3
export ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}"

check "the entry points have no race and no stray access on the simulator" '
    on_oclgrind "$top_builddir/t/t4230-level1" --small >out
    cat out
    says out "ok 1 "
'

check_thoroughly "nor have the GPU forms of reductions whose states have several fields" '
    for each in xnrm2:complex-single xiamax:double; do
        on_oclgrind hone verify "${each%:*}" -p "${each#*:}" --size n=1200 --jobs 1 \
            --set FORM=gpu,WGS1=128,WGS2=256,WPT=2 >out
        says out " 0 failed"
    done
'

finish
