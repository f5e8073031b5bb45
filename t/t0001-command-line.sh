#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

check "every command has help" '
    exits 0 hone --help
    awk "/^  [a-z]/ { print \$1 }" out >commands
    says commands tune
    for command in $(cat commands); do
        exits 0 hone "$command" --help
        says out "Usage: hone $command"
    done
'

check "bad usage exits with 2, names the cause and prints no result" '
    exits 2 hone frobnicate
    says err "unknown command"
    exits 2 hone space xgemm --frobnicate
    says err frobnicate
    exits 2 hone space
    says err "needs a KERNEL"
    exits 2 hone space nothing
    says err xgemm
    exits 2 hone space xgemm --precision 33
    says err complex-single
    exits 2 hone tune xgemm --size q=4
    says err "no size"
    exits 2 hone tune xgemm --size m=0
    exits 2 hone tune xgemm --size m=4,m=5
    exits 2 hone tune xgemm --mode transa=X
    says err "its values are N, T"
    exits 2 hone tune xgemm --time 3fortnights
    says err "such as 90s"
    exits 2 hone tune xgemm --evals 0.005
    says err "whole number"
    test ! -s out
'

check "options may be typed loosely" '
    hone gen xgemm --precision 3232 --set FORM=direct,MWID=2 --mode transa=C >clean
    hone gen --set " FORM = Direct; MWID=2, " -p Complex_Single --mode=transa=c XGEMM >loose
    cmp clean loose
'

finish
