#!/bin/sh
# clblast_client_xgemm.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

PATH=$top_builddir/clblast/bin:$PATH

# cells LINE FIELDS: of the output, without their padding.
cells() {
    sed -n "$1p" out | cut -d ';' -f "$2" | tr -d ' '
}

needs device

check "the table has 17 columns of 9 characters, and a row for each step" '
    exits 0 clblast_client_xgemm -q -m 1000 -n 40 -k 48 -step 24 -num_steps 3 -offb 1048576 -runs 2 -warm_up -cblas 0
    test ! -s err
    test "$(grep -c -E -x "( .{8};){16} .{8}" out) $(wc -l <out)" = "4 4"
    test "$(cells 1 1-)" = "m;n;k;layout;transA;transB;lda;ldb;ldc;offa;offb;offc;alpha;beta;ms_1;GFLOPS_1;GBs_1"
    test "$(cells 3 1-14)" = "1K;64;72;101;111;111;72;64;64;0;1M;0;2.00;2.00"
    cells 4 15- | awk -F ";" "{ rate = 1048 * 88 * 191 / 1e6 }
        END { exit !(\$2 + 0.06 >= rate / (\$1 + 0.005) && \$2 - 0.06 <= rate / (\$1 - 0.005)) }"
'

check "the flags reach the call" '
    HONE_TRACE=trace exits 0 clblast_client_xgemm -q -no_abbrv -full_statistics -precision 3232 -layout 102 -transA 113 \
        -m 8 -n 9 -k 10 -ldb 1024 -alpha 1 -runs 3
    test "$(cells 1 15-)" = "min_ms_1;max_ms_1;mean_1;stddev_1"
    test "$(cells 2 7-9,13-14)" = "10;1024;9;1.00+1.00i;2.00+0.50i"
    test "$(grep -c "complex-single.*m=8,n=9,k=10.*transa=C" trace)" = 3
'

check "what cannot be run is refused, with the reason" '
    exits 2 clblast_client_xgemm -layout 102 -m 600
    says err "-lda is 512, but in this layout it must be at least 600"
    exits 2 clblast_client_xgemm -layout row
    says err "one of 101, 102"
    exits 2 clblast_client_xgemm -m 100000000000 -k 100000000000
    says err "more than 2^48 elements"
    exits 1 clblast_client_xgemm -m 10000000 -k 10000000
    says err "failed with status"
    exits 0 clblast_client_xgemm -h
    never_says out GFLOPS_1
'

finish
