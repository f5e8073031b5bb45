#!/bin/sh
# The spaces of the memory-bound families, and their GPU forms on the simulator.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# right FAMILY PRECISION SIZES OPTIONS...
right() {
    family=$1 precision=$2 sizes=$3
    shift 3
    $simulator hone verify "$family" -p "$precision" --size "$sizes" --jobs 1 --json "$@" >out
    test "$(json out passed)" -ge 1
}
simulator=

check "xger has every one of CLBlast's configurations, as it is" '
    for down in 4 8 16 32 64 128 256 512; do
        for across in 1 2 4 8 16 32 64 128 256; do
            printf "FORM=general,VW=1,WGS1=$down,WGS2=$across,WPT=%s\n" 1 2 4
        done
    done | sort >theirs
    hone space xger --set FORM=general | sort | diff theirs -
    hone gen xger --set WGS1=64,WGS2=4,WPT=2 >variant.cl
    says variant.cl "reqd_work_group_size(64, 4, 1)"
'

needs device sqlite3

# The forms take turns, so that each meets every family and every precision. Unless the tests are thorough, only
# one pair in eight is tried, which is a different precision for each family.
seed=0
for family in xaxpy xdot xger xgemv xomatcopy; do
    case $family in xaxpy | xdot) sizes=n=70000 ;; *) sizes=m=304,n=272 ;; esac
    for precision in complex-single half int8 double bfloat16 complex-double single; do
        seed=$((seed + 1))
        form=$(echo "gpu cpu general" | cut -d " " -f $((seed % 3 + 1)))
        check_one_quickly 1 $((seed % 8)) "a seeded configuration of $family's $form form is right in $precision" "
            right $family $precision $sizes --set FORM=$form --sample 1 --seed $seed
        "
    done
done

check_thoroughly "uncached stores are right, in whole blocks and beside ragged ones" '
    right xomatcopy half m=70,n=96 --mode trans=T --set FORM=cpu,UNCACHED=1,VW=8,MWG=64,NWG=64
    right xomatcopy bfloat16 m=70,n=96 --mode trans=T --set FORM=cpu,VW=16
    right xomatcopy complex-double m=36,n=9 --mode trans=N --set FORM=cpu,UNCACHED=1,VW=4
'

needs oclgrind sqlite3
simulator=on_oclgrind
export ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}"

# The sizes hold whole tiles and ragged ones. In thorough tests, sums are long enough for work-groups to share.
terms=1200
test -z "${HONE_THOROUGH-}" || terms=16896
export terms

check "the GPU forms of axpy, dot and ger have no race, and no stray or unaligned access" '
    right xaxpy half n=1200 --set FORM=gpu,WGS=64,WPT=2
    right xdot int8 n=$terms --set FORM=gpu,WGS1=128,WGS2=256,WPT=2
    right xger complex-single m=80,n=16 --mode conjugated=x --set FORM=gpu,WGS1=32
'

check_thoroughly "nor have those of gemv" '
    right xgemv single m=48,n=$((terms / 48)) --mode trans=N --set FORM=gpu,WGS=64,LANES=16
    right xgemv bfloat16 m=$((terms / 32 * 8)),n=4 --mode trans=T --set FORM=gpu,WGS=64,LANES=32
'

check_thoroughly "nor have those of omatcopy" '
    right xomatcopy double m=48,n=16 --mode trans=N --set FORM=gpu,WGS=64,MWG=32,NWG=8,PAD=0
    right xomatcopy half m=48,n=32 --mode trans=T --set FORM=gpu,WGS=64,MWG=32,NWG=16
'

check "the entry points pass on the simulator in every precision" '
    on_oclgrind "$top_builddir/t/t4200-stream" --small >out
    cat out
    never_says out SKIP
'

finish
