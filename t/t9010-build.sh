#!/bin/sh
# The build, in a copy of the source that the cases edit one after another.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# Two small families and two precisions keep the copy quick to build.
source=$scratch/source
build=$scratch/build
export source build
copy_source() {
    "${MAKE:-make}" -C "$top_builddir" distdir distdir="$source" &&
        chmod -R u+w "$source" && mkdir "$build" &&
        find "$source/kernels" -maxdepth 1 -name '*.lua' ! -name xaxpy.lua ! -name xtrsv.lua -delete &&
        find "$source/db" -name '*.json' -delete
}
copy_source >"$scratch/copy.log" 2>&1 || sed 's/^/# /' "$scratch/copy.log"

remake() {
    "${MAKE:-make}" -C "$build" -j2 generated/hone_routines.c
}

# write_row WGS
write_row() {
    cat >"$source/db/test.json" <<END
{"format": 1,
 "device": {"type": "gpu", "vendor": "Acme", "architecture": "", "name": "A \"quoted\" GPU"},
 "rows": [
  {"kernel": "xaxpy", "precision": "single", "modes": {}, "sizes": {"n": 12345}, "parameters": {"WGS": $1}}
]}
END
}

check "configure names every missing package" '
    PKG_CONFIG_LIBDIR=$PWD PKG_CONFIG_PATH= exits 1 "$source/configure"
    says err "ocl-icd-opencl-dev libsqlite3-dev libjansson-dev liblua5.4-dev"
'

check "an out-of-tree build needs no device, and a second make does nothing" '
    cd "$build"
    "$source/configure" CFLAGS=-O0
    OCL_ICD_VENDORS=$scratch remake
    remake >again
    never_says again GEN
'

check "editing a template regenerates the tables that use it, and no others" '
    touch before
    echo "// an edit" >>"$source/templates/xaxpy.cl"
    remake
    says "$build/generated/hone_routines-tables/xaxpy_double.h" "an edit"
    test -z "$(find "$build/generated" -name "xtrsv*.h" -newer before)"
'

check "a row is compiled in, and one that does not fit its spec fails the build by name" '
    write_row 12345
    exits 2 remake
    says err "db/test.json:4: this row no longer fits xaxpy in single"
    write_row 64
    remake
    says "$build/generated/hone_routines-tables/xaxpy_single.h" "\"A \\\"quoted\\\" GPU\"}, \"\", \"n=12345\""
'

check "a new precision is one file, which borrows rows and is skipped where it cannot divide" '
    sed "s/\"i8\"/\"i16\"/; s/= char/= short/" "$source/templates/precisions/int8.lua" >"$source/templates/precisions/int16.lua"
    exits 0 remake
    says err "skipping xtrsv in int16"
    says "$build/generated/hone_routines.h" hone_i16axpy
    never_says "$build/generated/hone_routines.h" hone_i16trsv
    says "$build/generated/hone_routines-tables/xaxpy_int16.h" "borrowed from single"
'

finish
