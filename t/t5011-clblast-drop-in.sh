#!/bin/sh
# libclblast.so.1 and libhone-clblast in the place of CLBlast itself: their symbols, and the C++ interface.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

: "${CC:=cc}" "${CXX:=c++}"
headers=$top_builddir/generated/clblast
preloadable=$top_builddir/.libs/libhone-clblast.so
drop_in=$top_builddir/clblast/lib/.libs
export headers preloadable drop_in ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}"

exports() {
    must nm -D --defined-only "$1" | awk '$2 != "A" { print $3 }' | sort
}

# public LIBRARY: the C functions, and the C++ ones that CLBlast's own header declares.
public() {
    echo '#include <clblast.h>' | $CXX -E -DCL_TARGET_OPENCL_VERSION=120 -x c++ - >declared
    names=$(sed -n 's/^StatusCode *\([A-Za-z0-9]*\)(.*/\1/p' declared | paste -s -d '|' -)
    exports "$1" | grep -E "^CLBlast|^_ZN7clblast[0-9]+($names)[IE]"
}

check "the packages have the version of the headers" '
    for header in clblast_c.h clblast.h; do
        version=$(sed -n "s/^#define CLBLAST_VERSION_[A-Z]* //p" "$headers/$header" | paste -s -d . -)
        grep -x "Version: $version" "$top_srcdir/runtime/compat/api/package/clblast.pc"
        says "$top_srcdir/runtime/compat/api/package/CLBlastConfigVersion.cmake" "set(PACKAGE_VERSION $version)"
    done
'

needs nm readelf clblast_tuner_xgemm "${CXX%% *}"

check "both libraries export each public symbol of CLBlast, and no other of its kind" '
    public "$($CC -print-file-name=libclblast.so.1)" >theirs
    test "$(grep -c ^CLBlast theirs)" = 235
    test "$(grep -c ^_ZN7clblast theirs)" = 286
    for library in "$drop_in/libclblast.so.1" "$preloadable"; do
        exports "$library" | grep -E "^[^_]|clblast" | diff theirs -
    done
    readelf -d "$drop_in/libclblast.so.1" | grep "SONAME.*\[libclblast.so.1\]"
'

needs device clblast_tuner_xgemm "${CXX%% *}"

build() {
    $CXX -std=c++11 "$top_srcdir/t/compat/cxx_calls.cc" "$@" -lclblast -lOpenCL
}
test -n "$lacking" || build -o "$scratch/cxx_calls" 2>&1 | sed 's/^/# /'

with_drop_in() {
    LD_LIBRARY_PATH=$drop_in:$top_builddir/.libs "$@"
}

check "a C++ program that was built for CLBlast gets Hone by LD_LIBRARY_PATH alone, or by LD_PRELOAD" '
    echo "0 0 -1014 0 (1,2) (24,26) (-3,15) (20,8) (8,23) (1,1)" >expected
    HONE_TRACE=found with_drop_in "$scratch/cxx_calls" | diff expected -
    HONE_TRACE=preloaded LD_PRELOAD=$preloadable "$scratch/cxx_calls" | diff expected -
    says found "xgemm complex-single"
    says preloaded "xgemm complex-single"
'

check "OverrideParameters and RetrieveParameters answer as they do in CLBlast" '
    "$scratch/cxx_calls" parameters >theirs
    says theirs "Xdot 0 WGS1 -2047 WGS2 -2047 0 0 kept 1 in single too 0"
    must with_drop_in "$scratch/cxx_calls" parameters | diff theirs -
'

check_thoroughly "built with our header, that program prints what it does with CLBlast" '
    build -Wall -Wextra -Werror -I"$headers" -L"$drop_in" -Wl,-rpath-link,"$top_builddir/.libs" \
        -Wl,--allow-shlib-undefined -o ours
    POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable "$scratch/cxx_calls" >theirs
    must with_drop_in ./ours | diff theirs -
'

check "with CLBlast loaded too, CLBlastClearCache also empties its cache" '
    $CC "$top_srcdir/t/compat/clear_cache.c" -lclblast -lOpenCL -ldl -o clear_cache
    POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable LD_PRELOAD=$preloadable ./clear_cache
'

finish
