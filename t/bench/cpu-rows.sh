#!/bin/sh
# Tunes xgemm over a grid of shapes in every mode, on a CPU with 64-byte vectors, for its rows in db/.
# Each shape tries a few configurations, so that the rows share few variants.
# Usage: cpu-rows.sh PRECISION [MODE]...   from the top of the build tree; a MODE is two letters, such as NT
set -eu
precision=$1
shift

# Numbers in a vector; MC, NC and KC for large products, and for those whose large operand lies along k; a sweep's MC.
case $precision in
double) width=8 large="192 256 256" deep="32 256 512" sweep=512 ;;
complex-single) width=16 large="192 256 256" deep="32 256 512" sweep=512 ;;
complex-double) width=8 large="128 256 128" deep="32 256 256" sweep=256 ;;
*) width=16 large="256 512 256" deep="64 256 512" sweep=1024 ;;
esac
case $precision in
half | bfloat16 | int8) packy=1 ;;
*) packy=0 ;;
esac
case $precision in
complex-*) tall=MV=2/NR=6 thin=MV=1/NR=8 cube=640 long=1024 modes="NN NT NC TN TT TC CN CT CC" ;;
*) tall=MV=4/NR=6 thin=MV=2/NR=8 cube=1024 long=2048 modes="NN NT TN TT" ;;
esac

# packed "MC NC KC" NAME=VALUE/...
packed() {
    echo "$1" | {
        read -r mc nc kc
        echo "FORM=packed/VW=$width/MC=$mc/NC=$nc/KC=$kc/$2"
    }
}

# tune M N K CONFIGURATIONS
tune() {
    ./hone tune xgemm --precision "$precision" --size "m=$1,n=$2,k=$3" --mode "transa=${mode%?},transb=${mode#?}" \
        --strategy "$(dirname "$0")/shortlist.lua" --option "list=$4"
}

general=$(packed "$large" $tall)
test $# = 0 || modes=$*
for mode in $modes; do
    case $mode in
    N?) few_columns=$(packed "$sweep 16 32" $thin/PREFETCH=1) ;;
    *) few_columns=$(packed "16 ${deep#* }" MV=1/NR=8/SWAP=1/PACKY=$packy/PREFETCH=1) ;;
    esac
    case $mode in
    ?N) few_rows=$(packed "$deep" $thin/PACKY=$packy/PREFETCH=1) ;;
    *) few_rows=$(packed "$sweep 16 32" $thin/SWAP=1/PREFETCH=1) ;;
    esac
    tune $cube $cube $cube "$general"
    tune $long 16 $long "$general+$few_columns"
    tune 16 $long $long "$general+$few_rows"
    tune 64 64 $((8 * long)) "$general+$few_rows"
    tune $long 1 $long "$few_columns+FORM=vector/SWAP=0"
    tune 1 $long $long "$few_rows+FORM=vector/SWAP=1"
done
