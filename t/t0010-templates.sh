#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

write_spec() {
    cat >k.lua <<'END'
return {
  sizes = { n = 64 },
  arguments = { output(array("y", "n")) },
  parameters = { W = { 8, 6 } },
  template = "k.cl",
  launch = function(p, s) return { group = { p.W }, groups = { ceil_div(s.n, p.W) } } end,
  reference = function() return 0 end,
}
END
}

# expands TEMPLATE EXPECTED, both as printf's %b reads them
expands() {
    write_spec
    printf '%b' "$1" >k.cl
    hone gen k.lua | sed '1,/^$/d' >actual
    printf '%b' "$2" | diff - actual
}

# refuses TEMPLATE MESSAGE
refuses() {
    write_spec
    printf '%b' "$1" >k.cl
    exits 1 hone gen k.lua -o generated
    says err "$2"
    test ! -s out
    test ! -e generated
}

check "lines of Lua and insertions expand, and markers double to escape" '
    expands "@ for i = 1, 2 do\nx\${i} = \${W / 2};\n  @ end\n@@ \$\${W} \$ {}\n" "x1 = 4;\nx2 = 4;\n@ \${W} \$ {}\n"
'

check "an insertion of several lines takes the indentation of its line" '
    expands "@ local two = table.concat({\"a;\", \"b;\"}, string.char(10))\n    \${two}\n" "    a;\n    b;\n"
'

check "an include sees the parameters and its own extra names" '
    printf "%s\n" "\${name} \${W}" >part.cl
    expands "@ include(\"part.cl\", { name = \"first\" })\nlast\n" "first 8\nlast\n"
'

check "Windows line ends, a byte-order mark and no final line end change nothing" '
    expands "\0357\0273\0277@ if W == 8 then\r\nyes\r\n@ end\r\nlast" "yes\nlast\n"
'

check "only the helpers that a source mentions are written" '
    write_spec
    printf "%s\n" "\${helpers}" "number4 f(global const input_t *p) { return load4(p); } // mul_add(" >k.cl
    exits 0 hone gen k.lua --precision half
    says out vload_half4
    never_says out fma
'

check "a form for CPUs moves whole vectors, which vloadN does not promise" '
    hone gen xaxpy --set FORM=cpu >out
    never_says out "vload16(0, (global"
    says out "float16 words"
'

check "a mistake gives its file, line and configuration, and leaves no output" '
    refuses "one\n\${WIDTH}\n" "k.cl:2: unknown name '\''WIDTH'\''"
    says err "k single W=8"
    refuses "one\ntwo\n@ if then\n" "k.cl:3: "
    refuses "\${W / 3}\n" "k.cl:1: \${W / 3} is 2.6"
    refuses "\n\${W == 8}\n" "k.cl:2: \${W == 8} is a boolean"
    refuses "\n\${W\n" "k.cl:2: "
    refuses "@ W = 2\n" "k.cl:1: '\''W'\'' cannot be changed"
    refuses "\${kernel \"other\"}\n" "k.cl:1: the plan launches no kernel"
    refuses "\n@ include \"absent.cl\"\n" "k.cl:2: cannot find"
    refuses "@ include \"k.cl\"\n" "k.cl:1: includes are nested more than"
    refuses "\${os.time()}\n" "k.cl:1: unknown name"
    printf "\n\n\${nil .. 1}\n" >part.cl
    refuses "@ include \"part.cl\"\n" "part.cl:3: "
'

# A spec of the user's that is all of a shipped one.
wrap_gemm() {
    mkdir xgemm common
    cp "$top_srcdir/kernels/xgemm.lua" mine.lua
}

check "a file that replaces a shipped fragment is used, with one warning that names both" '
    wrap_gemm
    { cat "$top_srcdir/templates/xgemm/output.cl"; echo "// my output"; } >xgemm/output.cl
    { cat "$top_srcdir/kernels/xgemm/tiles.lua"; } >xgemm/tiles.lua
    exits 0 hone gen mine.lua
    says out "// my output"
    says err "warning: xgemm/output.cl replaces Hone'\''s own templates/xgemm/output.cl"
    says err "warning: xgemm/tiles.lua replaces Hone'\''s own kernels/xgemm/tiles.lua"
    test "$(wc -l <err)" = 2
'

check "a public file is replaced in silence, and nothing is replaced in a spec that is extended" '
    wrap_gemm
    echo "#define INLINE static // mine" >common/inline.cl
    exits 0 hone gen mine.lua --set FORM=tiled
    says out "static // mine"
    test ! -s err
    echo "return extend(\"xgemm\", {})" >child.lua
    exits 0 hone gen child.lua --set FORM=tiled
    never_says out "static // mine"
'

check "a spec that replaces a fragment of Hone 0.1 gets that version of GEMM, and no form that would ignore it" '
    mkdir xgemm
    echo "return include \"xgemm.lua\"" >mine.lua
    echo "sums[0][0] = my_own(sums, row, column, \${block.rows});" >xgemm/write.cl
    exits 0 hone gen mine.lua --set FORM=tiled
    says out "my_own(sums, row, column, 8);"
    says out "number sums[16][8];"
    says err "xgemm/write.cl replaces Hone'\''s own templates/xgemm/write.cl"
    exits 2 hone gen mine.lua --set FORM=registers
'

# code SPEC: what its default expands to, without the names of files.
code() {
    hone gen "$1" >expanded
    grep -v "^#line" expanded
}

check "a copy of a shipped spec gets the files of its own version" '
    mkdir old whole new
    for folder in kernels templates; do cp -R --no-preserve=mode "$top_srcdir/$folder/version-1/." whole; done
    cp whole/*.lua old
    cp "$top_srcdir"/kernels/*.lua "$top_srcdir/kernels/level1/xcopy.lua" "$top_srcdir/kernels/level2/xgemv_batched.lua" new
    for spec in old/*.lua; do
        code "$spec" >copy
        code "whole/${spec#old/}" | cmp - copy
    done
    for spec in new/*.lua; do
        code "$spec" >copy
        code "$(basename "$spec" .lua)" | cmp - copy
    done
'

check "a template may use the name extension for its own ends" '
    expands "@ extension = 4\n\${extension}\n" "4\n"
'

check "a long path is given whole" '
    folder=a-folder-with-a-name-that-is-longer-than-lua-would-show/in-any-of-its-messages
    mkdir -p $folder
    (cd $folder && write_spec && printf "\n@ error(\"stop\")\n" >k.cl)
    exits 1 hone gen $folder/k.lua
    grep "^$folder/k.cl:2: stop" err
'

finish
