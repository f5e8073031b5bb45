#!/bin/sh
# Netlib's BLAS test programs, with t/netlib preloaded. NETLIB_TESTS names their folder, if it is not Debian's.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

for folder in /usr/lib/*/blas; do
    : "${NETLIB_TESTS:=$folder}"
done
adapter=$top_builddir/t/.libs/netlib.so

# Each mode costs a compilation, and so does each routine that has nothing to multiply.
if test -n "${HONE_THOROUGH-}"; then
    orders="0 1 2 3 5 9 33" alphas="0 1 0.7"
else
    orders="1 2 7 33" alphas="0.7"
fi

# run PROGRAM: keeps the program's report in `out`, and the adapter's counts in `counts`.
run() {
    # A sanitizer's library would have to come first, and the programs were not built with it.
    sanitizer=$(ldd "$adapter" | awk '/lib[at]san/ { print $3 }')
    env LD_LIBRARY_PATH="$NETLIB_TESTS" LD_PRELOAD="$sanitizer $adapter" "$NETLIB_TESTS/$1" >out 2>counts || {
        cat out counts
        return 1
    }
    test ! -f summary || mv summary out
    cat out counts
    never_says out FAIL
    never_says out '*****'
}

# values WORD...: how many there are, and then the words, as an input file lists them.
values() {
    printf '%s\n%s\n' $# "$*"
}

# scalars PRECISION NUMBER...: in a complex precision, a fraction gains an imaginary part.
scalars() {
    kind=$1
    shift
    echo $#
    for number; do
        case $kind$number in
        [sd]*) printf '%s ' "$number" ;;
        *.*) printf '(%s,-1.1) ' "$number" ;;
        *) printf '(%s,0) ' "$number" ;;
        esac
    done
    echo
}

# problems LEVEL PRECISION: the part of an input file that both interfaces have.
# shellcheck disable=SC2086
problems() {
    echo 16.0
    values $orders
    test "$1" = 3 || { values 0 2 13 && values 1 -1 2 -2; }
    scalars "$2" $alphas
    scalars "$2" 0 1 0.9
}

# routines LEVEL PRECISION: each line of the list has some precisions' letters and their routines, with ? for the letter.
routines() {
    awk -v p="$2" '$1 ~ p { for (i = 2; i <= NF; i++) { sub(/\?/, p, $i); printf "%s%s", gap, $i; gap = " " } }' \
        "$top_srcdir/t/netlib/level$1.txt"
}

upper() {
    echo "$1" | tr '[:lower:]' '[:upper:]'
}

# made_every_call ROUTINE NAME: the program passed it, and counts as many calls as Hone carried out.
made_every_call() {
    calls=$(sed -n "s/^ $2 *PASSED THE .*COMPUTATIONAL TESTS ( *\([0-9]*\) CALLS)/\1/p" out)
    test "$calls" -gt 0
    grep -x "hone $1 $calls" counts
}

passes_level_1() {
    run "xblat1$1"
    for routine in $(routines 1 "$1"); do
        grep -A 1 " $(upper "$routine") *\$" out | grep -e '- PASS -'
        grep "^hone $routine [1-9]" counts
    done
}

# passes_in_fortran LEVEL PRECISION: with error exits.
passes_in_fortran() {
    {
        printf '%s\n' "'summary'" 9 "'snapshot'" -1 F F T
        problems "$1" "$2"
        for routine in $(routines "$1" "$2"); do printf '%-6s T\n' "$(upper "$routine")"; done
    } >input
    run "xblat$1$2" <input
    for routine in $(routines "$1" "$2"); do
        grep "^ $(upper "$routine") *PASSED THE TESTS OF ERROR-EXITS" out
        made_every_call "$routine" "$(upper "$routine")"
    done
}

# passes_row_major LEVEL PRECISION
passes_row_major() {
    {
        printf '%s\n' "'snapshot'" -1 F F F 1
        problems "$1" "$2"
        for routine in $(routines "$1" "$2"); do printf '%-12s T\n' "cblas_$routine"; done
    } >input
    run "x$2cblat$1" <input
    for routine in $(routines "$1" "$2"); do
        made_every_call "$routine" "cblas_$routine"
    done
}

needs device "$NETLIB_TESTS/xblat1s" "$adapter"

for p in s d c z; do
    check_one_quickly s $p "$(routines 1 "$p") pass Netlib's tests" "passes_level_1 $p"
    for level in 2 3; do
        check_one_quickly s $p "$(routines $level "$p") pass Netlib's tests, and those of error exits" \
            "passes_in_fortran $level $p"
        check_thoroughly "$(routines $level "$p") pass Netlib's row-major tests" \
            "passes_row_major $level $p"
    done
done

finish
