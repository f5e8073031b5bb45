#!/bin/sh
# Compiles GEMM with every matrix instruction for the GPUs that have it, and runs the emulation of each. It takes some
# minutes, and needs .ci/install-compilers, ptxas and nvdisasm: `make check-instructions` runs it.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# Each instruction, a precision that uses it, the GPUs to compile for, and what their machine code must contain.
cat >"$scratch/table" <<'END'
half/m16n8k16      half           sm_80,sm_90    HMMA.16816.F32
half/m16n8k8       half           sm_75          HMMA.1688.F32
bfloat16/m16n8k16  bfloat16       sm_80          HMMA.16816.F32.BF16
tf32/m16n8k8       tf32           sm_80,sm_90    HMMA.1688.F32.TF32
double/m8n8k4      complex-double sm_80          DMMA.884
double/m16n8k4     double         sm_90          DMMA.16x8x4
double/m16n8k8     double         sm_90          DMMA.16x8x8
char/m16n8k32      int8           sm_80,sm_90    IMMA.16832.S8.S8
char/m8n8k16       int8           sm_75          IMMA.8816.S8.S8
e4m3/m16n8k32      fp8-e4m3       sm_89          QMMA.16832.F32.E4M3.E4M3
e5m2/m16n8k32      fp8-e5m2       sm_89          QMMA.16832.F32.E5M2.E5M2
char/dp4a          int8           sm_75          IDP.4A.S8.S8
half/wmma-rdna3    half           gfx1100        v_wmma_f32_16x16x16_f16
bfloat16/wmma-rdna3 bfloat16      gfx1151        v_wmma_f32_16x16x16_bf16
char/wmma-rdna3    int8           gfx1100        v_wmma_i32_16x16x16_iu8
half/wmma-rdna4    half           gfx1201        v_wmma_f32_16x16x16_f16
bfloat16/wmma-rdna4 bfloat16      gfx1200        v_wmma_f32_16x16x16_bf16
char/wmma-rdna4    int8           gfx1201        v_wmma_i32_16x16x16_iu8
e4m3/wmma-rdna4    fp8-e4m3       gfx1201        v_wmma_f32_16x16x16_fp8_fp8
e5m2/wmma-rdna4    fp8-e5m2       gfx1201        v_wmma_f32_16x16x16_bf8_bf8
half/mfma          half           gfx908,gfx942  v_mfma_f32_16x16x16_*f16
bfloat16/mfma      bfloat16       gfx90a,gfx950  v_mfma_f32_16x16x16_*bf16
char/mfma          int8           gfx90a         v_mfma_i32_16x16x16i8
char/mfma-cdna3    int8           gfx942         v_mfma_i32_16x16x32_i8
float/mfma         complex-single gfx942         v_mfma_f32_16x16x4_f32
double/mfma        double         gfx90a         v_mfma_f64_16x16x4f64
char/sdot4         int8           gfx906,gfx1030 v_dot4c*_i32_i8
char/sudot4        int8           gfx1100        v_dot4_i32_iu8
half/dpas8         half           dg2            dpas.8x8.(8|M0).*:hf
half/dpas16        half           bmg,pvc        dpas.8x8.(16|M0).*:hf
bfloat16/dpas8     bfloat16       dg2            dpas.8x8.(8|M0).*:bf
bfloat16/dpas16    bfloat16       bmg            dpas.8x8.(16|M0).*:bf
char/dpas8         int8           dg2            dpas.8x8.(8|M0).*:b
char/dpas16        int8           bmg            dpas.8x8.(16|M0).*:b
char/khr-dot       int8           tgllp          dp4a
char/arm-dot       int8           none           none
END

# compiles TARGET TEXT ARGUMENTS...: the variant's GEMM has the text in its machine code, and spills nothing.
compiles() {
    target=$1 text=$2 form=$3
    shift 3
    "$top_srcdir/t/bench/registers.py" -t "$target" -k "xgemm_$form" --assembly xgemm "$@" >code
    tail -n 1 code >>"$scratch/registers"
    grep -q -e "$text" code
    tail -n 1 code | grep "spills 0 B"
}

check "the table has every instruction" '
    (cd "$top_srcdir/templates/instructions" && find . -name "*.lua") | sed "s|^\./||; s/\.lua$//" | sort >shipped
    cut -d " " -f 1 "$scratch/table" | sort | diff shipped -
'

# The instructions take turns at the modes.
set -- N,transb=N T,transb=N N,transb=T T,transb=T
while read -r instruction precision targets text; do
    shape=${instruction#*/} mode=transa=$1
    set -- "$2" "$3" "$4" "$1"
    export shape precision text mode
    needs ptxas nvdisasm
    for target in $(echo "$targets" | sed 's/none//; s/,/ /g'); do
        export target
        check "$instruction is in the code for $target" '
            compiles "$target" "$text" mma -p "$precision" --mode "$mode" --set "FORM=mma,SHAPE=$shape"
        '
    done
    needs device sqlite3
    check "$instruction is right in emulation" '
        hone verify xgemm --emulate -p "$precision" --mode "$mode" --size m=80,n=48,k=144 \
            --set "FORM=mma,SHAPE=$shape,MWG=64,NWG=64" --json >out
        test "$(json out passed)" = 1
    '
done <"$scratch/table"

needs device sqlite3
for precision in half int8; do
    check "seeded configurations of mma are right in $precision" '
        hone verify xgemm --emulate -p "$precision" --size m=66,n=38,k=300 --set FORM=mma,MWG=64 --sample 4 --json >out
        test "$(json out passed)" = 4
    '
done

needs ptxas nvdisasm
for pair in half:HGMMA.64x256x16.F32 int8:IGMMA.64x256x32.S8.S8 tf32:HGMMA.64x256x8.F32.TF32 \
    fp8-e4m3:QGMMA.64x128x32.F32.E4M3.E4M3 fp8-e5m2:QGMMA.64x128x32.F32.E5M2.E5M2; do
    precision=${pair%:*} text=${pair#*:}
    check "wgmma in $precision is in the code for sm_90a, which runs it asynchronously" '
        compiles sm_90a "$text" wgmma -p "$precision" --mode transa=T,transb=N --set FORM=wgmma
    '
done

test ! -f "$scratch/registers" || sed 's/^/# /' "$scratch/registers"
finish
