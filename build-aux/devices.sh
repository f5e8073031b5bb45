#!/bin/sh
# Usage: devices.sh ROOT WORD...
# Lists the files of ROOT/db that have one of the words in their names. The word `all` stands for the whole folder.
set -eu
cd "$1"
shift

for word; do
    if test "$word" = all; then echo db; else find db -name '*.json' -path "db/*$word*.json"; fi | grep . || {
        find db -name '*.json' | sort >&2
        echo "--with-devices: none of these files has '$word' in its name" >&2
        exit 1
    }
done
