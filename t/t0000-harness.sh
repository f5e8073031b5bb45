#!/bin/sh
# The harness itself: a case that should fail does fail.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# verdict CASE [FUNCTION]: the line of TAP that the case gets.
verdict() {
    ONLY='' sh -c '. "$top_srcdir/t/lib.sh"; "${2:-check}" title "$1"' - "$@" | sed -n 1p
}

passes() { test "$(verdict "$1")" = "ok 1 - title"; }
fails() { test "$(verdict "$1")" = "not ok 1 - title"; }

check "a case stops at its first failure" '
    passes "true; true"
    fails "false; true"
'

check "a line whose failure the shell would ignore is refused" '
    for line in "! false" "true && true" "for a in 1; do ! false; done" "{ true && true; } >out"; do
        fails "$line"
    done
    for line in "test ! -e a" "(true && true)" "if ! false && true; then :; fi" "echo \"a && ! b\" # c && d"; do
        passes "$line"
    done
    printf "%s\n" "cat <<\\END" "a && b" END "echo \"a" "&& b\"" >lines
    passes "$(cat lines)"
'

needs sqlite3

check "a query that fails is seen, even inside a substitution or a pipe" '
    fails "test -z \"\$(json absent.json a)\""
    fails "mkdir home; store \"SELECT * FROM absent\" | cat"
'

check "a thorough case is reported as skipped, or runs" '
    test "$(HONE_THOROUGH="" HONE_NO_SKIP=1 verdict false check_thoroughly)" = "ok 1 - title # SKIP needs HONE_THOROUGH"
    test "$(HONE_THOROUGH=1 verdict false check_thoroughly)" = "not ok 1 - title"
'

finish
