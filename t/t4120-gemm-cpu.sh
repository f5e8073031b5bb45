#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# Blocks far smaller than the problems, so that every loop turns and ends at an edge. Any CPU has 16-byte vectors.
four=FORM=packed,VW=4,MV=2,NR=6,MC=32,NC=32,KC=32
two=FORM=packed,VW=2,MV=2,NR=4,MC=16,NC=32,KC=32
keeping=FORM=packed,VW=4,MV=2,NR=6,MC=32,NC=64,KC=32,PACKY=2
sliced=FORM=packed,VW=4,MV=2,NR=4,MC=32,NC=128,KC=32,SPLITK=1
export four two keeping sliced

# right PRECISION TRANSA TRANSB SIZES PARAMETERS [WRAPPER]
right() {
    ${6-} hone verify xgemm -p "$1" --mode "transa=$2,transb=$3" --size "$4" --set "$5" --json >out
    test "$(json out passed)" -ge 1
}

check "the space has tiles for NEON, AVX2 and AVX-512, and none that overflows their registers" '
    hone gen xgemm --set FORM=packed,VW=4,MV=4,NR=6 >neon.cl
    hone gen xgemm --set FORM=packed,VW=8,MV=2,NR=6 >avx2.cl
    hone gen xgemm --set FORM=packed,VW=16,MV=4,NR=6 >avx512.cl
    exits 2 hone gen xgemm --set FORM=packed,VW=8,MV=4,NR=6
    exits 2 hone gen xgemm -p complex-single --set FORM=packed,VW=16,MV=4,NR=6
'

needs device sqlite3

check "packed is right across blocks, edges and batches, however the operands lie" '
    right single N N m=139,n=77,k=101,batch=2 $four
    right complex-double C C m=171,n=77,k=101 $two,PACKY=2
'

check_thoroughly "packed is right where it widens numbers, or reads them in place" '
    right half T T m=139,n=77,k=101 $four
    right double T T m=71,n=77,k=101 $two,PACKY=0
    right int8 T N m=139,n=77,k=101,batch=9 $four,PREFETCH=0,KWI=1
'

check_thoroughly "packed is right where it keeps Y: in bands, in one pass, with few columns, and through a long batch" '
    for sizes in m=203,n=151,k=101 m=603,n=77,k=9 m=603,n=29,k=150 m=71,n=37,k=70,batch=19; do
        right half N N $sizes $keeping
    done
    POCL_MAX_PTHREAD_COUNT=7 POCL_AFFINITY=0 right half N N m=203,n=151,k=120 $keeping
'

check "packed is right where the cores divide k, however many they are" '
    right single N N m=37,n=5,k=2500,batch=2 $sliced
    POCL_MAX_PTHREAD_COUNT=12 POCL_AFFINITY=0 right single N N m=3,n=5,k=13001 $sliced
'

check_thoroughly "so it is on the transpose of C, and with complex or widened numbers" '
    right complex-single C C m=5,n=37,k=2500 $sliced,SWAP=1
    right half N T m=37,n=128,k=1025 $sliced
    right int8 T N m=9,n=7,k=2500 $sliced
'

check "dots is right at edges of its tiles and vectors, and takes only a large operand that lies along k" '
    right complex-single C C m=37,n=3,k=101,batch=2 FORM=dots,MR=2,NR=2
    exits 2 hone gen xgemm --mode transa=N --set FORM=dots,SWAP=0
    exits 2 hone gen xgemm --mode transa=T,transb=T --set FORM=dots,SWAP=1
'

check_thoroughly "dots is right where it widens numbers, and where the cores share its rows" '
    right int8 T N m=1003,n=1,k=301 FORM=dots
    right half T T m=103,n=15,k=301 FORM=dots,MR=2,NR=4
'

check_thoroughly "dots is right with few rows, whether it copies A or reads it in place" '
    right half N N m=5,n=1003,k=301,batch=2 FORM=dots,MR=4,NR=2,SWAP=1
    right complex-double C N m=3,n=37,k=101 FORM=dots,MR=2,NR=2,SWAP=1
'

check_thoroughly "packed is right where few rows make its blocks deeper" '
    for m in 5 13 32; do right single T N m=$m,n=77,k=301 $four,PACKY=0; done
'

check_thoroughly "packed is right on the transpose of C" '
    right complex-single C C m=13,n=139,k=101 FORM=packed,VW=4,MV=2,NR=4,MC=32,NC=16,KC=32,SWAP=1,PACKY=0
    right bfloat16 N N m=3,n=139,k=101 FORM=packed,VW=4,MV=4,NR=1,MC=32,NC=16,KC=32,SWAP=1
    right single N T m=35,n=139,k=601 FORM=packed,VW=4,MV=2,NR=4,MC=32,NC=16,KC=32,SWAP=1
'

check_thoroughly "packed is right where it reshapes its blocks for few columns, and where it reads X in place" '
    right single N T m=603,n=29,k=150 FORM=packed,VW=4,MV=2,NR=6,MC=64,NC=128,KC=128
    right half N N m=139,n=7,k=101 FORM=packed,VW=4,MV=2,NR=4,MC=64,NC=16,KC=16,PACKX=0,PREFETCH=0
'

check_thoroughly "packed is right with one pass over k, and conjugates X in place" '
    right single T T m=403,n=211,k=9 $four
    right complex-single T C m=13,n=139,k=37 FORM=packed,VW=4,MV=1,NR=4,MC=32,NC=16,KC=16,SWAP=1,PACKX=0
'

check_thoroughly "a batch of products with one column goes to gemv" '
    right single T T m=70,n=1,k=50,batch=3 FORM=vector,SWAP=0
    hone explain xgemm --size m=1024,n=1,k=64,batch=12 --mode transa=T | grep -A 1 "^chosen" | grep FORM=vector
'

check "vector conjugates its matrix in a batch, and refuses to conjugate its vector" '
    right complex-single T C m=1,n=70,k=50,batch=3 FORM=vector,SWAP=1
    exits 2 hone gen xgemm -p complex-single --mode transa=C --set FORM=vector,SWAP=1
'

check_thoroughly "a row that was tuned at one shape is right at others" '
    set -- m=1024,n=1024,k=3072 m=2048,n=2048,k=2048 m=130,n=293,k=237 m=10,n=500,k=64 m=7,n=3,k=5
    hone tune xgemm --size "$1" --mode transa=N,transb=N --set $four --evals 2
    for sizes; do hone bench xgemm --size "$sizes"; done
'

check_thoroughly "packed adds up every term of a deep product" '
    right single N N m=9,n=7,k=65537 $four
'

check "any number of cores covers C exactly once" '
    for cores in 1 7 12; do
        export POCL_MAX_PTHREAD_COUNT=$cores POCL_AFFINITY=0
        right single N N m=203,n=151,k=120 $four
    done
'

check_thoroughly "seeded configurations of packed are right" '
    hone verify xgemm -p double --size m=203,n=15,k=150 --set FORM=packed,MC=32,NC=16 --sample 3 --json >out
    test "$(json out passed)" = 3
'

needs oclgrind sqlite3

check "packed has no race and stays inside its buffers" '
    right single N T m=35,n=7,k=33 $four on_oclgrind
    right complex-single C N m=5,n=7,k=9 $four,PACKY=0 on_oclgrind
'

check_thoroughly "so it is in scratch memory, and so is dots" '
    right single N T m=35,n=7,k=65 FORM=packed,VW=4,MV=2,NR=6,MC=16,NC=32,KC=64,PACKY=2 on_oclgrind
    right single T N m=9,n=3,k=13 FORM=dots,MR=4,NR=2 on_oclgrind
    right single N N m=3,n=9,k=13 FORM=dots,MR=4,NR=2,SWAP=1 on_oclgrind
    right single N N m=5,n=7,k=129 $four,PACKY=0 on_oclgrind
    right single N N m=3,n=2,k=1025 $sliced on_oclgrind
'

finish
