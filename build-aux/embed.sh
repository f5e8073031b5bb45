#!/bin/sh
# Usage: embed.sh NAME ROOT <MANIFEST
# Writes C that defines NAME, an array of the files that MANIFEST (cksum's output) lists under ROOT.
set -eu
name=$1
cd "$2"

echo '#include "gen/base/lua_host.h"'
count=0
entries=
{
    while read -r _ size path; do
        count=$((count + 1))
        echo "static const unsigned char file${count}[] = {"
        od -An -v -tu1 "$path"
        echo '0};'
        entries="$entries{\"$path\", file$count, $size},
"
    done
    printf 'const struct embedded_file %s[] = {\n%s{0, 0, 0}};\n' "$name" "$entries"
} | awk -v OFS=, '/^[ 0-9]+$/ { $1 = $1; $0 = $0 "," } { print }'
