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

check "attention has forms for tensor cores only where they take its numbers, and give them back" '
    for form in mma wgmma; do
        hone space xattention -p bfloat16 --set FORM=$form --count
        exits 2 hone space xattention -p single --set FORM=$form --count
    done
    echo "return { prefix = \"m\", like = \"half\", input = half, accumulator = float, output = float }" >mixed.lua
    hone space xattention -p ./mixed.lua --set FORM=tiled --count
    exits 2 hone space xattention -p ./mixed.lua --set FORM=mma --count
'

needs clang ptxas

# assembles SPEC PRECISION PARAMETERS
assembles() {
    hone gen "$1" -p "$2" --set "$3" >kernel.cl
    assemble_ptx
}

check_thoroughly "the PTX of the layers assembles" '
    assembles xattention bfloat16 FORM=wgmma,D=64,KB=64
    says kernel.ptx wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16
    assembles xsoftmax single FORM=gpu,RUNS=1,SHUFFLES=true
    says kernel.ptx shfl.sync
'

needs device

check_thoroughly "attention on the tensor cores is right, as an emulation" '
    hone verify xattention -p half --emulate --set FORM=mma,D=32,WARPS=2,TILES=2,KB=32 \
        --size heads=4,kv_heads=2,queries=40,keys=75,head_size=32,value_size=32,causal=1
'

check_thoroughly "attention on the tensor cores is right with split keys and an aligned mask, as an emulation" '
    HONE_PROBES=basic hone verify xattention -p half --emulate --set FORM=mma,D=32,WARPS=1,KB=32 \
        --size heads=2,kv_heads=1,queries=3,keys=532,head_size=32,value_size=24,causal=1,has_mask=1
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
