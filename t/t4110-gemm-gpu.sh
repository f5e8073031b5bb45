#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# Small blocks of sums, which a CPU's driver compiles quickly.
small=FORM=tiled,MWG=32,NWG=32,KWG=16,MDIMC=8,NDIMC=8,KDIMC=2
layered=FORM=tiled,MWG=16,NWG=16,KWG=64,MDIMC=4,NDIMC=4,KDIMC=16
thin=FORM=tiled,MWG=1,NWG=64,KWG=32,MDIMC=1,NDIMC=16,KDIMC=8
export small layered thin

# right PRECISION TRANSA TRANSB SIZES PARAMETERS [WRAPPER]
right() {
    ${6-} hone verify xgemm -p "$1" --mode "transa=$2,transb=$3" --size "$4" --set "$5" --json >out
    test "$(json out passed)" -ge 1
}

# assembles PRECISION TRANSA TRANSB PARAMETERS
assembles() {
    hone gen xgemm -p "$1" --mode "transa=$2,transb=$3" --set "$4" >kernel.cl
    # NVIDIA's compiler takes plain pointers as generic ones, as OpenCL 2.0 does, but not parameters that are arrays.
    clang -x cl -cl-std=CL2.0 -cl-no-stdinc -include opencl-c.h -target nvptx64--nvidiacl -fsyntax-only kernel.cl
    assemble_ptx
}

check "only the precisions that tensor cores compute in have those forms" '
    for precision in half bfloat16 int8 fp8-e4m3 fp8-e5m2 tf32; do
        hone space xgemm -p $precision --set FORM=mma --count
        hone space xgemm -p $precision --set FORM=wgmma --count
    done
    hone space xgemm -p complex-double --set FORM=mma,SHAPE=m8n8k4 --count
    exits 2 hone space xgemm -p single --set FORM=mma,SHAPE=m16n8k8 --count
    exits 2 hone space xgemm -p single --set FORM=wgmma --count
    exits 2 hone space xgemm -p double --set FORM=wgmma --count
    hone gen xgemm -p complex-single --set FORM=dmma | grep "(need .* device.fast_double)"
    exits 2 hone gen xgemm -p tf32 --set FORM=dmma
'

check "wgmma has every configuration that Hone 0.1 had, and none that lacks registers or local memory" '
    hone space xgemm -p half --set FORM=wgmma,TEAMS=1,SPLITK=0 >space
    for tile in 64,64,8 64,128,8 64,256,5 128,256,4 192,128,5 256,64,5 256,128,4; do
        grep -q "MWG=${tile%%,*},NWG=$(echo "$tile" | cut -d , -f 2),SPLITK=0,STAGES=${tile##*,}," space
    done
    hone gen xgemm -p half --set FORM=wgmma,MWG=64,NWG=256,STAGES=5 >out
    test "$(sed -n "s/.*need \"\([0-9]*\) bytes of local memory.*/\1/p" out)" -le $((227 * 1024))
    exits 2 hone gen xgemm -p half --set FORM=wgmma,MWG=256,NWG=192,STAGES=3
    exits 2 hone gen xgemm -p half --set FORM=wgmma,MWG=256,NWG=128,TEAMS=2
'

check "wgmma takes one launch, even where it copies operands and splits k" '
    hone gen xgemm -p half --set FORM=wgmma,SPLITK=1 >out
    test "$(grep -c "(launch " out)" = 1
'

needs device sqlite3

check_thoroughly "the aligned copies of wgmma are right for elements of each size" '
    hone verify "$top_srcdir/t/fixtures/realign.lua" -p half --size m=531,n=13,batch=2 --set NWG=64
    hone verify "$top_srcdir/t/fixtures/realign.lua" -p int8 --size m=37,n=150,batch=3 --set NWG=128
    hone verify "$top_srcdir/t/fixtures/realign.lua" -p single --size m=3,n=401 --set NWG=64
'

check_thoroughly "tiled is right at edges and in batches, with narrow and wide loads" '
    right single N N m=70,n=45,k=37,batch=2 $small
    right half T T m=68,n=44,k=36 $small,VWM=4,VWN=4,FETCH=late
    right complex-single C C m=34,n=46,k=38 $small,VWM=2
'

check_thoroughly "tiled copies whichever operands are not aligned" '
    right int8 T N m=67,n=45,k=35,batch=2 FORM=tiled,MWG=128,NWG=64,NDIMC=8,VWM=4,VWN=4,ALIGN=true
'

check_thoroughly "tiled splits a deep product, and adds up every term" '
    right single T N m=9,n=7,k=65537 $layered,SPLITK=8
    right complex-double N T m=1,n=65,k=1000,batch=2 FORM=tiled,MWG=1,NWG=32,KWG=16,MDIMC=1,NDIMC=32,KDIMC=4,SPLITK=8
'

check_thoroughly "seeded configurations of tiled are right" '
    hone verify xgemm -p double --size m=66,n=38,k=150 --set FORM=tiled,MWG=32 --sample 2 --json >out
    test "$(json out passed)" = 2
'

check_thoroughly "dmma is right on its emulation, where a tile is left over and is cut into slices" '
    hone verify xgemm --emulate -p complex-single --mode transa=N,transb=C --size m=9,n=14,k=701,batch=3 \
        --set FORM=dmma,MWG=16,NWG=16,KWG=32,MWARPS=1,NWARPS=1,KWARPS=4,SPLITK=2 --json >out
    test "$(json out passed)" = 1
'

needs oclgrind sqlite3

check_thoroughly "tiled has no race and stays inside its buffers" '
    right single N T m=1,n=5,k=130 $thin,SPLITK=8 on_oclgrind
'

needs clang ptxas

check "the PTX of mma assembles for each kind of operand" '
    assembles bfloat16 N T FORM=mma,MWG=32,NWG=32,ALIGN=true
    says kernel.ptx mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
    assembles double T N FORM=mma,MWG=32,NWG=32,KWG=16,SHAPE=m16n8k8,SPLITK=1
    says kernel.ptx mma.sync.aligned.m16n8k8.row.col.f64
    assembles complex-double C N FORM=mma,MWG=32,NWG=32
    says kernel.ptx mma.sync.aligned.m8n8k4.row.col.f64
'

check_thoroughly "the PTX of dmma assembles" '
    assembles single T T FORM=dmma,MWG=48,NWG=64,MWARPS=1,NWARPS=2,KWARPS=2
    says kernel.ptx mma.sync.aligned.m16n8k4.row.col.f64
    says kernel.ptx atom.acq_rel.gpu
'

check_thoroughly "the PTX of wgmma assembles both before and after its edits" '
    assembles bfloat16 N N FORM=wgmma,MWG=96,NWG=128,TEAMS=2
    says kernel.ptx cvt.rn.bf16x2.f32
    assembles half T T FORM=wgmma,MWG=64,NWG=64,SPLITK=1
    says kernel.ptx wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16
    sed -e "s/^\.version .*/.version 8.6/" -e "s/^\.target sm_80/.target sm_90/" built.ptx >unedited.ptx
    ptxas --compile-only -O1 -arch=sm_90 unedited.ptx -o unedited.o
'

finish
