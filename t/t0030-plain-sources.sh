#!/bin/sh
# Plain OpenCL files, as far as that needs no device. The host's preprocessor stands in for the driver's.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# write_spec PARAMETERS [MORE FIELDS]
write_spec() {
    cat >k.lua <<END
return {
  sizes = { n = 64 },
  arguments = { "n", inout(array("y", "n")) },
  parameters = { $1 },
  source = "k.cl",
  launch = function(p, s) return { group = { 1 }, groups = { s.n } } end,
  reference = function(a, i) return a.y(i) end,
  ${2-}
}
END
}

# preprocess [OPTION...]: the variant's source after its own build options, on one line.
preprocess() {
    hone gen k.lua --json "$@" >variant.json
    options=$(json variant.json plan | sed -n 's/.*(options "\([^"]*\)").*/\1/p')
    # shellcheck disable=SC2086
    json variant.json source | ${CC:-cc} -E -P -Werror -xc $options - >preprocessed
    tr -s ' \n' '  ' <preprocessed | sed 's/^ //; s/ $//'
}

check "hone new writes a spec and its source, and replaces nothing" '
    hone new work/blur
    test "$(hone space work/blur.lua --count)" = 81
    echo mine >work/blur.cl
    rm work/blur.lua
    exits 1 hone new work/blur.lua
    test "$(cat work/blur.cl)" = mine
    test ! -e work/blur.lua
    exits 2 hone new my-kernel
    says err "letters, digits"
'

check "parameters of every kind become macros, and all configurations share one source" '
    write_spec "I = { 1, -2 }, B = { false, true }, F = { 0.1, 2.0, 1 / 3 }, S = { \"a\", \"unsigned int\" },
        O = { \"\", \"-DFAST -DLOOSE\" }" "options = function(p) return p.O end,"
    echo "I B F S FAST" >k.cl
    test "$(preprocess)" = "1 0 0.1 a FAST"
    test "$(preprocess --set "I=-2,B=true,F=2,S=unsigned int,O=-DFAST -DLOOSE")" = "-2 1 2.0 unsigned int 1"
    test "$(preprocess --set F=0.33333333333333)" = "1 0 0.33333333333333331 a FAST"
    hone gen k.lua -o out --candidates all --set S=a
    test "$(ls out/k-tables/k_single)" = source_1.cl
'

check "the file's own value for a parameter gives way, however it is written" '
    write_spec "A = { 1 }, B = { 2 }, C = { 3 }, D = { 4 }"
    cat >k.cl <<\END
#define A 10 // a comment
#ifndef B
  #define B 20
#endif
  #  define C \
    30 /* that
    goes on */
/* ends here
*/ #define D 40
#define AB 50
A B C D AB "${not} @a template"
END
    test "$(preprocess)" = "1 2 3 4 50 \"\${not} @a template\""
'

check "includes nest, obey guards and conditions, and are not seen in comments" '
    write_spec "A = { 1 }"
    mkdir lib
    printf "\357\273\277#pragma once\r\n#include \"inner.h\"\r\nonce" >lib/once.h
    printf "#ifndef INNER\n#define INNER\n#include \"once.h\"\n#include <top.h>\ninner\n#endif\n" >lib/inner.h
    echo top >top.h
    cat >k.cl <<\END
#include "lib/once.h"
  # include "lib/once.h" // again
/*
#include "absent.h"
*/
#if A == 2
#include "absent.h"
#endif
end
END
    test "$(preprocess)" = "top inner once end"
'

check "a missing file, and includes without end, are named with their line" '
    write_spec "A = { 1 }"
    exits 1 hone gen k.lua
    says err "k.lua:5: cannot find the source"
    printf "\n#include \"absent.h\"\n" >k.cl
    exits 1 hone gen k.lua
    says err "k.cl:2: cannot find '\''absent.h'\''"
    for i in $(seq 40); do echo "#include \"$((i + 1)).h\"" >"$i.h"; done
    echo "#include \"1.h\"" >k.cl
    exits 1 hone gen k.lua
    says err "nested more than 32 deep"
    for i in $(seq 30); do printf "#include \"%d.h\"\n" $((i + 1)) $((i + 1)) >"$i.h"; done
    : >31.h
    exits 1 hone gen k.lua
    says err "limited to"
'

check "a plain source exists in one precision, unless its spec passes the precision on" '
    echo REAL >k.cl
    write_spec ""
    exits 1 hone gen k.lua --precision double
    says err "does not use the precision"
    write_spec "" "options = function() return \"-DREAL=\" .. precision.input.word end,"
    test "$(preprocess --precision double)" = double
'

check "sizes that the arguments do not list come in the order written" '
    : >k.cl
    write_spec "" "defaults = { { sizes = { depth = 1, height = 1, n = 1, width = 1 } } },"
    sed -i "2s/.*/sizes = { width = 4, n = 64, -- depth = 0\n height = 2, depth = 3 },/" k.lua
    hone gen k.lua -o out
    says out/k.h "size_t width, size_t height, size_t depth, size_t n,"
'

# image_spec PREAMBLE FIELDS: writes image.lua, a spec of a plain source.
image_spec() {
    echo "kernel void image(global float *y) {}" >image.cl
    cat >image.lua <<END
$1
return { $2, arguments = { output(array("y", "width")) }, source = "image.cl", reference = function() return 0 end,
  launch = function() return { group = { 1 }, groups = { 1 } } end }
END
}

# takes PREAMBLE FIELDS SIGNATURE
takes() {
    image_spec "$1" "$2"
    hone gen image.lua -o made
    tr -s " \n" " " <made/image.h | grep -F "$3"
}

# asks PREAMBLE FIELDS
asks() {
    image_spec "$1" "$2"
    hone space image.lua --count
    exits 1 hone gen image.lua -o asked
    says err "sizes = { height = 4, width = 8 }"
    test ! -e asked
}

check "a rewrite of the sizes keeps the C signature or is asked about, and never changes it" '
    takes "local sizes = { width = 8, height = 4 }" "sizes = sizes" "size_t width, size_t height"
    takes "local image = { height = 4, width = 8 }" "sizes = image" "size_t height, size_t width"
    takes "for i = 1, 1e4 do local _ = i end" "sizes = { width = 8, height = 4 }" "size_t width, size_t height"
    asks "local image = { width = 8, height = 4 }" "sizes = image"
    asks "" "sizes = { [\"width\"] = 8, [\"height\"] = 4 }"
    asks "" "sizes = merge({ width = 8 }, { height = 4 })"
    asks "local text = \"sizes = { height = 1, width = 1 }\"" "sizes = { width = 8, height = 4 }"
    asks "local image = {} for name, size in pairs { width = 8, height = 4 } do image[name] = size end" "sizes = image"
'

check "a spec has precisions however its code reaches them, and keeps its C names in single" '
    options="sizes = { width = 8 }, options = function() return \"-DREAL=\" .. P().input.word end"
    takes "local function P() return precision end" "$options" "tuned_image(hone_handle *handle, size_t width"
    hone gen image.lua --precision double | grep -F -e -DREAL=double
    hone gen image.lua --precision single,double -o both
    says both/image.h tuned_dimage
    image_spec "local row = { precision = \"precision\" }" "sizes = { width = 8 }"
    exits 1 hone gen image.lua --precision double
'

finish
