#!/bin/sh
# The man page, bash's completion and the annotations for editors say what the commands and the sandbox do.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

commands() {
    hone --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'
}

options_of() {
    hone "$1" --help | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' | must grep .
}

# examples_of [COMMAND]
examples_of() {
    hone "$@" --help | sed -n 's/^    \(hone .*\)/\1/p'
}

# offered WORD...: what bash offers for the last word.
offered() {
    must bash -c '. "$top_builddir/generated/hone.bash"
        COMP_WORDS=(hone "$@") COMP_CWORD=$#
        _hone hone "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"' - "$@"
}

check "the help opens with what Hone is, and three commands to start with" '
    exits 0 hone --help
    head -n 1 out | grep "^Hone turns"
    test "$(examples_of | wc -l)" = 3
'

# With --help after it, a line has its options and their values read, but is not run.
check "every command has an example, and every example parses" '
    examples_of >examples
    for command in $(commands); do
        examples_of $command | grep "^hone $command\>" >>examples
    done
    test "$(wc -l <examples)" -gt 15
    while read -r example; do eval "$example --help"; done <examples
'

needs device

# The order lets each find what an earlier one wrote. To save time, the problems and the tunings are cut down.
check_thoroughly "the examples run" '
    (echo A,time_ms; seq 60 | sed "s/.*/&,&/") >space.csv
    printf "# hone trace 2\nxgemm single m=32,n=32,k=32,batch=1 transa=N,transb=N\n" >trace
    for command in new tune export $(commands | grep -v -x -E "new|tune|export|remove") remove; do
        examples_of $command
    done | grep -v "tune all" | sed "s/--size m=[^ ]*/--size m=32,n=32,k=32/; s/--time [0-9a-z]*/--evals 1/
        s/^hone cover --workload .*/& --evals 0/
        s/^hone cover xgemm .*/& --problems 1 --size m=32,n=32,k=32 --mode transa=N,transb=N/
        s/^hone tune xgemm.*/& --mode transa=N/" >examples
    while read -r example; do
        case $example in *POINT*) POINT=$(hone show --points --kernel xgemm --columns point --format csv | sed -n 2p) ;; esac
        eval "$(echo "$example" | sed "s/POINT/\$POINT/")" </dev/null
    done <examples
'

needs groff

check "the man page is sound, and has every option and example under its command" '
    groff -man -ww -Tascii -P-cbou -rLL=300n "$top_builddir/generated/hone.1" >page 2>warnings
    cmp warnings /dev/null
    for command in $(commands); do
        awk "/^ ? ? ?[A-Za-z]/ { inside = \$2 == \"$command\" || /^DESCRIPTION/ } inside" page >section
        examples_of $command >examples
        test "$(grep -c -F -f examples section)" -ge "$(wc -l <examples)"
        for option in $(options_of $command); do grep -E -e "^ +(-., )?$option( |\$)" section; done
    done
    says page "xgemm_direct"
'

needs bash

check "bash completes commands, their options, kernels and values, and leaves files to itself" '
    test "$(offered ex)" = "explain export"
    test "$(offered help tu)" = tune
    for command in $(commands); do test "$(offered $command -)" = "$(options_of $command | xargs)"; done
    test "$(offered tune -v xd) $(offered tune al)" = "xdot all"
    test "$(offered tune xdot --strategy ba) $(offered gen xdot -p complex-s)" = "bayesian complex-single"
    test "$(offered show --format = c)" = csv
    test -z "$(offered tune xdot --log "")$(offered import "")$(offered tune ./)"
'

# globals_of FILE: the names that it declares, with those that all three kinds of file see.
globals_of() {
    (cd "$top_srcdir/docs/annotations" && sed -n 's/^\([a-z0-9_, ]*\) = .*/\1/p; s/^function \([a-z]*\).*/\1/p' "$1" common.lua)
}

# fields_of CLASS...
fields_of() {
    for class; do
        sed -n "/^---@class hone.$class\(:.*\)\?\$/,/^\$/s/^---@field \([a-z_]*\).*/\1/p" "$top_srcdir"/docs/annotations/*.lua
    done
}

# agree LIST LIST
agree() {
    test -n "$1"
    echo "$1" | tr -s ', ' '\n' | sort -u >declared
    echo "$2" | tr -s ', ' '\n' | sort -u | diff declared -
}

# shellcheck disable=SC2034
list_globals='local lua = " assert error getmetatable ipairs math next pairs pcall print select setmetatable string "
    .. "table tonumber tostring type utf8 "
for name in pairs(_ENV) do if not lua:find(" " .. name .. " ") then print("global", name) end end
for name in next, _ENV do print("global", name) end --[[ those that a spec may assign to ]]'

globals_seen() { sed -n 's/^global.//p' err; }
fields_named() { sed -n 's/.*its fields are //p' err; }

needs

check "the annotations have the globals and fields of specs, and of programs" '
    echo "$list_globals return { unheard_of = 1 }" >spec.lua
    exits 1 hone space spec.lua
    agree "$(globals_of spec.lua)" "$(globals_seen)"
    agree "$(fields_of Spec Form | grep -v -x "name\|suits")" "$(fields_named | sed "s/ name,//; s/ suits,//")"
    echo "return { build = {}, run = {}, unheard_of = 1 }" >program.lua
    exits 1 hone tune program.lua
    agree "$(fields_of Program)" "$(fields_named)"
'

check "the annotations have those of precisions" '
    echo "$list_globals return { unheard_of = 1 }" >precision.lua
    exits 1 hone space xdot --precision precision.lua
    agree "$(globals_of precision.lua)" "$(globals_seen)"
    agree "$(fields_of Precision)" "$(fields_named)"
'

check "the annotations have all that a strategy is given" '
    printf "A,time_ms\n1,1\n" >one.csv
    echo "return function(search) for name in pairs(search) do print(\"global\", name) end error() end" >strategy.lua
    exits 1 hone tune --replay one.csv --strategy strategy.lua
    agree "$(fields_of Search)" "$(globals_seen)"
'

finish
