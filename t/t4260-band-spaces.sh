#!/bin/sh
# The spaces of the specs for banded, symmetric and triangular matrices and for convolutions, and their GPU forms on
# the simulator.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# right SPEC PRECISION SIZES OPTIONS...
right() {
    spec=$1 precision=$2 sizes=$3
    shift 3
    hone verify "$spec" -p "$precision" --size "$sizes" --jobs 1 --json "$@" >out
    test "$(json out passed)" -ge 1
}

check "a packed matrix takes no leading dimension, and a band's width is called k" '
    tr -d " \n" <"$top_builddir/generated/hone_routines.h" >header
    says header "floatalpha,cl_memAP,size_tAP_offset,cl_memx,"
    says header "hone_dtbsv(hone_handle*handle,hone_layoutlayout,hone_triangletriangle,hone_transposetransa,hone_diagonaldiagonal,size_tn,size_tk,cl_memA"
'

check "a stride of 0 is no problem to tune" '
    exits 2 hone tune xim2col --size stride_h=0
    says err "stride_h must be a whole number, from 1"
'

needs device sqlite3

check_thoroughly "a seeded configuration of each of xgbmv's tiled forms is right" '
    right xgbmv complex-single m=200,n=170 --mode op=S --set FORM=gpu --sample 1 --seed 1
    right xgbmv half m=200,n=170,kl=30,ku=9,storage=1 --mode op=N --set FORM=cpu --sample 1 --seed 2
'

check_thoroughly "the GPU forms of xger and xtrsv are right on a packed triangle" '
    right xsyr complex-single n=150,packed=1 --mode rank=2,conjugate=left --set FORM=gpu,WGS1=32
    right xtbsv single n=150,packed=1 --mode triangle=upper --set FORM=tiled,TRSV_BLOCK_SIZE=32
'

check_thoroughly "the references hold in integers, where no NaN marks the elements that are not stored" '
    right xsyr int8 n=40,packed=0 --mode rank=2 --set FORM=general
    right xgbmv int8 m=40,n=40,kl=3,ku=0,storage=1 --mode op=S --set FORM=general
'

check_thoroughly "a band that is too wide for one core is solved in blocks" '
    right xtbsv single n=400,k=300 --mode triangle=upper,transa=T,diagonal=non_unit --set FORM=vector,TRSV_BLOCK_SIZE=64
'

check_thoroughly "tiles of 2 x 2 positions give the same convolution, where they overhang the image too" '
    right xconvgemm single channels=255,height=13,width=10,num_kernels=250,batch=5,flipped=1,pad_w=0 --set FORM=winograd
'

check "short floats are not convolved in tiles, whose sums they would round" '
    exits 0 hone gen xconvgemm -p double --set FORM=winograd
    says out transform_image
    for precision in half tf32; do
        exits 2 hone gen xconvgemm -p $precision --set FORM=winograd
        says err "FORM cannot be winograd"
    done
'

check_thoroughly "the convolutions agree with their specs' references" '
    right xim2col single channels=2,height=9,width=7 --mode direction=col2im --set FORM=general
    right xconvgemm single channels=2,height=9,width=7,num_kernels=3,batch=2 --set FORM=general
'

needs oclgrind
export ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}"

check_thoroughly "the entry points have no race, and no stray or unaligned access, on the simulator" '
    HONE_THOROUGH= on_oclgrind "$top_builddir/t/t4250-bands" --small >out
    cat out
    says out "ok 1 - random calls in single"
'

finish
