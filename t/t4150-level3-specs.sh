#!/bin/sh
# The specs of level 3 against their references, in the precisions, forms and sizes that Netlib's testers do not reach.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

tiled=FORM=tiled,MWG=32,NWG=32,KWG=16,MDIMC=8,NDIMC=8,KDIMC=2
packed=FORM=packed,VW=4,MV=2,NR=6,MC=32,NC=64,KC=32,PACKY=2
export tiled packed

# right SPEC PRECISION SIZES MODES OPTION...
right() {
    spec=$1 precision=$2 sizes=$3 modes=$4
    shift 4
    hone verify "$spec" -p "$precision" --size "$sizes" --mode "$modes" "$@" --json >out
    test "$(json out passed)" -ge 1
}

check "the routines of level 3 exist in the precisions where they make sense" '
    hone gen xsyr2k -p int8
    hone gen xher2k -p complex-double
    exits 1 hone gen xherk -p double
    exits 1 hone gen xtrmm -p int8
    exits 2 hone gen xsymm --mode structure=hermitian
'

needs device sqlite3

check_thoroughly "a kept triangle is right across tiles and splits of k" '
    right xgemmt single m=100,n=100,k=300 transb=T --set $tiled,SPLITK=8
'

check_thoroughly "any number of cores covers a kept triangle exactly once" '
    for cores in 2 7; do
        export POCL_MAX_PTHREAD_COUNT=$cores POCL_AFFINITY=0
        right xgemmt single m=151,n=151,k=120 transa=T --set $packed
    done
    right xgemmt single m=13,n=139,k=40,upper=1 transb=T --set FORM=packed,VW=4,MV=2,NR=4,MC=32,NC=16,KC=32,SWAP=1
'

check_thoroughly "a batch takes its scalars from tables in the form for GPUs" '
    right xgemm_batched half m=37,n=45,k=20,batch=3 transa=T --set $tiled
'

check_thoroughly "a triangle is written out whole in each form" '
    right xexpand complex-single n=150 structure=hermitian,triangle=upper --set FORM=cpu
    right xexpand half n=150 structure=unit --set FORM=cpu
    right xexpand int8 n=70 structure=symmetric --set FORM=general
'

check_thoroughly "trmm is right across panels, on each side and triangle" '
    right xtrmm single m=300,n=20 triangle=upper,diagonal=unit --set FORM=general
    right xtrmm single m=20,n=300 side=right --set FORM=general
    right xtrmm half m=20,n=300 side=right,transa=T --set FORM=cpu
'

check "trmm is right in place, across blocks and strips" '
    export POCL_MAX_PTHREAD_COUNT=2 POCL_AFFINITY=0 # with 16 columns or more, two cores need no GEMM
    right xtrmm single m=83,n=37 side=left,triangle=upper,transa=N,diagonal=non_unit --set FORM=vector,BLOCK=16,VW=8
'

check_thoroughly "so it is on the right side, and conjugated" '
    right xtrmm double m=37,n=83 side=right,triangle=lower,transa=N,diagonal=unit --set FORM=vector,BLOCK=16,VW=8
    right xtrmm complex-single m=83,n=37 side=left,triangle=upper,transa=C,diagonal=non_unit --set FORM=vector,BLOCK=32,VW=8
'

check_thoroughly "so it is for each way to walk the triangle, in one launch, beside GEMM and in one block" '
    export POCL_MAX_PTHREAD_COUNT=2 POCL_AFFINITY=0
    for walk in triangle=lower,transa=N triangle=lower,transa=T triangle=upper,transa=T; do
        right xtrmm single m=50,n=37 $walk,side=left,diagonal=unit --set FORM=vector,BLOCK=16,VW=8
    done
    lower=triangle=lower,transa=N,diagonal=non_unit
    right xtrmm single m=83,n=9 $lower,side=left --set FORM=vector,BLOCK=16,VW=8
    right xtrmm single m=15,n=2500 $lower,side=left --set FORM=vector,BLOCK=16,VW=8
    right xtrmm half m=70,n=83 $lower,side=right --set FORM=vector,BLOCK=32,VW=8,NV=2
'

check_thoroughly "symm and the updates are right in narrow precisions" '
    right xsymm int8 m=37,n=45 side=right --sample 1
    right xsyr2k bfloat16 n=37,k=300 trans=T,triangle=upper --sample 1
'

needs oclgrind sqlite3

check_thoroughly "the kernel of trmm stays inside its buffers" '
    on_oclgrind hone verify xtrmm --size m=19,n=9 --mode side=left,triangle=upper,transa=N,diagonal=unit \
        --set FORM=vector,BLOCK=16,VW=4
'

finish
