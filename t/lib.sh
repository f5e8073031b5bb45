# shellcheck shell=sh
# The harness of the test scripts, which speak TAP. A script also runs by hand from the top of the build tree.
#
#   check "a sentence that should hold" 'commands, which stop at the first that fails'
#
# Each case runs in a subshell, in an empty folder with a HONE_HOME of its own. With ONLY=TEXT in the environment,
# just the cases that have that text in their titles run.

: "${top_builddir:=$PWD}" "${top_srcdir:=$(cd "$(dirname "$0")/.." && pwd)}"
scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

# The tests share the driver's cache, so that a kernel is compiled once in all.
: "${POCL_CACHE_DIR:=$top_builddir/t/pocl-cache}"
# The tests tune hundreds of times, so winners get the whole of their check only where a script unsets these.
export HONE_PROBES=basic HONE_OCLGRIND=
PATH=$top_builddir:$PATH
LC_ALL=C
export top_builddir top_srcdir POCL_CACHE_DIR PATH LC_ALL
HONE_HOME=$scratch/home
export HONE_HOME

# HONE_QUICK lists the numbers of scripts that are to take their quick form under HONE_THOROUGH, as in "t4400 t4210".
for number in ${HONE_QUICK-}; do
    case ${0##*/} in "$number"-*) unset HONE_THOROUGH ;; esac
done

cases=0
failures=0
lacking=

# is_wanted TITLE: whether ONLY allows the case, which is then counted.
is_wanted() {
    case $1 in *"${ONLY-}"*) cases=$((cases + 1)) ;; *) return 1 ;; esac
}

# skip TITLE WHAT-IT-NEEDS
skip() {
    is_wanted "$1" || return 0
    echo "ok $cases - $1 # SKIP needs $2"
}

# The last commands come first, so that a report which is cut short still shows what failed.
explain_failure() {
    cat "$scratch/$cases.failed" 2>/dev/null
    echo "The last commands:"
    grep -a '^+' "$scratch/log" | tail -n 4
    echo "The end of the log:"
    tail -n 60 "$scratch/log"
}

check() {
    if test "$lacking" = HONE_DATA || { test -n "$lacking" && test -z "${HONE_NO_SKIP-}"; }; then
        skip "$1" "$lacking"
        return
    fi
    is_wanted "$1" || return 0
    mkdir "$scratch/$cases"
    HONE_HOME=$scratch/$cases/home
    (
        cd "$scratch/$cases" || exit
        set -e
        printf '%s\n' "$2" | awk -f "$top_srcdir/t/ignored-failures.awk"
        set -x
        test -z "$lacking"
        eval "$2"
    ) >"$scratch/log" 2>&1 </dev/null
    # Not `if ( ... )`, which would turn -e off.
    # shellcheck disable=SC2181
    if test $? = 0 && test ! -e "$scratch/$cases.failed"; then
        echo "ok $cases - $1"
    else
        failures=$((failures + 1))
        echo "not ok $cases - $1"
        explain_failure | sed 's/^/# /'
    fi
}

# A case that is worth its time only when HONE_THOROUGH is set.
check_thoroughly() {
    if test -n "${HONE_THOROUGH-}"; then check "$@"; else skip "$1" HONE_THOROUGH; fi
}

# check_one_quickly QUICK VALUE TITLE COMMANDS: in a loop over values, all cases but that of one value are thorough.
check_one_quickly() {
    if test "$1" = "$2"; then check "$3" "$4"; else check_thoroughly "$3" "$4"; fi
}

# The cases from here on need a "device", the real files in "HONE_DATA", or these programs.
# With HONE_NO_SKIP set, a case that lacks one of them fails, but for the real files, which cannot be installed.
needs() {
    lacking=
    for need; do
        case $need in
        device) hone devices ;;
        HONE_DATA) test -d "${HONE_DATA-}" ;;
        *) command -v "$need" ;;
        esac >/dev/null 2>&1 || lacking=$need
    done
}

# The plan comes last, so that a script which dies early fails.
finish() {
    echo "1..$cases"
    test "$failures" = 0
}

# exits STATUS COMMAND...: keeps the command's output in the files out and err.
exits() {
    expected=$1
    shift
    status=0
    "$@" >out 2>err || status=$?
    cat out err
    test "$status" = "$expected"
}

# must COMMAND...: its failure fails the case even inside $(...) or a pipe, where `set -e` does not see it.
must() {
    "$@" || {
        echo "this failed: $*" >>"$scratch/$cases.failed"
        return 1
    }
}

# eventually COMMAND...: tries it for up to a minute.
eventually() {
    for _ in $(seq 600); do
        if "$@"; then return; fi
        sleep 0.1
    done
    return 1
}

# says FILE TEXT, and never_says FILE TEXT. Unlike `! grep`, the latter stops a case.
says() {
    grep -F -q -e "$2" "$1"
}

never_says() {
    test -f "$1" && ! says "$@"
}

# json FILE PATH: a value from a JSON file, such as `json out best.time_ms`.
json() {
    must test -s "$1"
    must sqlite3 :memory: "SELECT json_extract(CAST(readfile('$1') AS TEXT), '\$.$2')"
}

# store SQL: a query of this case's store.
store() {
    must sqlite3 -cmd '.timeout 10000' "$HONE_HOME/store.sqlite" "$1"
}

# link_with_harness FILE.c...: makes ./main of C files that may use the C tests' harness and the library.
link_with_harness() {
    # shellcheck disable=SC2086
    ${CC:-cc} ${LDFLAGS-} -I"$top_srcdir/runtime/lib" -I"$top_srcdir/t" "$@" "$top_builddir/t/libharness.a" \
        -L"$top_builddir/.libs" -Wl,-rpath,"$top_builddir/.libs" -lhone -lOpenCL -o main
}

# preload NAME: for the rest of the case, fixtures/NAME.c stands between every program and the driver.
preload() {
    ${CC:-cc} -shared -fPIC -D_GNU_SOURCE "$top_srcdir/t/fixtures/$1.c" -o "$1.so" -ldl
    export LD_PRELOAD="$PWD/$1.so" ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}"
}

# pose DEVICE COMMAND...: runs it with the driver giving the strings and limits of a device from devices.c.
# Its kernels run as ever, but for those that exceed the limits. POSED_LIMITS='GROUP KERNEL X Y Z' lowers them.
pose() {
    test -f "$scratch/pose.so" || ${CC:-cc} -shared -fPIC -D_GNU_SOURCE \
        "$top_srcdir/t/fixtures/pose.c" "$top_srcdir/t/devices.c" -o "$scratch/pose.so" -ldl
    posed=$1
    shift
    POSED=$posed LD_PRELOAD="$scratch/pose.so" ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}" "$@"
}

# assemble_ptx: assembles kernel.cl for SM 9.0. Its PTX is left in built.ptx, and in kernel.ptx as the library edits it.
assemble_ptx() {
    clang -x cl -cl-std=CL1.2 -cl-no-stdinc -include opencl-c.h -target nvptx64--nvidiacl -march=sm_80 \
        -Xclang -cl-ext=+cl_khr_int64_base_atomics -O1 -S kernel.cl -o built.ptx
    sed -e 's/^\.version .*/.version 8.6/' -e 's/^\.target sm_80/.target sm_90a/' -e 's|//sm_90a ||' built.ptx >kernel.ptx
    ptxas --compile-only -O1 -arch=sm_90a kernel.ptx -o kernel.o
}

# on_oclgrind COMMAND...: runs it on the simulator, and fails if that finds a race or a bad access.
# Oclgrind 21.10 cannot run optimised code that returns structs.
on_oclgrind() {
    oclgrind --data-races --build-options -cl-opt-disable "$@" 2>oclgrind.log || {
        cat oclgrind.log
        return 1
    }
    ! grep -E -A 12 'Invalid (read|write)|data race|divergence|unaligned|FATAL' oclgrind.log
}
