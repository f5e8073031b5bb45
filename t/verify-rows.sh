#!/bin/sh
# Runs `hone verify --rows` on every shipped kernel in every precision, from the top of a build tree.
# References are worked out by the tuner and not by its workers, so several tuners run side by side.
set -eu
PATH=$PWD:$PATH
top=$(dirname "$0")/..

if test "${1-}" = --one; then
    precision=$2 kernel=$3
    shift 3
    status=0
    said=$(hone verify "$kernel" --rows --precision "$precision" --jobs 4 "$@" 2>&1) || status=1
    printf '%s\n' "$said" | sed -e '/^ok /{N;d;}' -e "s/^/$kernel $precision: /"
    exit $status
fi

for kernel in "$top"/kernels/*.lua "$top"/kernels/l*/*.lua; do
    for precision in "$top"/templates/precisions/*.lua; do
        echo "$(basename "$precision" .lua) $(basename "$kernel" .lua) $*" | sed 's/ *$//'
    done
done | xargs -L 1 -P "$(nproc)" "$0" --one
