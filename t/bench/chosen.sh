#!/bin/bash
# The speed of the variant that selection chooses for GEMM, over that of the best one that a tuning finds.
# Run it from the top of a build tree, or with hone and bench on the PATH.
#
#   chosen.sh FOLDER SEED [OPTION...]
#
# The shapes are the first four in each precision of the benchmark's table `untuned`, with that seed. They are tuned side
# by side, with the options, and then timed with and without the winner. FOLDER keeps the tunings, for a later run.
set -euo pipefail
PATH=$PWD:$PWD/t/bench:$PATH
folder=$1 seed=$2
shift 2
mkdir -p "$folder"
mapfile -t shapes < <(bench --list --seed "$seed" untuned | awk -F / '/^untuned/ && count[$2]++ < 4 { print $2, $3, $4 }')

# on_shape HOME COMMAND 'PRECISION MxNxK MODES' OPTION...
on_shape() {
    local precision m n k modes
    IFS='x ' read -r precision m n k modes <<<"$3"
    HONE_HOME=$folder/$1 hone "$2" xgemm --precision "$precision" --size "m=$m,n=$n,k=$k" \
        --mode "transa=${modes:0:1},transb=${modes:1:1}" "${@:4}"
}

# time_with HOME SHAPE
time_with() {
    on_shape "$1" bench "$2" | awk 'NR == 2 { ms = $1 } NR == 3 { print ms, $0 }'
}

for shape in "${shapes[@]}"; do
    test -d "$folder/$shape" || on_shape "$shape" tune "$shape" "$@" >"$folder/$shape.txt" 2>&1 &
done
wait

# The two are timed at the same moment, when the device is equally warm. A tuning keeps the chosen variant
# unless it finds a faster one, so a share is at most 1.
for shape in "${shapes[@]}"; do
    time_with untuned "$shape" >"$folder/chosen.txt" &
    best=$(time_with "$shape" "$shape")
    wait
    echo "$shape $(awk '$1 == "tried" { print $2 }' "$folder/$shape.txt") $(cat "$folder/chosen.txt") $best"
done | awk '
    {
        share = $6 == $8 || $7 > $5 ? 1 : $7 / $5
        logs += log(share)
        if (NR == 1 || share < worst) worst = share
        printf "%-6s %-16s %s: %s ms, and %s after %d evaluations: %.2f\n", $1, $2, $3, $5, $7, $4, share
    }
    END { printf "geometric mean %.2f, worst %.2f, of %d shapes\n", exp(logs / NR), worst, NR }'
