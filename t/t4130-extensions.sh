#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

tiled=FORM=tiled,MWG=32,NWG=32,KWG=16,MDIMC=8,NDIMC=8,KDIMC=2
packed=FORM=packed,VW=4,MV=2,NR=6,MC=32,NC=32,KC=32
sliced=FORM=packed,VW=4,MV=2,NR=4,MC=32,NC=128,KC=32,SPLITK=1
export tiled packed sliced

# Writes dense.lua, a GEMM with a bias and a ReLU, through a sed script.
write_dense() {
    sed "${1-}" >dense.lua <<'END'
return extend("xgemm", {
  arguments = { vector("bias", "m") },
  finish = "return fmax(sum + bias(row), 0);",
  reference = function(a, i, j, batch, plain) return math.max(plain + a.bias(i), 0) end,
})
END
}

# right SPEC SIZES PARAMETERS [OPTION...]
right() {
    spec=$1 sizes=$2 parameters=$3
    shift 3
    hone verify "$spec" --size "$sizes" --set "$parameters" --mode transa=N "$@" --json >out
    test "$(json out passed)" -ge 1
}

# refuses SED-SCRIPT MESSAGE
refuses() {
    write_dense "$1"
    exits 1 hone gen dense.lua
    says err "$2"
    never_says err traceback
}

check "an extension has the forms of its parent that have kernels, and each holds its OpenCL" '
    write_dense
    for form in direct packed tiled registers mma wgmma; do
        exits 0 hone gen dense.lua -p half --set FORM=$form
        says out "return fmax(sum + bias(row), 0);"
    done
    hone gen dense.lua --set FORM=dmma | grep -F "return fmax(sum + bias(row), 0);"
    exits 2 hone gen dense.lua --set FORM=vector
'

check "a variant that would ignore the offset of an operand is refused" '
    for x in a b; do
        write_dense "3s/^/offset_of_$x = \"return 8 * matrix;\",/"
        exits 1 hone gen dense.lua -p half --set FORM=wgmma
        says err "cannot follow offset_of_$x"
    done
    write_dense "3s/^/offset_of_c = \"return 8 * matrix;\",/"
    hone gen dense.lua -p half --set FORM=wgmma >kernel.cl
'

check "an error in an extension gives its line" '
    refuses "1s/xgemm/xgem/" "dense.lua:1: cannot find the spec '\''xgem'\''"
    refuses "3s/finish/finnish/" "dense.lua:3: '\''finnish'\'' is neither a field of an extension nor a hook of xgemm"
    says err "finish_vector, keeps"
    refuses "3s/0)/\${ZERO})/" "dense.lua:3: unknown name '\''ZERO'\''"
    refuses "2s/vector(.*)/output(&)/" "dense.lua:2: an extension adds only inputs"
    refuses "2s/bias/C/" "dense.lua:2: C is an argument of xgemm"
    refuses "2s/bias/k/" "dense.lua:2: '\''k'\'' is both"
    refuses "2s/^/parameters = {},/" "dense.lua:2: an extension has no field '\''parameters'\''"
    refuses "1s/xgemm/dense/" "in a circle"
'

check "an extension borrows the shipped rows of its parent, in each value of its own modes" '
    write_dense "2s/^/modes = { slope = { 0, 1 } },/"
    hone gen dense.lua -p half -o generated
    test "$(grep -c "borrowed from xgemm in half" generated/dense-tables/dense_half.h)" -ge 1
    grep -l xgemm_wgmma generated/dense-tables/dense_half/*.cl
'

needs device sqlite3

check_thoroughly "a bias and a ReLU are fused into every form, and with k split they are applied once" '
    write_dense
    right dense.lua m=70,n=45,k=370,batch=2 $tiled,SPLITK=8
    right dense.lua m=70,n=45,k=37 $packed
    right dense.lua m=13,n=9,k=2500 $sliced
    hone verify dense.lua --size m=70,n=1,k=37 --mode transa=T --set FORM=dots
'

check_thoroughly "a strip that the upper blocks of a band skip is packed for the lower ones" '
    cat >corner.lua <<END
return extend("xgemm", {
  arguments = { inout(batched(matrix("C", "m", "n"), "batch")) },
  keeps = "return row + column >= 100;",
  reference = function(a, i, j, b, plain) return i + j >= 100 and plain or a.C(i, j, b) end,
})
END
    right corner.lua m=150,n=130,k=64 FORM=packed,VW=4,MV=2,NR=6,MC=32,NC=64,KC=32,PACKY=2 --mode transb=T
    right corner.lua m=70,n=60,k=1100 $sliced --mode transb=T
'

# A is the upper triangle of a symmetric matrix, and B has a scale for each column.
write_accessors() {
    cat >read.lua <<'END'
return extend("xgemm", {
  modes = { transa = { "N" }, transb = { "T" } },
  arguments = { batched(matrix("A", function(s) return max(s.m, s.k) end, function(s) return max(s.m, s.k) end), "batch"),
    array("scales", "n") },
  read_a = "return load(A + min(row, column) + max(row, column) * lda);",
  read_b = "return scales(row) * load(B + row + column * ldb);",
  reference = function(a, i, j, b)
    local sum = 0
    for l = 0, a.k - 1 do sum = sum + a.A(math.min(i, l), math.max(i, l), b) * a.scales(j) * a.B(j, l, b) end
    return a.alpha * sum + a.beta * a.C(i, j, b)
  end,
})
END
}

check_thoroughly "accessors serve the forms that load elements, and those that need a copy" '
    write_accessors
    right read.lua m=37,n=45,k=22,batch=2 $packed
    right read.lua m=7,n=5,k=1100 $sliced
    right read.lua m=36,n=44,k=22,batch=2 $tiled,VWM=4,VWN=4
    hone gen read.lua -p half -o generated
    grep -l xgemm_wgmma generated/read-tables/read_half/*.cl | xargs grep -l xgemm_read_b
'

check_thoroughly "a wrong hook fails its check, and one that does not compile names its line" '
    write_dense "3s/bias(row)/bias(0)/"
    exits 1 hone verify dense.lua --size m=9,n=9,k=9 --mode transa=N
    says err disagrees
    write_dense "3s/bias(row)/bais(row)/"
    exits 1 hone verify dense.lua --size m=9,n=9,k=9 --mode transa=N
    says err "dense.lua:3"
'

check_thoroughly "a hook reads scalars, sizes and batched matrices, and an extension can be extended" '
    write_dense
    cat >residual.lua <<END
return extend("dense", {
  integers = { shift = { 0, 3 } },
  arguments = { scalar "gamma", batched(matrix("R", "m", "n"), "batch") },
  finish = [[
const number activated = fmax(sum + bias(row), 0);
return activated + gamma * R(row, column, matrix) + shift;]],
  reference = function(a, i, j, b, plain) return plain + a.gamma * a.R(i, j, b) + a.shift end,
})
END
    right residual.lua m=37,n=45,k=20,batch=2 $tiled -p half
    right residual.lua m=13,n=139,k=40 FORM=packed,VW=4,MV=2,NR=4,MC=32,NC=16,KC=32,SWAP=1
'

check_thoroughly "an extension borrows a row that its parent has been tuned to" '
    write_dense
    hone tune xgemm --size m=40,n=40,k=40 --set FORM=direct,MDIMCD=2,NDIMCD=2,MWID=8,NWID=1 --evals 1
    exits 0 hone explain dense.lua --size m=40,n=40,k=40
    says out "borrowed from xgemm"
    says out "row for m=40,n=40,k=40"
    # A shipped extension gets it through a bundle, which goes when the row does.
    exits 0 hone explain xgemmt --size m=40,n=40,k=40
    says out "row for m=40,n=40,k=40"
    test -e home/bundles/xgemmt.single.*.borrowed.bundle
    store "DELETE FROM winners"
    hone show
    test ! -e home/bundles/xgemmt.single.*.borrowed.bundle
'

finish
