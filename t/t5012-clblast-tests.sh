#!/bin/sh
# CLBlast's own test programs, unedited, with their calls going to Hone. They use CLBlast's internals too, so
# libhone-clblast is preloaded. They are slow, so thorough tests run one in 20, chosen by HONE_SEED.
# `make check-clblast` runs them all.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

: "${HONE_SEED:=1}" "${HONE_ONE_IN:=20}"
export ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}"

routines="swap scal copy axpy dot dotu dotc nrm2 asum amax gemv gbmv hemv hbmv hpmv symv sbmv spmv trmv tbmv tpmv trsv
    ger geru gerc her hpr her2 hpr2 syr spr syr2 spr2 gemm symm hemm syrk herk syr2k her2k trmm trsm
    had omatcopy axpybatched"
# These take by far the longest, so they are never in a sample.
test "$HONE_ONE_IN" != 1 || routines="$routines im2col col2im convgemm gemmbatched gemmstridedbatched"

# passes ROUTINE
passes() {
    HONE_TRACE=trace LD_PRELOAD=$top_builddir/.libs/libhone-clblast.so "clblast_test_x$1" >out || {
        grep -v "0 test(s) failed" out | tail -n 40
        return 1
    }
    grep -E " [1-9][0-9]* test\(s\) passed" out
    grep -q '^x' trace
}

needs device clblast_test_xgemm

number=$HONE_SEED
for routine in $routines; do
    number=$((number + 1))
    if test $((number % HONE_ONE_IN)) = 0; then
        check_thoroughly "clblast_test_x$routine passes" "passes $routine"
    fi
done

finish
