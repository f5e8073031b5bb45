#!/bin/sh
# Prints the table in docs/gpus.md: the kernel that each family of GPUs gets for a large product, and what its
# compiler makes of it. Run it from the top of a build tree, after `.ci/install-compilers mali`.
# shellcheck source=t/lib.sh
top_srcdir=$(cd "$(dirname "$0")/../.." && pwd)
. "$top_srcdir/t/lib.sh"
set -e

# Selection builds what it chooses, and Oclgrind does that far sooner than PoCL.
find /usr/lib -name liboclgrind-rt-icd.so >"$scratch/oclgrind.icd"
export OCL_ICD_VENDORS="$scratch"

echo "| Device | Target | Precision | Form | Registers | Spills | Occupancy |"
echo "|---|---|---|---|---|---|---|"
while read -r target multiply_add device; do
    for precision in single half; do
        chosen=$(pose "$device" hone explain xgemm -p $precision --size m=2048,n=2048,k=2048 |
            sed -n '/^chosen/{n;s/ //gp;}')
        test -n "$chosen"
        form=$(echo "$chosen" | sed 's/FORM=\([a-z]*\).*/\1/')
        "$top_srcdir/t/bench/registers.py" -t "$target" -k "xgemm_$form" -D "fma=$multiply_add" \
            xgemm -p $precision --set "$chosen" >"$scratch/report"
        sed -E "s/.* ([0-9]+) registers, spills (.*), occupancy (.*)/\\1 | \\2 | \\3 |/" "$scratch/report" |
            sed "s/^/| $device | $target | $precision | $form | /"
    done
done <<END
gfx803 mad RX 580
gfx942 fma MI300X
gfx1030 fma RX 6800 XT
gfx1100 fma RX 7900 XTX
tgllp fma Iris Xe
dg2 fma Arc A770
bmg fma Arc B580
adreno740 mad Adreno 740
mali-g57 fma Mali-G57, Mesa
m1 fma Apple M1
END
