#!/bin/bash
# How fast a space is built, and how well the strategies search. Run it from the top of the build tree;
# its arguments go to `hone compare`.
set -euo pipefail
LC_ALL=C
HONE_HOME=$(mktemp -d)
export LC_ALL HONE_HOME
trap 'rm -r "$HONE_HOME"' EXIT

for _ in 1 2 3 4 5 6 7 8 9; do
    start=$EPOCHREALTIME
    count=$(./hone space "$(dirname "$0")/clblast_gemm.lua" --count)
    echo "$(((${EPOCHREALTIME/./} - ${start/./}) / 1000)) $count"
done | sort -n | awk '{ ms[NR] = $1; count = $2 } END {
    printf "The GEMM space of CLBlast, whole command: %d configurations in %d ms (%d to %d)\n", count, ms[5], ms[1], ms[9] }'

if test -d "${HONE_DATA-}/spaces"; then
    ./hone compare "$HONE_DATA"/spaces/*.csv "$@"
else
    echo "To compare the strategies, set HONE_DATA to a folder that has recorded spaces in spaces/."
fi
