#!/bin/sh
# Usage: manifest.sh OUTPUT ROOT FOLDER...
# Lists the Lua, template and row files under each FOLDER, the library's C and the report's page, with their
# checksums. OUTPUT is touched only when the list changes, so make notices a file that was added, edited or removed,
# and nothing else.
set -eu
output=$1
root=$2
shift 2

list=$(
    cd "$root"
    export LC_ALL=C
    find "$@" -type f ! -name '.*' \( -name '*.lua' -o -name '*.cl' -o -name '*.tpl' -o -name '*.json' \
        -o -name '*.html' -o -name '*.css' -o -name '*.js' -o -path 'runtime/lib/*.[ch]' \) -exec cksum {} + |
        sort -u -k 3
)
if ! test -f "$output" || test "$list" != "$(cat "$output")"; then
    printf '%s\n' "$list" >"$output"
fi
