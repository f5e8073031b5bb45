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
PATH=$top_builddir:$PATH
LC_ALL=C
export top_builddir top_srcdir POCL_CACHE_DIR PATH LC_ALL
HONE_HOME=$scratch/home
export HONE_HOME

cases=0
failures=0
lacking=

check() {
    case $1 in *"${ONLY-}"*) ;; *) return ;; esac
    cases=$((cases + 1))
    if test -n "$lacking" && test -z "${HONE_NO_SKIP-}"; then
        echo "ok $cases - $1 # SKIP needs $lacking"
        return
    fi
    mkdir "$scratch/$cases"
    HONE_HOME=$scratch/$cases/home
    (
        cd "$scratch/$cases" || exit
        set -ex
        test -z "$lacking"
        eval "$2"
    ) >"$scratch/log" 2>&1 </dev/null
    # Not `if ( ... )`, which would turn -e off.
    # shellcheck disable=SC2181
    if test $? = 0; then
        echo "ok $cases - $1"
    else
        failures=$((failures + 1))
        echo "not ok $cases - $1"
        tail -n 60 "$scratch/log" | sed 's/^/# /'
    fi
}

# A case that is worth its time only when HONE_THOROUGH is set.
check_thoroughly() {
    test -z "${HONE_THOROUGH-}" || check "$@"
}

# The cases from here on need a "device", or these programs. With HONE_NO_SKIP set, a skip is a failure.
needs() {
    lacking=
    for need; do
        if test "$need" = device; then hone devices; else command -v "$need"; fi >/dev/null 2>&1 ||
            lacking=$need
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

# says FILE TEXT, and never_says FILE TEXT. Unlike `! grep`, the latter stops a case.
says() {
    grep -F -q -e "$2" "$1"
}

never_says() {
    test -f "$1" && ! says "$@"
}

# json FILE PATH: a value from a JSON file, such as `json out best.time_ms`.
json() {
    sqlite3 :memory: "SELECT json_extract(CAST(readfile('$1') AS TEXT), '\$.$2')"
}

# store SQL: a query of this case's store.
store() {
    sqlite3 -cmd '.timeout 10000' "$HONE_HOME/store.sqlite" "$1"
}

# preload NAME: for the rest of the case, fixtures/NAME.c stands between every program and the driver.
preload() {
    ${CC:-cc} -shared -fPIC -D_GNU_SOURCE "$top_srcdir/t/fixtures/$1.c" -o "$1.so" -ldl
    export LD_PRELOAD="$PWD/$1.so" ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}"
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
