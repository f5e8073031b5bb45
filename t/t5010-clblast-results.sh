#!/bin/sh
# libhone-clblast beside CLBlast itself: one program, compiled against CLBlast's header, is linked to each.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

: "${CC:=cc}" "${HONE_SEED:=1}"
libraries=$top_builddir/.libs
header=$top_builddir/generated/clblast/clblast_c.h
export header

needs nm

check "the library exports what its header declares, and nothing else" '
    nm -D --defined-only "$libraries/libhone-clblast.so" | awk "\$2 != \"A\" && \$3 !~ /^_/ { print \$3 }" | sort >exported
    sed -n "s/^CLBlastStatusCode \([A-Za-z0-9]*\)(.*/\1/p" "$header" | sort | diff - exported
    says exported CLBlastSgemm
'

needs device clblast_tuner_xgemm c++

check "each function and constant is declared as CLBlast declares it" '
    {
        echo "#include <CL/opencl.h>"
        echo "namespace theirs {"
        echo "#include <clblast_c.h>"
        echo "}"
        printf "#undef %s\n" CLBLAST_CLBLAST_C_H_ CLBLAST_VERSION_MAJOR CLBLAST_VERSION_MINOR CLBLAST_VERSION_PATCH
        sed "/^CLBlastStatusCode/,/;/d" "$header"
        sed -n "/Z = /d; s/^    \(CLBlast[A-Za-z]*\) = .*/static_assert(+\1 == +theirs::\1, \"\");/p" "$header"
    } >constants.cc
    test "$(grep -c static_assert constants.cc)" = 76
    c++ -fsyntax-only -DCL_TARGET_OPENCL_VERSION=120 constants.cc
    { echo "#include <clblast_c.h>"; sed -n "/^CLBlastStatusCode/,/;/p" "$header"; } >functions.c
    $CC -fsyntax-only -DCL_TARGET_OPENCL_VERSION=120 functions.c
'

build_programs() {
    $CC -c "$top_srcdir/t/compat/calls.c" -o "$scratch/calls.o" &&
        $CC "$scratch/calls.o" -lclblast -lOpenCL -o "$scratch/theirs" &&
        $CC "$scratch/calls.o" -L"$libraries" -Wl,-rpath,"$libraries" -lhone-clblast -lOpenCL -o "$scratch/ours"
}
test -n "$lacking" || build_programs 2>&1 | sed 's/^/# /'

# Sums of small integers must agree exactly, and solutions to within rounding. Both good and bad calls must occur.
compare() {
    awk -F '|' '
        function abs(x) { return x < 0 ? -x : x }
        {
            getline line <"theirs"
            tolerance = $1 ~ /^[SC]trs/ ? 1e-4 : $1 ~ /^[DZ]trs/ ? 1e-12 : 0
            differs = split(line, theirs) != NF || theirs[1] != $1 || /nan|inf/
            for (i = 2; i <= NF && !differs; i++) differs = abs($i - theirs[i]) > tolerance
            if (differs) print $1 ": status " $2 ", and " theirs[2] " from CLBlast; field " i - 1
            failed += differs
            refused += $2 != 0
        }
        END { exit failed || refused < NR / 10 || refused > NR / 2 }
    ' ours
}

# agree CALLS FUNCTION...: CLBlast is built without optimisation, to save time. On PoCL it has no half precision.
agree() {
    AS_SINGLE=1 POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable "$scratch/theirs" "$HONE_SEED" "$@" >theirs 2>complaints
    "$scratch/ours" "$HONE_SEED" "$@" >ours
    test "$(wc -l <ours)" = $(($1 * ($# - 1)))
    compare
}

check "results and status codes match" 'agree 30 Hgemv Cgerc Sdot'

check_thoroughly "they match in every routine" '
    agree 60 Saxpy Sdot Sgemv Sger Strsv Sgemm SgemmStridedBatched Strsm Somatcopy
'

check_thoroughly "and in the other precisions" '
    agree 30 Haxpy Hdot Hgemv Hgemm Ddot Dger Zaxpy Zdotu Cdotc Cgeru Zgerc Cgemv Cgemm Zomatcopy
'

# same_statuses FUNCTION|...: not every function can be compared. CLBlast checks no buffer of an image, copies x before
# it checks trmv, tbmv and tpmv, and takes k = 0 for a full matrix. Its version 1.5 has no codes for the z of had.
same_statuses() {
    awk -v wanted="^CLBlast($1)\$" -f "$top_srcdir/t/compat/statuses.awk" "$header" >statuses.c
    $CC -I"$top_srcdir/t/compat" statuses.c -lclblast -lOpenCL -o statuses
    export POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable
    ./statuses "$HONE_SEED" >theirs 2>complaints
    HONE_TRACE=trace LD_PRELOAD=$libraries/libhone-clblast.so ./statuses "$HONE_SEED" >ours
    says ours "gives 0"
    says trace x
    diff theirs ours
}

check_thoroughly "the extents that come from specs give the status codes of CLBlast, in banded and packed forms too" '
    same_statuses "Scnrm2|iSamax|Sgbmv|Sspmv|Sspr2|Ssyr|Ssymm|Ssyrk"
'

check "a program that is linked to CLBlast gets Hone when the library is preloaded" '
    HONE_TRACE=trace LD_PRELOAD=$libraries/libhone-clblast.so "$scratch/theirs" "$HONE_SEED" 2 Hgemv >out
    says trace xgemv
'

finish
