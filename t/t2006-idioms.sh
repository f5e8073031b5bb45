#!/bin/sh
# Common ways to write a kernel that the winner's check must neither refuse nor crash on, and faults that they can hide.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

unset HONE_PROBES

# adding STATEMENT: writes k.lua, whose kernel runs the statement and then adds a float atomically.
adding() {
    cat >k.cl <<-END
	kernel void k(const int n, global const float *x, global float *sum)
	{
	    const int i = get_global_id(0);
	    if (i >= n)
	        return;
	    $1
	    float old;
	    do
	        old = *(volatile global float *)sum;
	    while (atomic_cmpxchg((volatile global int *)sum, as_int(old), as_int(old + x[i])) != as_int(old));
	}
	END
    cat >k.lua <<-END
	return {
	  sizes = { n = 200 }, arguments = { "n", array("x", "n"), inout(array("sum", 1)) }, source = "k.cl",
	  launch = function(p, s) return { group = { 4 }, groups = { ceil_div(s.n, 4) } } end,
	  reference = function(a)
	    local sum = a.sum(0)
	    for i = 0, a.n - 1 do sum = sum + a.x(i) end
	    return sum
	  end,
	  terms = function(s) return s.n end,
	}
	END
}

# looking_up TYPE EXPRESSION: writes k.lua, whose kernel should give y = table[x] + seed. The seed has the type, and the
# expression stands for it where BUG is set.
looking_up() {
    cat >k.cl <<-END
	kernel void k(const int n, const $1 seed, global const uint *x, global const int *table, global long *y)
	{
	    const int i = get_global_id(0);
	    y[i] = table[x[i]] + (long)(BUG ? $2 : seed);
	}
	END
    cat >k.lua <<-END
	return {
	  sizes = { n = 200 }, source = "k.cl", parameters = { BUG = { false, true } },
	  arguments = {
	    "n", typed(scalar "seed", "$1"), typed(array("x", "n"), "uint"), typed(array("table", 128), "int"),
	    output(typed(array("y", "n"), "long")),
	  },
	  launch = function(p, s) return { group = { 1 }, groups = { s.n } } end,
	  reference = function(a, i) return a.table(a.x(i)) + a.seed end,
	}
	END
}

check "a table for hone_search has large integers only if the reference can take them" '
    looking_up int seed
    exits 0 hone gen k.lua -o indexed --candidates 2
    exits 1 grep -r "whole-range integers" indexed
    grep -rq "large scalars" indexed
    sed -i "s/a.x(i))/a.x(i) % 128)/" k.lua
    exits 0 hone gen k.lua -o wrapped --candidates 2
    grep -rq "whole-range integers" wrapped
'

needs device

check_thoroughly "a scalar that is kept in too narrow a type is seen" '
    for narrowing in "ulong (uint)seed" "int (uchar)seed" "uchar (char)seed"; do
        looking_up $narrowing
        exits 0 hone verify k.lua --set BUG=false
        exits 1 hone verify k.lua --set BUG=true
        says err "with large scalars: y("
    done
'

needs device oclgrind

check_thoroughly "the load before a compare-and-swap is no race, and hides no invalid read" '
    unset HONE_OCLGRIND
    adding ""
    exits 0 hone verify k.lua
    says err "atomics hide any race"
    adding "volatile float next = x[i + 1];"
    exits 1 hone verify k.lua
    says err "Oclgrind reports: Invalid read"
'

check_thoroughly "a race across a barrier for local memory names the fence that is missing" '
    unset HONE_OCLGRIND
    cat >k.cl <<-END
	kernel void k(global float *y)
	{
	    const float partner = y[get_global_id(0) ^ 1];
	    barrier(CLK_LOCAL_MEM_FENCE);
	    y[get_global_id(0)] = partner;
	}
	END
    cat >k.lua <<-END
	return {
	  sizes = {}, arguments = { inout(array("y", 2)) }, source = "k.cl",
	  reference = function(a, i) return a.y(i ~ 1) end,
	  launch = function() return { group = { 2 }, groups = { 1 } } end,
	}
	END
    exits 1 hone verify k.lua
    says err "needs CLK_GLOBAL_MEM_FENCE"
    sed -i s/LOCAL/GLOBAL/ k.cl
    exits 0 hone verify k.lua
'

check "counters are zero at each call, and a kernel that leaves one set is wrong" '
    cat >k.cl <<-END
	kernel void k(const int n, global uint *tickets, global int *last)
	{
	    if (atomic_inc(tickets + 1) + 1 == n) {
	        *last = n;
	        tickets[1] = LEFT;
	    }
	}
	END
    cat >k.lua <<-END
	return {
	  sizes = { n = 20 }, arguments = { "n", output(typed(array("last", 1), "int")) }, source = "k.cl",
	  parameters = { LEFT = { 0, 1 } },
	  launch = function(p, s)
	    return { group = { 1 }, groups = { s.n }, arguments = { "n", counters("tickets", 2), "last" } }
	  end,
	  reference = function(a) return a.n end,
	}
	END
    hone verify k.lua --set LEFT=0
    exits 1 hone verify k.lua --set LEFT=1
    says err "did not set counter 1 back to zero"
'

finish
