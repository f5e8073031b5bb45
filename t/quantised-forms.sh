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
single mxfp4 m=5,n=5,k=96 FORM=dots,NR=4
half q4_k m=13,n=3,k=512 FORM=packed,MC=12
single q6_k m=25,n=9,k=256 FORM=packed,MC=24,NV=1,MR=12
single q6_k m=3,n=1,k=512 FORM=staged,WGS=32,LANES=8,MR=1
bfloat16 q4_k m=5,n=3,k=512 FORM=staged,WGS=32,LANES=8,MR=1,NR=2
half mxfp4 m=5,n=2,k=288 FORM=decoded,WGS=32,LANES=8
half q4_0 m=17,n=9,k=96 FORM=mma,WARPS=2,MT=2,NT=2 --emulate
bfloat16 q4_k m=5,n=3,k=512 FORM=mma,WARPS=2,MT=1,NT=1 --emulate
END

finish
