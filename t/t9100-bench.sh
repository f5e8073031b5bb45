#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

PATH=$top_builddir/t/bench:$PATH

check "the library runs on the driver that does nothing" '
    exits 0 overhead
    says out "1.0 launches"
'

needs device

check "patterns pick cases, and AlexNet joins the suite from HONE_DATA" '
    mkdir -p ck/gemm-sizes
    echo "[{\"m\": 3, \"n\": 5, \"k\": 7}]" >ck/gemm-sizes/AlexNet.json
    export HONE_DATA=.
    exits 0 bench --list "SUITE*3x5x"
    says out suite:gemm/single/3x5x7/NN
    says out suite:gemm/half/3x5x7/NN
    test "$(grep -c ^suite: out)" = 3
    echo "[{\"m\": 3, \"n\": 5}]" >ck/gemm-sizes/AlexNet.json
    exits 1 bench --list
    says err "AlexNet.json: shape 1"
'

check "a seed gives 60 untuned shapes in each precision, in every mode" '
    bench --list untuned | grep ^untuned: >first
    for precision in single half double; do
        test "$(sort -u first | grep -c "/$precision/")" = 60
        test "$(sed -n "s|.*/$precision/.*/||p" first | sort -u | xargs)" = "NN NT TN TT"
    done
    says first untuned:update/
    bench --list --seed 1 untuned | grep ^untuned: | cmp - first
    bench --list --seed 2 untuned | grep ^untuned: >second
    exits 1 cmp first second
'

check "a bad case, pattern or peer is refused by name" '
    exits 1 bench --case gemm/single/8x8/NN
    says err "is not a case"
    exits 1 bench --case gemm/treble/8x8x8/NN
    says err treble
    exits 1 bench --case gemv/single/8x8x8/NN
    says err "gemv cannot be timed"
    exits 1 bench --list nothing
    says err "no case matches"
    exits 1 bench --peers nobody
    says err nobody
    exits 2 bench --pairs 0
'

check "Hone is checked and timed" '
    exits 0 bench --peers none --pairs 1 --no-rows --case gemm/half/33x9x70x2/TN --case update/half/33x9x70/TN
    test "$(grep -c GFLOPS out)" = 2
'

check_thoroughly "dot and ger are timed whether real or complex, and int8 with its wider output" '
    exits 0 bench --peers single --pairs 1 --case dot/single/1x1x70/NN --case ger/single/9x70x1/NN \
        --case dot/complex-single/1x1x70/NN --case ger/complex-single/9x70x1/NN --case axpy/int8/70x1x1/NN
    test "$(grep -c GB/s out) $(grep -c "GB/s  *single [0-9]" out)" = "5 3"
'

check_thoroughly "real results, indices, two outputs and batches are checked and timed" '
    exits 0 bench --peers none --pairs 1 --case nrm2/complex-single/1x1x70/NN --case iamin/single/1x1x70/NN \
        --case rotm/single/70x1x1/NN --case axpy/single/70x1x1x3/NN
    test "$(grep -c GB/s out)" = 4
'

check_thoroughly "bands, triangles and convolutions are checked and timed" '
    exits 0 bench --peers none --pairs 1 --case sbmv/single/70x1x9/NN --case tpmv/single/70x1x70/TN \
        --case spr2/single/70x70x1/NN --case tbsv/single/70x1x9/NN --case convgemm/single/5x4x3x2/NN
    test "$(grep -c GB/s out) $(grep -c GFLOPS out)" = "4 1"
'

check_thoroughly "solves are checked on either side, and with either triangle" '
    exits 0 bench --peers none --pairs 1 --case trsm_right_upper/single/40x7x40/TN --case trsm_right/single/40x7x40/TN \
        --case trsv_upper/single/50x1x50/NN
    test "$(grep -c GB/s out) $(grep -c GFLOPS out)" = "1 2"
'

check "a peer that drops one term of 65536 gets no ratio" '
    cat >peer.c <<-END
	int openblas_get_num_threads(void) { return 1; }
	const char *openblas_get_config(void) { return "a stand-in"; }
	void sgemm_(char *ta, char *tb, int *m, int *n, int *k, float *alpha, float *a, int *lda, float *b, int *ldb,
	            float *beta, float *c, int *ldc)
	{
	    for (int i = 0; i < *m * *n; i++) {
	        c[i] = 0;
	        for (int l = *m == 5; l < *k; l++)
	            c[i] += a[i % *m + l * *lda] * b[l + i / *m * *ldb];
	    }
	}
	END
    ${CC:-cc} -shared -fPIC peer.c -o libopenblas.so.0
    export LD_LIBRARY_PATH=$PWD
    cpu=$(hone devices | sed -n "s/^\([0-9][0-9]*\).*cpu.*/\1/p" | head -n 1)
    exits 0 bench --device "$cpu" --peers openblas --pairs 1 --case gemm/single/4x3x65536/NN --case gemm/single/5x3x65536/NN
    grep "4x3x.*openblas [0-9].*faster [0-9]" out
    grep "5x3x.*openblas is WRONG" out
    test "$(grep -c "openblas [0-9]" out)" = 1
'

check_thoroughly "fp8, tf32 and quantised products are checked and timed" '
    exits 0 bench --peers none --pairs 1 --case gemm/fp8-e4m3/9x8x70/TN --case gemm/tf32/9x8x70/TN
    test "$(grep -c GFLOPS out)" = 2
    exits 0 quantised q6_k/9x1x512
    says out dense
    exits 1 quantised q4_k/9x1x96
    says err "multiple of 256"
'

finish
