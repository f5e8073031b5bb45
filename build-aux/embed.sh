#!/bin/sh
# Usage: embed.sh NAME ROOT <MANIFEST
# Writes C that defines NAME, an array of the files that MANIFEST (cksum's output) lists under ROOT.
set -eu
name=$1
cd "$2"

echo '#include "gen/base/lua_host.h"'
count=0
entries=
while read -r _ size path; do
    count=$((count + 1))
    bytes=$(od -An -v -tu1 "$path")
    echo "static const unsigned char file${count}[] = {"
    printf '%s\n0};\n' "$bytes" | sed '$!s/\([0-9]\)  */\1,/g; $!s/\([0-9]\)$/\1,/'
    entries="$entries{\"$path\", file$count, $size},
"
done
printf 'const struct embedded_file %s[] = {\n%s{0, 0, 0}};\n' "$name" "$entries"
