#!/bin/sh
# Matrix instructions: their files, their emulations, and where GEMM uses them. t/instructions.sh goes through them all.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

shipped=$top_srcdir/templates/instructions

# Writes warps.lua and warps.cl, the manual's example.
example() {
    for name in warps.lua warps.cl; do
        sed -n "/^<!-- file: $name -->/,/^\`\`\`\$/p" "$top_srcdir/docs/instructions.md" | sed '1,2d;$d' >$name
    done
}

# own_instruction SED-SCRIPT: the example, on an edited copy of an instruction.
own_instruction() {
    example
    sed -i 's/instructions()/instructions { "mine.lua" }/' warps.lua
    sed "$1" "$shipped/half/mfma.lua" >mine.lua
}

# emulated PRECISION TRANSA TRANSB SIZES PARAMETERS
emulated() {
    hone verify xgemm --emulate -p "$1" --mode "transa=$2,transb=$3" --size "$4" --set "FORM=mma,$5" --json >out
    test "$(json out passed)" = 1
}

check "every shipped layout agrees with an independent description" '
    hone space "$top_srcdir/t/fixtures/layouts.lua" --count 2>compared
    (cd "$shipped" && find . -name "*.lua") | sed "s|^\./||; s/\.lua$//" | sort >all
    sort -u compared | diff all -
'

check "a mistake in the file of an instruction is reported at its line" '
    own_instruction ""
    hone gen warps.lua -p half | grep __builtin_amdgcn_mfma
    own_instruction "/^  c = /s/ \* 4 + i/ * 2 + i/"
    exits 1 hone gen warps.lua -p half
    says err "mine.lua:11: element 0 of lane 16 is (2, 0), which is held twice"
    own_instruction "/^  a = /s/lane % 16,/lane,/"
    exits 1 hone gen warps.lua -p half
    says err "which is outside A"
    own_instruction "s/lanes = 64/lanes = 48/"
    exits 1 hone gen warps.lua -p half
    says err "mine.lua:7: '\''lanes'\'' must be a power of two"
    own_instruction "s/lanes = 64/lanes = 2/"
    exits 1 hone gen warps.lua -p half
    says err "a lane must hold 1 to 16 registers"
    own_instruction "s/factor = \"half\"/factor = \"f16\"/"
    exits 1 hone gen warps.lua -p half
    says err "mine.lua:8: there is no number format"
    own_instruction "s/  call = /  cal = /"
    exits 1 hone gen warps.lua -p half
    says err "mine.lua:12: an instruction has no field"
    echo "return { like = \"mine.lua\" }" >mine.lua
    exits 1 hone gen warps.lua -p half
    says err "in a circle"
    rm mine.lua
    exits 1 hone gen warps.lua -p half
    says err "warps.lua:1: cannot find the instruction"
'

check "a precision gets the instructions of its formats, unless its arithmetic is its own" '
    echo "return { prefix = \"w\", like = \"half\", input = half, accumulator = float, output = float }" >wide.lua
    hone gen xgemm -p ./wide.lua --set FORM=mma | grep "mma.sync.*f32.f16.f16.f32"
    sed "s/return a + b;/return max(a, b);/; s/\"i8\"/\"t\"/" "$top_srcdir/templates/precisions/int8.lua" >tropical.lua
    exits 2 hone gen xgemm -p ./tropical.lua --set FORM=mma
    exits 2 hone gen xgemm -p ./tropical.lua --set FORM=wgmma
'

check "a precision that describes its tensor cores as in Hone 0.1 keeps them" '
    cat >old.lua <<END
return {
  prefix = "o", like = "half", accumulator = float,
  input = floating {
    opencl = "ushort", bytes = 2, fraction_bits = 7,
    widen = function(bits, W) return ("as_float%s(convert_uint%s(%s) << 16)"):format(W, W, bits) end,
    narrow = function(bits, x, W) return ("%s = convert_ushort%s(as_uint%s(%s) >> 16);"):format(bits, W, W, x) end,
  },
  hardware = {
    mma = { factor = "bf16", sum = "f32", shapes = { { name = "m16n8k16", sm = 80 } } },
    wgmma = { factor = "bf16", sum = "f32" },
  },
}
END
    hone gen xgemm -p ./old.lua --set FORM=mma | grep "m16n8k16.row.col.f32.bf16.bf16.f32"
    hone gen xgemm -p ./old.lua --set FORM=wgmma | grep "k16.f32.bf16.bf16"
'

check "wgmma transposes just those 8-bit and tf32 operands that are not k-major" '
    hone gen xgemm -p int8 --mode transa=T,transb=N --set FORM=wgmma >out
    says out m64n256k32.s32.s8.s8
    never_says out xgemm_transpose
    hone gen xgemm -p tf32 --mode transa=T,transb=T --set FORM=wgmma >out
    says out B_transposed
    never_says out A_transposed
    hone gen xgemm -p half --mode transa=N,transb=T --set FORM=wgmma >out
    never_says out xgemm_transpose
'

check_thoroughly "a precision of your own gets the instructions that have run on hardware, and no others, untuned" '
    cat >eight.lua <<END
local e4m3 = floating { name = "e4m3", bytes = 1, fraction_bits = 3, infinities = false }
return { prefix = "q", like = "fp8-e4m3", input = e4m3, accumulator = float, output = half }
END
    hone gen xgemm -p ./eight.lua -o plain
    grep -r -q "mma.sync.*e4m3" plain
    grep -r -q "wgmma.mma_async.*e4m3" plain
    exits 1 grep -r -q __builtin_amdgcn_wmma plain
    hone gen xgemm -p ./eight.lua --set FORM=mma,SHAPE=wmma-rdna4 | grep __builtin_amdgcn_wmma
'

needs device sqlite3

check "hone devices says which precisions have instructions waiting" '
    waiting() {
        pose "$1" hone devices --json >out
        test "$(json out "devices[0].instructions_waiting" | tr -d "[]\"")" = "$2"
    }
    waiting H100 ""
    waiting T4 ""
    waiting MI210 bfloat16,complex-double,complex-single,double,half,int8,single
    waiting "RX 7900 XTX, Mesa" int8
    waiting "Apple M1" ""
    pose "Arc A770" hone devices | grep "hone tune xgemm --device 0 --precision bfloat16,half,int8"
'

check "an instruction needs its device, unless it is emulated" '
    example
    exits 2 hone verify warps.lua -p half --set SHAPE=wmma-rdna3
    says err "SHAPE=wmma-rdna3 needs AMD"
    exits 2 hone verify warps.lua -p half --emulate
    says err "--emulate needs --set or --sample"
'

check "mma is right on the emulations of mma.sync, ldmatrix and cp.async" '
    emulated half N N m=40,n=36,k=72 MWG=32,NWG=32,STAGES=3
'

check_thoroughly "mma is right where its tiles pass through registers, and are packed" '
    emulated int8 N T m=48,n=40,k=80 SHAPE=dpas16,MWG=32,NWG=32
'

check_thoroughly "mma is right on transposed copies" '
    emulated fp8-e4m3 N T m=70,n=36,k=75,batch=2 MWG=32,NWG=32,ALIGN=true
'

check_thoroughly "mma is right on complex numbers" '
    emulated complex-double C N m=20,n=36,k=30 MWG=32,NWG=32
'

check_thoroughly "the emulation shows a wait that is missing" '
    mkdir xgemm
    cp "$top_srcdir/kernels/xgemm.lua" hasty.lua
    sed "s/STAGES - 2/STAGES - 1/" "$top_srcdir/templates/xgemm/mma-async.cl" >xgemm/mma-async.cl
    exits 1 hone verify hasty.lua --emulate -p double --mode transa=N --size m=8,n=8,k=24 --set FORM=mma,MWG=32,NWG=32
    says err "wrong "
'

check_thoroughly "the emulation shows an element in the wrong lane" '
    example
    sed -i "s/matrix_b_column(id, i)/matrix_b_column(id % 16 + id \/ 16, i)/" warps.cl
    exits 1 hone verify warps.lua -p half --set SHAPE=wmma-rdna3 --emulate
    says err "disagrees with this reference"
'

needs oclgrind sqlite3

check_thoroughly "Oclgrind runs an emulation" '
    example
    on_oclgrind hone verify warps.lua -p int8 --size m=16,n=16,k=32 --set SHAPE=m16n8k32 --emulate
'

finish
