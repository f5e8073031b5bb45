#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# right SPEC PRECISION TRANSA TRANSB SIZES PARAMETERS [WRAPPER]
right() {
    ${7-} hone verify "$1" -p "$2" --mode "transa=$3,transb=$4" --size "$5" --set "FORM=registers,$6" --json >out
    test "$(json out passed)" = 1
}

check "the form declares no local memory, and says what its options need of a device" '
    hone gen xgemm --set FORM=registers,PACK=both,IMAGE=B,SHUFFLE=intel,MDIMC=16 >out
    never_says out "local number"
    never_says out barrier
    says out "read_only image1d_buffer_t B"
    says out device.image_buffer
    says out "sub-groups of 16"
    says out cl_intel_required_subgroup_size
    exits 2 hone space xgemm -p bfloat16 --set FORM=registers,IMAGE=A --count
'

check "families are checked by name, and only in a form for GPUs" '
    write() {
        echo "return { sizes = { n = 4 }, arguments = { output(array(\"y\", \"n\")) }, source = \"k.cl\", $1," \
            "reference = function() return 0 end, launch = function() return { group = { 1 }, groups = { 1 } } end }" >k.lua
    }
    echo "kernel void k(int n, global float *y) {}" >k.cl
    write "suits = \"gpu\", defaults = { { families = { \"mali\", \"amd\" } } }"
    exits 1 hone gen k.lua -o tables
    says err "k.lua:1: there is no family '"'amd'"'; they are nvidia, gcn"
    write "defaults = { { families = { \"mali\" } } }"
    exits 1 hone gen k.lua -o tables
    says err "only a form that suits"
    write "suits = \"cpu\", defaults = { { suits = \"gpu\" } }"
    exits 1 hone gen k.lua -o tables
    says err "k.lua:1: only in a form without"
    write "defaults = { { suits = \"gpu\", families = { \"mali\" } } }"
    exits 0 hone gen k.lua -o tables
    grep -r -q "\"gpu\", \"\", \"mali\"" tables
'

needs device sqlite3

check "it is right at ragged edges and in batches, with k split" '
    right xgemm single N T m=37,n=45,k=135,batch=2 MDIMC=4,NDIMC=4,KWG=2,SPLITK=8
'

check_thoroughly "it is right with one operand packed and the other an image" '
    right xgemm half T N m=21,n=35,k=19,batch=2 MDIMC=4,NDIMC=4,KWG=2,PACK=both,IMAGE=A
'

check_thoroughly "it conjugates, and loads along k in aligned vectors" '
    right xgemm complex-single C C m=34,n=46,k=38 MDIMC=4,NDIMC=4,NWI=2,ALIGNED=true,PACK=B
'

check_thoroughly "it loads aligned halves" '
    right xgemm half N N m=36,n=9,k=20 MDIMC=4,NDIMC=4,ALIGNED=true
'

check_thoroughly "its packing follows a table of offsets, and it computes just a triangle" '
    right xgemm_batched double N N m=19,n=9,k=21,batch=3 MDIMC=4,NDIMC=4,NWI=2,KWG=2,PACK=A
    right xgemmt single N T m=70,n=70,k=9 MDIMC=4,NDIMC=4,KWG=1
'

check_thoroughly "an extension gets it, with an accessor and an output function" '
    cat >scaled.lua <<-END
	return extend("xgemm", {
	  arguments = { vector("bias", "m") },
	  read_b = "return 2 * load(B + row + column * ldb);",
	  finish = "return sum + bias(row);",
	  modes = { transa = { "N" }, transb = { "N" } },
	  reference = function(a, i, j, b, plain) return 2 * plain - a.beta * a.C(i, j, b) + a.bias(i) end,
	})
	END
    right scaled.lua single N N m=19,n=21,k=11 MDIMC=4,NDIMC=4,KWG=2
'

check_thoroughly "tiled is right in groups of 32" '
    hone verify xgemm --mode transa=T,transb=T --size m=36,n=44,k=28 --json \
        --set FORM=tiled,MWG=32,NWG=16,KWG=8,MDIMC=8,NDIMC=4,VWM=4 >out
    test "$(json out passed)" = 1
'

needs oclgrind sqlite3

check "runs that straddle an edge stay inside their buffers, even one row high" '
    right xgemm half N T m=1,n=5,k=9 MDIMC=4,NDIMC=4,KWG=2 on_oclgrind
'

check_thoroughly "packing has no race" '
    right xgemm single T N m=5,n=18,k=9 MDIMC=4,NDIMC=4,KWG=2,PACK=both,IMAGE=B on_oclgrind
'

# .ci/install-driver puts it there.
OCL_ICD_VENDORS=${XDG_CACHE_HOME:-$HOME/.cache}/hone-ci/drivers/intel/etc/OpenCL/vendors
export OCL_ICD_VENDORS
needs device sqlite3
test -d "$OCL_ICD_VENDORS" || lacking="Intel's CPU runtime"

check_thoroughly "sub-groups share their loads of B, through either extension" '
    right xgemm single T N m=37,n=9,k=23 SHUFFLE=intel,MDIMC=8,NDIMC=2,MWI=2,NWI=2,VW=2,KWG=4
    right xgemm single N T m=70,n=9,k=23 SHUFFLE=khr,MDIMC=64,NDIMC=2,MWI=1,NWI=2,VW=2,KWG=4
'

finish
