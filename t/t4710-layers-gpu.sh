#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# refuses ARGUMENTS MESSAGE: a spec with these arguments does not load.
refuses() {
    cat >bad.lua <<END
return { sizes = { n = 4 }, integers = { has_x = { 0, 1 } }, source = "bad.cl", launch = function() end,
  arguments = { $1, output(array("y", "n")) } }
END
    exits 1 hone gen bad.lua
    says err "bad.lua:2: $2"
}

check "a tensor, an optional buffer or one in place is refused at its line if it lacks something" '
    refuses "tensor(\"x\", 1, 2, 3)" "a tensor needs a name and four extents"
    refuses "optional(array(\"x\", \"n\"), \"n\")" "'\''optional'\'' needs"
    refuses "optional(inout(array(\"x\", \"n\")), \"has_x\")" "'\''optional'\'' needs"
    refuses "in_place(array(\"x\", \"n\"), \"z\")" "'\''in_place'\'' needs"
'

check "xlinear is fused into the tensor cores, and what may be in place is not restrict" '
    exits 0 hone gen xlinear -p half --set FORM=wgmma
    says out tanh.approx
    says out "if (has_bias) EACH("
    says out "output_t *extra_R"
    never_says out "restrict C"
'

needs device

check_thoroughly "attention on the tensor cores is right, as an emulation" '
    hone verify xattention -p half --emulate --set FORM=mma,D=32,WARPS=2,TILES=2,KB=32 \
        --size heads=4,kv_heads=2,queries=40,keys=75,head_size=32,value_size=32,causal=1
'

needs oclgrind

# as_gpu COMMAND...: on the simulator, which then takes the defaults for GPUs, in their smallest work-groups.
as_gpu() {
    pose T4 true
    # shellcheck disable=SC2016
    ONLY='' POSED='Adreno 640' POSED_LIMITS='64 64' ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}" \
        on_oclgrind sh -c 'LD_PRELOAD="$0 $LD_PRELOAD" exec "$@"' "$scratch/pose.so" "$@"
}

check_thoroughly "the layers are right in their forms for GPUs, with no race or stray access" '
    as_gpu "$top_builddir/t/t4700-layers" --small >out
    cat out
    never_says out "not ok"
    never_says out SKIP
'

finish
