#!/bin/sh
# The winner's check refuses subtly wrong kernels and passes their right twins; and times are those that programs get.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

unset HONE_PROBES
subtle=$top_srcdir/t/fixtures/subtle

# twins KERNEL WAY: the wrong twin is refused, and the right one passes with no probe left out.
twins() {
    if grep -q "case $2: // Oclgrind" "$subtle/$1.cl"; then unset HONE_OCLGRIND; fi
    exits 0 hone verify "$subtle/$1.lua" --set "WAY=$2,BUG=false" --jobs 1
    never_says err "left out"
    exits 1 hone verify "$subtle/$1.lua" --set "WAY=$2,BUG=true" --jobs 1
    says out "0 right, 1 failed"
}

# doubling BODY: writes k.lua, whose kernel should give y = 2 x. Its default is slow.
doubling() {
    cat >k.cl <<-END
	kernel void k(const int n, global const float *x, global float *y)
	{
	    const int i = get_global_id(0);
	    for (volatile int wasted = 0; wasted < (FAST ? 0 : 50000); wasted++)
	        continue;
	    $1
	}
	END
    cat >k.lua <<-END
	return {
	  sizes = { n = 200 }, arguments = { "n", array("x", "n"), output(array("y", "n")) }, source = "k.cl",
	  parameters = { FAST = { 0, 1 } },
	  launch = function(p, s) return { group = { 1 }, groups = { s.n } } end,
	  reference = function(a, i) return 2 * a.x(i) end,
	}
	END
}

for kernel in update reduce integers; do
    sed -n 's|^ *case \([0-9]*\): // |\1 |p' "$subtle/$kernel.cl" >"$scratch/ways"
    while read -r way fault; do
        case $fault in Oclgrind:*) needs device oclgrind ;; *) needs device ;; esac
        case $kernel$way in update5 | reduce2 | reduce11 | integers4) how=check ;; *) how=check_thoroughly ;; esac
        $how "$kernel is refused if it ${fault#Oclgrind: }, and its twin is not" "twins $kernel $way"
    done <"$scratch/ways"
done

needs device oclgrind

check "Oclgrind's report is shown, at the template's line" '
    unset HONE_OCLGRIND
    exits 1 hone verify "$subtle/update.lua" --set WAY=16,BUG=true --jobs 1
    says err "Oclgrind reports: Invalid read"
    says err "update.cl:$(($(grep -n "case 16" "$subtle/update.cl" | cut -d: -f1) + 1)):"
'

check_thoroughly "work-groups that wait for each other through atomics and fences are not refused for a race" '
    unset HONE_OCLGRIND
    doubling "y[i] = 2 * x[i]; mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_or((global int *)y, 0);"
    exits 0 hone verify k.lua --set FAST=1
'

needs device sqlite3

check_thoroughly "a probe above the tuned size is made, and its message gives the index and both values" '
    doubling "y[i] = FAST && i == 150 ? 77 : 2 * x[i];"
    exits 0 hone tune k.lua --size n=100 --evals 2 --jobs 1 --json
    test "$(json out best.parameters.FAST)" = 0
    store "SELECT message FROM points WHERE status = '\''wrong'\''" >message
    grep -E "^at n=[0-9]{3} with .*: y\(150\) is 77 where -?[248] is expected$" message
'

check_thoroughly "a probe that the fallback cannot pass is left out and reported, as is an Oclgrind that cannot run" '
    doubling "y[i] = 2 * clamp(x[i], -100.0f, 100.0f);"
    HONE_OCLGRIND=false exits 0 hone tune k.lua --evals 2 --jobs 1
    grep "^winner *FAST=1" out
    grep "^checked .* probes, 2 left out, but not under Oclgrind" out
    grep "^left out .*with floats of differing size: .*the fallback disagrees" out
'

check_thoroughly "a fallback that crashes on large integers costs only those probes" '
    doubling "y[i] = 2 * x[i]; if (as_int(x[i]) > 500) y[1L << 44] = 0;"
    sed -i "s/float \*/int */g" k.cl
    sed -i "s/array(\"[xy]\", \"n\")/typed(&, \"int\")/g" k.lua
    exits 0 hone tune k.lua --evals 2 --jobs 1
    grep "^winner *FAST=1" out
    grep "^left out .*whole-range integers: the fallback failed on milder data" out
'

check_thoroughly "a variant that applies to no probe has not passed" '
    doubling "volatile local float copy[FAST ? 1 << 24 : 1]; copy[0] = x[i]; y[i] = 2 * copy[0];"
    exits 1 hone verify k.lua --set FAST=1
    says out "0 right"
'

check_thoroughly "a default that does not build gives way to a right configuration, which programs then get" '
    doubling "y[i] = (FAST == 1 && n == 1 ? 3 : 2) * x[i]; char unbuilt[FAST ? 1 : -1];"
    sed -i "s/{ 0, 1 }/{ 0, 1, 2 }/" k.lua
    exits 0 hone tune k.lua --evals 3 --jobs 1
    grep "^before *unbuilt" out
    grep "^winner *FAST=2" out
    exits 0 hone bench k.lua
    says out FAST=2
'

check_thoroughly "every timed call finds the initial data in a buffer that it updates" '
    doubling "if (y[i] == -7) y[1L << 44] = 0; y[i] = -7;"
    sed -i "s/output(/inout(/; s/2 \* a.x(i)/-7/" k.lua
    HONE_PROBES=basic exits 0 hone tune k.lua --evals 2 --jobs 1 --json
    test "$(json out statuses.ok)" = 2
    sed -i "s/  reference/  elements = function(s) return s.n end, &/" k.lua
    HONE_PROBES=basic exits 0 hone tune k.lua --evals 2 --jobs 1 --cold --json
    test "$(json out statuses.ok)" = 2
'

finish
