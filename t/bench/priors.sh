#!/bin/bash
# How well the default strategy searches each recorded space in $HONE_DATA/spaces, with the same kernel's other devices
# as priors: as they are, with their times shuffled, and with their times reversed. Run it from the top of the build
# tree; its arguments go to `hone compare`.
set -euo pipefail
LC_ALL=C
HONE_HOME=$(mktemp -d)
export LC_ALL HONE_HOME
trap 'rm -r "$HONE_HOME"' EXIT
spaces=${HONE_DATA:?must name a folder that has recorded spaces in spaces/}/spaces

# Each of these changes the last column of a space.
true_times() {
    cat "$1"
}

shuffled() {
    awk -F , -v OFS=, -v seed="$(cksum <"$1" | cut -c 1-8)" 'NR == 1 { print; next } { rows[NR] = $0; times[NR] = $NF }
        END { srand(seed); for (i = NR; i > 1; i--) {
            j = 2 + int(rand() * (i - 1)); $0 = rows[i]; $NF = times[j]; times[j] = times[i]; print } }' "$1"
}

reversed() {
    awk -F , -v OFS=, 'NR > 1 && $NF + 0 > 0 { $NF = 1 / $NF } { print }' "$1"
}

echo "priors, and the figures for 10, 25, 50 and 100 evaluations; ms an evaluation"
for change in true_times shuffled reversed; do
    for space in "$spaces"/*.csv; do "$change" "$space" >"$HONE_HOME/${space##*/}"; done
    for space in "$spaces"/*.csv; do
        name=${space##*/}
        others=$(find "$HONE_HOME" -name "${name%%_*}_*.csv" ! -name "$name" | sort | paste -s -d ,)
        ./hone compare "$space" --prior "$others" --strategy bayesian --evals 10,25,50,100 "$@" 2>/dev/null | tail -n 1
    done | awk -v change="$change" '{ for (i = 2; i <= NF; i += 2) sums[i] += $i } END {
        printf "%-10s", change; for (i = 2; i <= NF; i += 2) printf "  %.3f", sums[i] / NR; print "" }'
done
