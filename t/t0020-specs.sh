#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

cat >"$scratch/k.lua" <<'END'
return {
  sizes = { n = 64 },
  arguments = { scalar "alpha", inout(vector("y", "n")) },
  parameters = { A = powers(1, 8), B = { 1, 2, 3 } },
  constraints = { function(p) return p.A >= p.B end },
  template = "k.cl",
  launch = function(p, s)
    return { group = { p.A }, groups = { ceil_div(s.n, p.A) } }
  end,
  reference = function(a, i) return a.alpha * a.y(i) end,
}
END

# Writes the spec above as k.lua, through a sed script.
edit_spec() {
    sed "$1" "$scratch/k.lua" >k.lua
    echo "// \${A} \${B}" >k.cl
}

# refuses SED-SCRIPT MESSAGE
refuses() {
    edit_spec "$1"
    exits 1 hone gen k.lua -o generated
    says err "$2"
    never_says err traceback
    test ! -e generated
}

check "a space holds the configurations that meet the constraints" '
    edit_spec ""
    test "$(hone space k.lua --count)" = 9
    test "$(hone space k.lua --set B=3 | tr "\n" " ")" = "A=4,B=3 A=8,B=3 "
    exits 2 hone gen k.lua --set A=1,B=3
    says err "k.lua:5"
    exits 2 hone gen k.lua --set A=3
    says err "its values are 1, 2, 4, 8"
'

# shellcheck disable=SC2034
derive='4s/$/ derived = function(p) return { AREA = p.A * p.B, HALF = p.B \/\/ (p.A - 1), shape = { p.A } } end,/'

check "constraints, the plan, needs, options and the template see derived values" '
    edit_spec "$derive; 5s/p.A >= p.B end/p.A > 1 end, function(p) return p.AREA <= 6 end/
        6s/\$/ options = function(p) return \"-DSIZE=\" .. p.AREA end,/; 8s/{ p.A }/{ p.AREA }/
        9s/\$/ needs = function(p, s) return { multiple(s.n, p.AREA + 100) } end,/"
    test "$(hone space k.lua | tr "\n" " ")" = "A=2,B=1 A=2,B=2 A=2,B=3 A=4,B=1 "
    echo "// \${AREA} \${shape[1]} \${kernel \"k\"}" >k.cl
    exits 0 hone gen k.lua --set A=2,B=3 --json
    says out "// 6 2 __attribute__((reqd_work_group_size(6, 1, 1)))"
    says out -DSIZE=6
    says out "n 106"
    exits 2 hone gen k.lua --set A=4,B=2
    says err "k.lua:5"
'

check "a constraint that copies p, or goes through it, sees every parameter" '
    edit_spec "5s/p.A >= p.B/merge(p).B ~= 2 and p.A == 4/"
    test "$(hone space k.lua | tr "\n" " ")" = "A=4,B=1 A=4,B=3 "
'

check "a plain source gets derived numbers as macros" '
    edit_spec "$derive; 4s/powers(1, 8)/{ 4 }/; 6s/template/source/"
    echo "kernel void k() {}" >k.cl
    exits 0 hone gen k.lua --set B=3 --json
    says out "-DA=4 -DAREA=12 -DB=3 -DHALF=1"
    never_says out -Dshape
'

check "an error in derived values gives its line" '
    refuses "$derive" "k.lua:4: attempt to divide by zero"
    says err "A=1,B=1"
    edit_spec "$derive; 5s/p.A >= p.B/p.AREA > 0/"
    exits 1 hone space k.lua
    says err "k.lua:4: attempt to divide by zero"
    refuses "4s/\$/ derived = function(p) return { B = 1 } end,/" "k.lua:4: the derived value '\''B'\'' has a name"
    refuses "4s/\$/ derived = function(p) return p.A end,/" "k.lua:4: '\''derived'\'' must return a table"
    refuses "4s/\$/ derived = function(p) return { C = p.D } end,/" "k.lua:4: unknown parameter '\''D'\''"
'

check "a mistake in a spec gives its file and line, and leaves no output" '
    refuses "2s/=/= =/" "k.lua:2: "
    refuses "2s/64/0.5/" "k.lua:2: "
    refuses "3s/vector/vectr/" "k.lua:3: unknown name '\''vectr'\''"
    refuses "3s/\"n\"/\"m\"/" "k.lua:3: unknown size"
    refuses "3s/alpha/n/" "k.lua:3: '\''n'\'' is both"
    refuses "3s/inout//" "k.lua:3: no argument is an output"
    refuses "4s/1, 2, 3/1, 2, 2/" "k.lua:4: B has the value 2 twice"
    refuses "4s/1, 2, 3/1, 2, default = 3/" "k.lua:4: the default of B"
    refuses "5s/constraints/constrains/" "k.lua:5: a spec has no field '\''constrains'\''"
    refuses "5s/p.B/p.C/" "k.lua:5: unknown parameter '\''C'\''"
    refuses "5s/>= p.B/> 8/" "k.lua:5: no configuration meets"
    refuses "6s/k.cl/absent.cl/" "k.lua:6: cannot find the template"
    refuses "8s|ceil_div(s.n, p.A)|s.n / p.A|" "k.lua:8: sizes are whole numbers"
    says err "A=1,B=1"
    refuses "8s|ceil_div(s.n, p.A)|s.n > 4 and 1 or 2|" "k.lua:8: sizes are not known yet"
    refuses "6s/^/legal = function(s) return s.n % 4 == 0 end,/" "k.lua:6: sizes are not known yet"
    refuses "6s/^/needs = function(p, s) return { s.n % 4 == 0 } end,/" "k.lua:6: sizes are not known yet"
    refuses "8s/groups/grups/" "k.lua:7: a launch has no field"
    refuses "8s/return .*/return call(\"xgemm\", {})/" "must be listed in the spec"
    refuses "10d" "k.lua:1: a '\''reference'\''"
'

check_thoroughly "generation is reproducible, and leaves files that are already right alone" '
    hone gen xgemm --precision complex-single -o first
    hone gen xgemm --precision complex-single -o second
    diff -r first second
    touch -d 2000-01-01 first/xgemm.c
    hone gen xgemm --precision complex-single -o first
    test -z "$(find first/xgemm.c -newermt 2001-01-01)"
'

check "text from a spec stays text in the generated C" '
    edit_spec "s|^  template|  description = \"*/ int broken; /* ??/\", template|; s|B = { 1, 2, 3 }|B = { 1 }, S = { [[\"\\\\é??/]] }|"
    hone gen k.lua -o generated
    cat >print.c <<END
#include "generated/k.c"
#include <stdio.h>
int main(void) { return puts(k_pool_lines[k_single_rows[0].parameters]) < 0; }
hone_status hone_call(hone_handle *h, const hone_table *t, const char *r, const hone_value *a, cl_command_queue q,
                      cl_uint n, const cl_event *w, cl_event *e) { return HONE_OK; }
hone_status hone_choose(hone_handle *h, const hone_table *t, int64_t m, hone_choice *c) { return HONE_OK; }
END
    ${CC:-cc} -std=c11 -Werror -Wpedantic -I"$top_srcdir/runtime/lib" print.c -o print
    test "$(./print)" = "A=1,B=1,S=\"\\é??/"
'

check "a spec that requires what a precision lacks says so" '
    edit_spec "s/^  template/  requires = { \"divide\" }, template/"
    exits 1 hone gen k.lua --precision int8
    says err "must divide, which int8 cannot"
'

check "a mistake in a precision gives its file and line" '
    edit_spec ""
    printf "return {\n  prefix = \"q\",\n  like = \"nothing\",\n  input = float,\n}\n" >q.lua
    exits 1 hone gen k.lua --precision q.lua
    says err "q.lua:3: there is no precision"
    printf "return {\n  prefix = \"q\",\n  like = \"single\",\n  input = half,\n}\n" >q.lua
    exits 1 hone gen k.lua --precision q.lua
    says err "q.lua:4: OpenCL cannot compute in this type"
'

check "the value of a scalar is refused in a plan or an extent, with its line" '
    for use in "s.n * s.alpha" "min(s.alpha, 4)" "equal(s.alpha, 2)" "less(0, s.alpha)" "choose(s.n, s.alpha, 1)"; do
        refuses "s/ceil_div(s.n, p.A)/$use/" "k.lua:8: the value of the scalar"
    done
    refuses "s/ceil_div(s.n, p.A)/s.alpha/" "k.lua:7: the value of the scalar"
    refuses "s/return { group.*/return { times(s.alpha, function() return {} end) }/" "k.lua:8: the value of the scalar"
    refuses "s/\"y\", \"n\"/\"y\", \"alpha\"/" "k.lua:3: the value of the scalar"
    refuses "s/\"y\", \"n\"/\"y\", function(s) return s.n + s.alpha end/" "k.lua:3: the value of the scalar"
'

check "a plan may ask whether a scalar is 0 or 1" '
    for use in "is_one(s.alpha)" "equal(0, s.alpha)" "unless(s.alpha)" "all(s.alpha, s.n)" "choose(s.alpha, 1, 2)"; do
        edit_spec "s/ceil_div(s.n, p.A)/$use/"
        exits 0 hone gen k.lua
        grep -q "(groups (.*alpha" out
    done
'

finish
