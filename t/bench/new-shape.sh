#!/bin/bash
# How many evaluations a tuning of a new GEMM shape needs to reach 0.98 of the best time found, with and without --cold.
# Run it from the top of a build tree, or with hone on the PATH.
#
#   new-shape.sh EVALUATIONS MxNxK MxNxK... [-- OPTION...]
#
# Each shape is tuned from cold with that many evaluations, and then with a third as many from a store that holds the
# cold tunings of the other shapes. The options go to `hone tune`.
set -euo pipefail
PATH=$PWD:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

evaluations=$1 shapes=()
shift
while test $# -gt 0 && test "$1" != --; do
    shapes+=("$1")
    shift
done
options=("${@:2}")

# tune cold|warm SHAPE OPTION...
tune() {
    local run=$scratch/$1-$2 m n k
    IFS=x read -r m n k <<<"$2"
    HONE_HOME=$run hone tune xgemm --size "m=$m,n=$n,k=$k" --log "$run.csv" "${@:3}" "${options[@]}" >"$run.txt" 2>&1 ||
        tail "$run.txt" >&2
}

tune_cold() {
    tune cold "$1" --cold --evals "$evaluations"
    HONE_HOME=$scratch/cold-$1 hone export -o "$scratch/$1.json" >/dev/null 2>&1
}

tune_warm() {
    for other in "${shapes[@]}"; do
        test "$other" = "$1" || HONE_HOME=$scratch/warm-$1 hone import "$scratch/$other.json" >/dev/null 2>&1
    done
    tune warm "$1" --evals $((evaluations / 3))
}

# A cold search measures the incumbent first, but is not told of it, so that evaluation is left out.
report() {
    awk -F , -v shape="$1" '
        FNR == 1 { run++; for (i = 1; i <= NF; i++) if ($i == "time_ms") column = i; next }
        run == 1 && FNR == 2 { next }
        { ms = times[run, ++count[run]] = $(column + 1) == "ok" ? $column : 1e9; if (!best || ms < best) best = ms }
        function needed(run, least, i) {
            for (i = 1; i <= count[run]; i++) {
                if (best / times[run, i] >= 0.98) return i
                if (!least || times[run, i] < least) least = times[run, i]
            }
            return sprintf("more than %d (which reach %.3f)", count[run], best / least)
        }
        END { printf "%s: best %.4f ms; cold needs %s; warm needs %s, and starts at %.3f\n", shape, best, needed(1),
            needed(2), best / times[2, 1] }' "$scratch/cold-$1.csv" "$scratch/warm-$1.csv"
}

for step in tune_cold tune_warm; do
    for shape in "${shapes[@]}"; do "$step" "$shape" & done
    wait
done
for shape in "${shapes[@]}"; do report "$shape"; done
