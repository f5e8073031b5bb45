#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

needs oclgrind

# A sanitizer would otherwise refuse to start behind the simulator's library.
export ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}"

for program in t1000-gemm t1020-plans; do
    check "$program passes on the simulator, with no race or stray access" '
        on_oclgrind "$top_builddir/t/$program" --small >out
        cat out
        never_says out SKIP
    '
done

finish
