#!/bin/sh
# Prints the table in docs/layers.md: what the compilers make of the layers that each family of GPUs gets in half.
# Run it from the top of a build tree, after `.ci/install-compilers mali`.
# shellcheck source=t/lib.sh
top_srcdir=$(cd "$(dirname "$0")/../.." && pwd)
. "$top_srcdir/t/lib.sh"
set -e

# Selection builds what it chooses, and Oclgrind does that far sooner than PoCL.
find /usr/lib -name liboclgrind-rt-icd.so >"$scratch/oclgrind.icd"
export OCL_ICD_VENDORS="$scratch"

# cell SPEC KERNEL SIZES
cell() {
    chosen=$(pose "$device" hone explain "$1" -p half --size "$3" | sed -n '/^chosen/{n;s/ //gp;}')
    test -n "$chosen"
    "$top_srcdir/t/bench/registers.py" -t "$target" -k "$2" -D "fma=$multiply_add" "$1" -p half --set "$chosen" \
        >"$scratch/report"
    sed -E "s/.* ([0-9]+) registers, spills (.*), occupancy .*/ \\1, \\2 |/" "$scratch/report" | tr -d '\n'
}

heads=heads=32,kv_heads=8,keys=2048,head_size=128,value_size=128
echo "| Device | Softmax | Layer norm | Attention | One token |"
echo "|---|---|---|---|---|"
while read -r target multiply_add device; do
    printf '| %s |' "$device"
    cell xsoftmax by_aligned_rows columns=4096
    cell xnorm by_aligned_rows columns=4096
    cell xattention xattention "$heads,queries=2048"
    cell xattention xattention "$heads,queries=1"
    echo
done <<END
gfx803 mad RX 580
gfx942 fma MI300X
gfx1100 fma RX 7900 XTX
dg2 fma Arc A770
adreno740 mad Adreno 740
mali-g57 fma Mali-G57, Mesa
m1 fma Apple M1
END
