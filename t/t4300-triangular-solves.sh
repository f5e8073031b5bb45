#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# sample KERNEL PRECISION SEED SIZES PARAMETERS [WRAPPER]: a seeded configuration, in seeded modes, is right.
sample() {
    ${6-} hone verify "$1" -p "$2" --sample 1 --seed "$3" --size "$4" --set "$5" --json >out
    test "$(json out passed)" = 1
}

check "modes share their sources" '
    hone gen xtrsm -p complex-single --mode side=left,triangle=lower,transa=N,diagonal=non_unit | grep -v ^// >first
    hone gen xtrsm -p complex-single --mode side=right,triangle=upper,transa=C,diagonal=unit | grep -v ^// >second
    says first "kernel void xtrsm"
    cmp first second
'

check "a precision that cannot divide has no solves" '
    exits 1 hone gen xtrsm -p int8
    says err "xtrsm must divide"
'

seed=0

needs oclgrind sqlite3

# The simulator is slow, so its problems are small. So are the blocks, so that there are several.
for precision in half double complex-single; do
    seed=$((seed + 1))
    check_one_quickly half "$precision" \
        "the GPU forms are right in $precision, have no race and stay inside their buffers" "
        sample xtrsv $precision $seed n=53 FORM=tiled,TRSV_BLOCK_SIZE=16 on_oclgrind
        sample xtrsm $precision $seed m=19,n=10 FORM=tiled,BLOCK=32,SLAB=4,WGS=8 on_oclgrind
    "
done

check_thoroughly "work-groups that wait for each other have no race, and neither do those that hold several slabs" '
    sample xtrsv single 1 n=53 FORM=chained,TRSV_BLOCK_SIZE=16,LAYERS=4 on_oclgrind
    sample xtrsm single 1 m=45,n=35 FORM=tiled,BLOCK=32,SLAB=4,WGS=32,WPT=2,PARTS=2 on_oclgrind
'

needs device sqlite3

# A check has guard zones, odd sizes and offsets, and NaN in A and B where alpha is zero.
check "what is shipped for this device is right far from where it was tuned" '
    hone verify xtrsm --size m=7,n=140 --mode side=right,transa=T
    hone verify xtrsv --size n=93 --mode triangle=upper
'

for pair in vector:half vector:double vector:complex-single tiled:bfloat16 tiled:single tiled:complex-double; do
    form=${pair%:*} precision=${pair#*:} seed=$((seed + 1))
    check_thoroughly "seeded configurations of $form are right in $precision, over several blocks" "
        sample xtrsv $precision $seed n=200 FORM=$form,TRSV_BLOCK_SIZE=64
        sample xtrsm $precision $seed m=100,n=70 FORM=$form,BLOCK=32
    "
done

check_thoroughly "the GPU forms are right in every mode" '
    hone verify xtrsv --size n=53 --set FORM=tiled,TRSV_BLOCK_SIZE=16 --json >out
    test "$(json out passed)" = 8
    hone verify xtrsm --size m=37,n=35 --set FORM=tiled,BLOCK=32 --json >out
    test "$(json out passed)" = 16
'

check "a chain of work-groups solves for every block" '
    sample xtrsv single 2 n=150 FORM=chained,TRSV_BLOCK_SIZE=16,LAYERS=4,SLAB=4
'

check_thoroughly "so it does in every mode, in numbers of two long words, and in a band" '
    hone verify xtrsv --size n=53 --set FORM=chained,TRSV_BLOCK_SIZE=16,LAYERS=4,SLAB=4 --json >out
    test "$(json out passed)" = 8
    sample xtrsv complex-double 3 n=100 FORM=chained,TRSV_BLOCK_SIZE=32,SLAB=4
    sample xtbsv half 4 n=150,k=40 FORM=chained,TRSV_BLOCK_SIZE=16,SLAB=4
'

check_thoroughly "the reciprocal of a subnormal or a huge diagonal neither overflows nor vanishes" '
    cat >quotient.cl <<-\EOF
	${helpers}
	@ include("common/reciprocal.cl")
	${kernel "quotient"}
	{
	    const int i = get_global_id(0);
	    store(divided(load(x + i), reciprocal_of(load(d + i))), y + i);
	}
	EOF
    cat >quotient.lua <<-\EOF
	local function divisor(_, i) return 2.0 ^ ({ -146, -130, -1, 127 })[i % 4 + 1] end
	return {
	  sizes = { n = 4 }, template = "quotient.cl",
	  arguments = {
	    filled(array("d", "n"), divisor), filled(array("x", "n"), function(s, i) return 1.5 * divisor(s, i) end),
	    output(array("y", "n")),
	  },
	  launch = function(_, s) return { group = { 1 }, groups = { s.n } } end,
	  reference = function() return 1.5 end,
	}
	EOF
    hone verify quotient.lua
'

check_thoroughly "half keeps a small residual over a long solve" '
    hone verify xtrsv -p half --size n=2048 --mode transa=N
'

check_thoroughly "a problem that fills no block can be tuned" '
    hone tune invert --size m=10,n=500 --mode side=left --evals 2
'

finish
