#!/bin/sh
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# vendor NAME, and then for each device: ARCHITECTURE NAME VALUES
vendor() {
    echo "{ kDeviceTypeGPU, \"$1\", {"
    shift
    while test $# -gt 0; do
        echo "{ \"$1\", { { Name{\"$2\"}, Params{ $3 } } } },"
        shift 3
    done
    echo "} },"
}

# A table in CLBlast's layout, with values made up for this test.
import_table() {
    {
        echo 'const DatabaseEntry XgemmSingle = { "Xgemm", Precision::kSingle,'
        echo '{"GEMMK", "KREG", "KWG", "KWI", "MDIMC", "MWG", "NDIMC", "NWG", "SA", "SB", "VWM", "VWN"}, {'
        vendor AMD gfx1030 "Some Radeon" "0, 1, 16, 2, 32, 64, 32, 128, 1, 1, 2, 1"
        vendor QUALCOMM \
            "OpenCL C 2.0 Adreno(TM) 640" "QUALCOMM Adreno(TM)" "0, 1, 32, 2, 8, 32, 8, 32, 1, 1, 4, 4" \
            "OpenCL C 3.0 Adreno(TM) 740" "QUALCOMM Adreno(TM)" "1, 2, 1, 1, 16, 32, 16, 64, 0, 0, 2, 1"
        echo '} };'
    } >xgemm_32.hpp
    exits 0 hone import xgemm_32.hpp
    never_says out "cannot be used"
    grep "serve only as starting points" out err
}

# start N: the Nth imported starting point.
start() {
    grep "a starting point from" err | sed -n "$1p" >start
}

# write_mine PARAMETERS [MORE FIELDS]
write_mine() {
    echo "kernel void mine(global float *y) { y[get_global_id(0)] = 1; }" >mine.cl
    cat >mine.lua <<END
return {
  sizes = { n = 4 }, arguments = { output(array("y", "n")) }, source = "mine.cl", parameters = { $1 },
  launch = function(_, s) return { group = { 1 }, groups = { s.n } } end,
  reference = function() return 1 end,
  ${2-}
}
END
}

needs device

check "a spec of CLBlast's own kernel starts from its rows as they are, the nearest device's first" '
    import_table
    write_mine "MWG = { 16, 32, 64 }, NWG = { 16, 32, 64, 128 }, SA = { 0, 1 }, PRECISION = { 32 }"
    exits 0 pose "Adreno 740" hone tune mine.lua --evals 3 --jobs 1
    start 1
    says start "MWG=32,NDIMC=16,NWG=64,SA=0"
    never_says start ", as "
    start 2
    says start "MWG=32,NDIMC=8,NWG=32,SA=1"
    hone show --points --columns MWG,NWG,SA --format csv >points
    grep -q "^32,64,0" points
'

check "a form translates the rows that it recognises, and the search gets the nearest valid configuration" '
    import_table
    write_mine "AREA = { 1, 1000, 8000 }" \
        "translate = function(row) return row.SA == 1 and { AREA = row.MWG * row.NWG } end"
    exits 0 pose "RX 6800 XT" hone tune mine.lua --evals 2 --jobs 1
    start 1
    says start ", as AREA=8000"
    start 2
    says start ", as AREA=1000"
'

check_thoroughly "rows of CLBlast's Xgemm become configurations of tiled and registers" '
    import_table
    exits 0 pose "Adreno 740" hone tune xgemm --size m=32,n=32,k=32 --mode transa=T,transb=N --evals 2 --jobs 1
    start 1
    says start "as FORM=registers,ALIGNED=false,IMAGE=none,KWG=2,MDIMC=16,MWI=2,NDIMC=8,NWI=4,PACK=A,"
    start 2
    says start "KWG=16,KWI=16,MDIMC=8,MWG=32,NDIMC=8,NWG=32,"
'

finish
