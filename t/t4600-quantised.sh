#!/bin/sh
# Block formats, and xqgemm. quantised-forms.sh checks more of its forms, and .ci/gguf the decoders.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# write_format SED-SCRIPT: own.lua is a product whose one format is q4_0 with that edit.
write_format() {
    sed "$1" "$top_srcdir/templates/blocks/q4_0.lua" >edited.lua
    echo "return include [[common/quantised.lua]] { [[./edited.lua]] }" >own.lua
}

check "a wrong block format is refused at its line" '
    write_format "s/elements = 32/elements = 48/"
    exits 1 hone gen own.lua
    grep "edited.lua:4: .elements. must be 32, 64, 128 or 256" err
    write_format "s/elements = 32/elements = 32, group = 24/"
    exits 1 hone gen own.lua
    grep "edited.lua:4: .group. must be" err
    write_format "s/uchar, 16/uchar, 2000/"
    exits 1 hone gen own.lua
    says err "edited.lua:5: a field is a name"
    write_format "s/\"qs\", uchar/\"d\", uchar/"
    exits 1 hone gen own.lua
    grep "edited.lua:5: the name .d. is already in use" err
    write_format "/scale = /d"
    exits 1 hone gen own.lua
    grep "edited.lua:2: a block format needs the field .scale" err
    rm edited.lua
    exits 1 hone gen own.lua
    grep "there is no block format .*q4_0" err
'

check "an edit to a format is an edit to the specs that use it" '
    write_format ""
    hone gen own.lua -o made --depfile made/own.d
    says made/own.d edited.lua
'

check "xqgemm exists where sums are in float, and takes only whole blocks" '
    exits 1 hone gen xqgemm -p double
    says err "must compute in float"
    exits 2 hone verify xqgemm --mode format=q4_k --size k=288
    says err "not a legal problem, which needs (k % "
'

check "xqgemm has forms for tensor cores only where C has the format of B" '
    echo "return { prefix = \"m\", like = \"half\", input = half, accumulator = float, output = float }" >mixed.lua
    hone space xqgemm -p ./mixed.lua --set FORM=direct --count
    exits 2 hone gen xqgemm -p ./mixed.lua --set FORM=mma
    exits 2 hone gen xqgemm -p ./mixed.lua --set FORM=wgmma
'

check "tensor cores ask of rows only the alignment that blocks have in a file, unless they are copied in bulk" '
    for pair in q4_0:2 q4_k:16 q6_k:2; do
        hone gen xqgemm -p half --mode "format=${pair%:*}" --set FORM=wgmma >kernel.cl
        says kernel.cl "rows to start at multiples of ${pair#*:} bytes"
    done
    hone gen xqgemm -p half --set FORM=mma,BULK=true >kernel.cl
    says kernel.cl "rows to start at multiples of 16 bytes"
'

needs device

check_thoroughly "a decoder that disagrees with the host is caught, if only in one bit of one code" '
    write_format "s/nibbles(word4(qs))/& \& (uint8)(~0x100u, (uint3)(~0u), (uint4)(~0u))/"
    exits 1 hone verify own.lua -p half --size m=8,n=2,k=64 --set FORM=direct
    says err "the fallback disagrees"
'

check_thoroughly "dot products are right with offsets, and in several shares" '
    hone verify xqgemm --mode format=q4_k --size m=70,n=3,k=512 --set FORM=dots,MR=2,NR=2 --jobs 1
'

check_thoroughly "dot products keep the digits of tiny activations" '
    cat >tiny.lua <<END
local spec = include "common/quantised.lua" { "q4_0" }
spec.arguments[5] = filled(scalar "alpha", 2.0 ^ 115)
spec.arguments[7] = filled(matrix("B", "k", "n"), { { value = function(x) return x * 2.0 ^ -115 end } })
return spec
END
    hone verify tiny.lua --size m=5,n=3,k=64 --set FORM=dots,MR=2,NR=2 --jobs 1
'

needs device oclgrind

check_thoroughly "blocks come through local memory with no race, and no read past the last" '
    on_oclgrind hone verify xqgemm -p half --mode format=q4_0 --size m=9,n=3,k=288 --jobs 1 \
        --set FORM=staged,WGS=32,LANES=8,MR=2,NR=2
'

needs clang ptxas

check_thoroughly "the forms that hold PTX assemble" '
    for variant in half:FORM=mma,NWG=1,BULK=true bfloat16:FORM=wgmma,NWG=8,SLICES=2 single:FORM=staged,PRMT=true,MR=1; do
        hone gen xqgemm -p "${variant%:*}" --set "${variant#*:}" >kernel.cl
        assemble_ptx
        says built.ptx prmt.b32
    done
'

finish
