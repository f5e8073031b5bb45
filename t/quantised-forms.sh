#!/bin/sh
# Checks each form of xqgemm with each way of scaling, which takes too long for `make check`: run `make check-quantised`.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

needs device

# The sizes leave the last rows, columns and steps incomplete.
while read -r precision format sizes parameters more; do
    export precision format sizes parameters more
    check "$format is right in $precision with $parameters" '
        hone verify xqgemm -p $precision --mode format=$format --size $sizes --set $parameters --jobs 1 $more
    '
done <<END
bfloat16 q6_k m=3,n=1,k=512 FORM=dots
half q8_0 m=70,n=1,k=64 FORM=dots,MR=3
single mxfp4 m=70,n=5,k=96 FORM=dots,MR=2,NR=4
half q4_k m=13,n=3,k=512 FORM=packed,MC=12
single q6_k m=25,n=9,k=256 FORM=packed,MC=24,NV=1,MR=12
single q6_k m=3,n=1,k=512 FORM=staged,WGS=32,LANES=8,MR=1
bfloat16 q4_k m=5,n=3,k=512 FORM=staged,WGS=32,LANES=8,MR=1,NR=2
half mxfp4 m=5,n=2,k=288 FORM=decoded,WGS=32,LANES=8
half q4_0 m=70,n=9,k=800 FORM=mma,WARPS=1,SLICES=2,NWG=8,RESIDENT=1 --emulate
bfloat16 q6_k m=5,n=3,k=512 FORM=mma,WARPS=2,SLICES=1,NWG=2,STAGES=3 --emulate
END

check "tensor cores get the levels of a table, from a format that does not say that it is bytewise" '
    sed "/bytewise/d; s/zero = 8/level = [[return convert_float8(code) - 8;]]/" \
        "$top_srcdir/templates/blocks/q4_0.lua" >table.lua
    echo "return include [[common/quantised.lua]] { [[./table.lua]] }" >own.lua
    hone verify own.lua -p half --size m=5,n=2,k=96 --set FORM=mma,WARPS=2,SLICES=1,NWG=2 --jobs 1 --emulate
'

finish
