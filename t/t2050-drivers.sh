#!/bin/sh
# What differs between drivers: the spelling of a multiply-add, the names of devices, clocks, and limits on work-groups.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# A spec whose kernel does much needless work if HONE_FMA is fma, as a driver that has no such instruction does.
write_spec() {
    cat >scale.lua <<'END'
return {
  sizes = { n = 256 },
  arguments = { scalar "alpha", inout(array("x", "n")) },
  parameters = { WGS = { 8, 16 } },
  template = "scale.cl",
  launch = function(p, s) return { group = { 1, p.WGS }, groups = { 1, ceil_div(s.n, p.WGS) } } end,
  reference = function(a, i) return a.alpha * a.x(i) + a.x(i) end,
}
END
    cat >scale.cl <<'END'
${helpers}
#define QUOTED(word) #word
#define SPELLING(word) QUOTED(word)

${kernel "scale"}
{
    const int i = get_global_id(1);
    const bool is_fma = SPELLING(HONE_FMA)[sizeof SPELLING(HONE_FMA) - 2] == 'a';
    for (volatile int waste = is_fma ? 20000 : 0; waste > 0; waste--)
        continue;
    if (i < n)
        store(mul_add(from_scalar(alpha), load_output(x + i), load_output(x + i)), x + i);
}
END
}

check "MUL_ADD is a build option of any spec, and no part of its space" '
    write_spec
    hone gen scale.lua >default
    hone gen scale.lua --set MUL_ADD=mad >respelt
    says default "return HONE_FMA(a, b, c);"
    never_says default -DHONE_FMA
    says respelt "(options \"-DHONE_FMA=mad\")"
    test "$(hone space scale.lua --count)" = "$(hone space scale.lua --set MUL_ADD=mad --count)"
    exits 2 hone gen scale.lua --set MUL_ADD=other
    says err "its values are fma, mad"
    sed -i "s/WGS = {/MUL_ADD = { \"own\" }, &/" scale.lua
    hone gen scale.lua --set MUL_ADD=own >own
    never_says own -DHONE_FMA
'

check "narrower fallbacks are in the table, may be named, and are never searched" '
    write_spec
    sed -i "s/^  template/  narrower = { { WGS = 1 } },\n&/" scale.lua
    hone space scale.lua --count | grep -w 2
    hone gen scale.lua --set WGS=1 | grep "(group 1 1)"
    hone gen scale.lua -o tuned
    grep -r -q "WGS=1\"" tuned
    sed -i "s/{ WGS = 1 }/{ WGZ = 1 }/" scale.lua
    exits 1 hone gen scale.lua -o tuned
    says err "scale.lua:5: there is no parameter WGZ"
'

needs device sqlite3

check "a search finds that the other spelling is faster, and keeps to it" '
    write_spec
    exits 0 hone tune scale.lua --evals 10 --jobs 1 --json
    test "$(json out best.parameters.MUL_ADD)" = mad
    test "$(json out evaluations)" = 3
    hone explain scale.lua | grep -A1 "^chosen" | grep MUL_ADD=mad
'

check "a GPU without rows takes a product of one column to gemv, batched or not" '
    for batch in 1 12; do
        pose "RTX 5090" hone explain xgemm --size m=1024,n=1,k=640,batch=$batch | grep -A1 "^chosen" | grep FORM=vector
    done
'

check "scratch space with no elements reaches the kernel as a null pointer" '
    echo "kernel void has(global float *y, global float *space) { y[0] = space != 0; }" >has.cl
    cat >has.lua <<END
return {
  sizes = { n = 2 }, arguments = { "n", output(array("y", 1)) }, source = "has.cl", parameters = { A = { 1 } },
  launch = function(p, s)
    return { group = { 1 }, groups = { 1 }, arguments = { "y", scratch(array("space", s.n - 1)) } }
  end,
  reference = function(a) return a.n > 1 and 1 or 0 end,
}
END
    hone bench has.lua --size n=1
    hone bench has.lua --size n=2
'

# on_slow_host LAUNCHES [COMMAND...]: the least time, in microseconds, of a call that is so many launches of no work.
on_slow_host() {
    echo 'kernel void idle(global float *y) { y[0] = 1; }' >idle.cl
    cat >idle.lua <<END
local step = { kernel = "idle", group = { 1 }, groups = { 1 } }
return {
  sizes = { n = 1 }, arguments = { output(array("y", "n")) }, source = "idle.cl", parameters = { A = { 1 } },
  launch = function() return { step, $1 > 1 and step or nil } end, reference = function() return 1 end,
}
END
    shift
    GPU_EXTENSION=cl_khr_device_uuid GPU_NUMBER=7 "$@" hone bench idle.lua |
        sed -n 's/.* from \([0-9.]*\) to .*/\1/p' | awk '{ printf "%d", 1000 * $1 }'
}

check "a GPU's own clock leaves out a slow host, unless it miscounts or a call is several launches" '
    preload posing-gpu
    preload slow-host
    LD_PRELOAD="$LD_PRELOAD $PWD/posing-gpu.so"
    test "$(on_slow_host 1)" -lt 1000
    test "$(on_slow_host 2)" -ge 2000
    test "$(on_slow_host 1 env TICK=40)" -ge 1000
'

check "a configuration that is too long in one dimension costs no evaluation" '
    write_spec
    export POSED_LIMITS="1024 1024 1024 8 1"
    exits 0 pose "Adreno 740" hone tune scale.lua --evals 5 --jobs 1 --json
    test "$(json out evaluations)" = 1
    says err "needs 16 work-items in dimension 1"
'

check "nor does one that is over its kernel's own limit, in this search or when it is resumed" '
    write_spec
    sed -i "s/{ 8, 16 }/{ 8, 16, 32, 4 }/" scale.lua
    export POSED_LIMITS="1024 8 1024 1024 1024"
    for evaluations in 2 3; do
        exits 0 pose "Mali-G52" hone tune scale.lua --evals $evaluations --strategy exhaustive --jobs 1 --json
        test "$(json out evaluations)" = 2
        says err "do not fit: 2; the first needs work-groups of 16, and the driver allows its kernel scale 8"
    done
    test "$(store "SELECT count(*) FROM points WHERE status = \"unfit\"")" = 2
'

check_thoroughly "hone verify checks the defaults of other devices, and the narrower fallbacks" '
    write_spec
    sed -i "s/^  template/  suits = \"gpu\", narrower = { { WGS = 1 } },\
        defaults = { { parameters = { WGS = 16 }, families = { \"mali\" } } },\n&/" scale.lua
    sed -i "s/if (i < n)/if (i < n - (\${WGS} != 8))/" scale.cl
    hone verify scale.lua
    exits 1 hone verify scale.lua --defaults gpu
    grep "^wrong .* WGS=16" err
    exits 1 hone verify scale.lua --defaults fallback
    grep "^wrong .* WGS=1$" err
    hone verify scale.lua --defaults cpu | grep "no defaults for a cpu"
    exits 2 hone verify scale.lua --defaults gpu --sample 1
'

check "a row under a name that Hone 0.1 gave is checked and used on its device, until a new one replaces it" '
    write_spec
    pose "Adreno 740" hone tune scale.lua --evals 1 --jobs 1
    store "UPDATE winners SET architecture = char(), device = substr(device, 1, 19), source_hash = char()"
    rm "$HONE_HOME"/bundles/*
    exits 0 pose "Adreno 740" hone explain scale.lua
    says err "checking 1 row"
    grep "^chosen *bundle .*tier: device" out
    test "$(store "SELECT device, status FROM winners")" = "QUALCOMM Adreno(TM)|verified"
    pose "Adreno 740" hone tune scale.lua --evals 1 --jobs 1
    pose "Adreno 740" hone explain scale.lua | grep -A2 "^chosen" | grep "Adreno(TM) 740 measured"
'

check_thoroughly "kernels stay right with the volatile structs that older Mesas need" '
    hone gen xger -p complex-single | grep "struct { HONE_VOLATILE float re, im; } number;"
    hone gen xasum | grep "define struct volatile struct"
    pose "Adreno 630, Mesa" hone verify xasum -p complex-single --size n=999 --mode summed=magnitudes --set FORM=general
'

check_thoroughly "a GPU whose kernels get groups of one can be timed and tuned" '
    export POSED_LIMITS="256 1 256 256 256"
    pose "Mali-G52" hone bench xdot --size n=999 | grep WGS1=1,
    exits 0 pose "Mali-G52" hone tune xdot --size n=999 --evals 1 --jobs 1
'

finish
