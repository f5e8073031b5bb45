#!/bin/sh
# Block formats, and the forms of xqgemm. .ci/gguf checks the decoders against the gguf package.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# right PRECISION FORMAT SIZES PARAMETERS [WRAPPER]
right() {
    # shellcheck disable=SC2086
    must ${5-} hone verify xqgemm -p "$1" --mode "format=$2" --size "$3" --set "$4" --jobs 1 | tee out
    says out "1 right"
}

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
    says err "not a legal problem"
'

needs device

check_thoroughly "a decoder that disagrees with the host is caught, if only in one bit of one code" '
    write_format "s/nibbles(word4(qs))/& \& (uint8)(~0x100u, (uint3)(~0u), (uint4)(~0u))/"
    exits 1 hone verify own.lua -p half --size m=8,n=2,k=64 --set FORM=direct
    says err "the fallback disagrees"
'

# Every way of scaling meets each kind of form. The sizes leave the last rows, columns and steps incomplete.
check_thoroughly "dot products are right with offsets, with groups of 16, and with codes of 8 bits" '
    right single q4_k m=5,n=3,k=512 FORM=dots,MR=2,NR=2
    right bfloat16 q6_k m=3,n=1,k=512 FORM=dots
    right half q8_0 m=70,n=1,k=64 FORM=dots
'

check_thoroughly "the packed form is right over several blocks of rows and of k" '
    right half q4_k m=13,n=3,k=512 FORM=packed,MC=12
'

check_thoroughly "weights that are decoded into scratch space give the same product" '
    right half mxfp4 m=5,n=2,k=288 FORM=decoded,WGS=32,LANES=8
'

needs device oclgrind

check_thoroughly "blocks come through local memory with no race, and no read past the last" '
    right half q4_0 m=9,n=3,k=288 FORM=staged,WGS=32,LANES=8,MR=2,NR=2 on_oclgrind
    right single q6_k m=3,n=1,k=512 FORM=staged,WGS=32,LANES=8,MR=1 on_oclgrind
'

finish
