#!/bin/sh
# From imported results to db/, defaults, and compiled tables.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"

# with TYPE VENDOR ARCHITECTURE NAME WGS1:TIME...
with() {
    tuner_file "$@" >results.json && hone import --store-only results.json
}

export_rows() {
    hone export --format db -o db "$@"
}

# default_of [TYPE-VENDOR-ARCHITECTURE]: its WGS1
default_of() {
    json "db/default${1:+-$1}.json" "rows[0].parameters.WGS1"
}

cat >"$scratch/table.hpp" <<\EOF
const Database::DatabaseEntry XgerSingle = { "Xger", Precision::kSingle, {"WGS1", "WGS2", "WPT"}, {
  { kDeviceTypeGPU, "AMD", { { "Big", { 256, 1, 2 } }, { "Small", { 32, 8, 4 } } } },
  { kDeviceTypeCPU, "Intel", { { "Chip", { 128, 2, 1 } }, { "Odd", { 3, 1, 1 } } } },
  { kDeviceTypeAll, "default", { { "default", { 8, 8, 2 } } } },
} };
EOF

needs sqlite3 pkg-config

check "each tier gets the configuration with the least slowdown on its devices" '
    with GPU NVIDIA SM7.0 A 8:1.0 16:1.1 32:1.3 64:1.5 128:1.6
    with GPU NVIDIA SM7.0 B 4:10 8:30 16:11 32:13 64:15 128:16
    with GPU NVIDIA SM6.0 C 8:5 16:3 32:1 64:1.1 128:1.2
    export_rows
    test "$(default_of gpu-nvidia-sm7-0) $(default_of gpu-nvidia)" = "16 32"
    test "$(json db/default-gpu-nvidia.json "rows[0].slowdown")" = 1.2
    test "$(echo db/default*)" = "db/default-gpu-nvidia-sm7-0.json db/default-gpu-nvidia.json"
    with GPU AMD "" D 32:9 64:1 128:1.1
    with CPU Intel "" E 32:1 64:-1 128:2
    export_rows
    test "$(default_of gpu) $(default_of)" = "64 128"
    build_selector xger single
    test "$(selected gpu NVIDIA A 70) $(selected gpu NVIDIA New 70)" = "8,1,1 16,1,1"
    test "$(selected gpu NVIDIA New 50) $(selected gpu Acme New) $(selected accelerator Acme New)" = "32,1,1 64,1,1 128,1,1"
'

check "a contributor keeps the rows of others, and a default that rests on more devices" '
    for name in A B C; do with GPU AMD "" $name 8:1 16:2; done
    export_rows
    cp -r db before
    exits 0 export_rows
    says out "nothing changed"
    rm -r home
    with GPU AMD "" D 16:1
    with GPU AMD "" E 16:1
    export_rows
    test "$(diff -r before db)" = "$(printf "Only in db: amd-%s.json\n" d e)"
'

check "rows without times give the smallest values, unless their table has defaults" '
    hone import --store-only "$scratch/table.hpp"
    export_rows
    test "$(echo db/*)" = "db/amd-big.json db/amd-small.json db/default.json db/intel-chip.json"
    test "$(default_of) $(json db/default.json "rows[0].origin")" = "8 CLBlast: table.hpp"
    rm -r home
    export_rows --new-defaults
    says db/default.json "\"WGS1\": 32, \"WGS2\": 1, \"WPT\": 1}"
    says db/default-gpu-amd.json "\"WGS1\": 32, \"WGS2\": 1, \"WPT\": 2}"
    test ! -e db/default-gpu.json
'

check "the smallest values move to the nearest valid configuration" '
    cp "$top_srcdir"/t/fixtures/rowsum.* .
    sed -i "s/p.FAULT == \"none\" or/p.PASSES * p.WGS > 1 and &/" rowsum.lua
    echo "DatabaseEntry A = { \"Rowsum\", Precision::kSingle, {\"PASSES\", \"WGS\"}, {
        { kDeviceTypeGPU, \"AMD\", { { \"A\", { 1, 8 } } } }, { kDeviceTypeGPU, \"ARM\", { { \"B\", { 200, 1 } } } } } }" >table
    hone import --store-only table
    hone gen rowsum.lua -o generated
    never_says generated/rowsum-tables/rowsum_single.h "smallest values"
    hone gen rowsum.lua -o generated --no-verify
    grep -B 1 "the smallest values on 2 devices" generated/rowsum-tables/*.h >defaults
    grep -E "PASSES=(1,WGS=2|200,WGS=1)" defaults
    never_says defaults "PASSES=1,WGS=1"
'

check "configure takes a part of the name of a device, and lists the files if none has it" '
    with GPU NVIDIA SM7.0 "Tesla V100" 8:1
    with GPU AMD "" "Radeon VII" 8:1
    export_rows
    choose() { sh "$top_srcdir/build-aux/devices.sh" . "$@"; }
    test "$(choose v100) $(choose all)" = "db/nvidia-tesla-v100.json db"
    test -z "$(must choose)"
    exits 1 choose v100 json
    says err db/amd-radeon-vii.json
'

needs device

check "valid results of another tool are where a search starts" '
    cp "$top_srcdir"/t/fixtures/rowsum.* .
    printf "%s\n" PASSES,WGS,time_ms 200,4,1 1,1,2 >valid.csv
    printf "%s\n" PASSES,WGS,time_ms 1,5,0.5 >invalid.csv
    hone import valid.csv invalid.csv --kernel rowsum
    echo "return function(search) search.measure(search.known[1]) end" >first.lua
    exits 0 hone tune rowsum.lua --mode order=up --set FAULT=none --strategy ./first.lua
    says err "a starting point from CSV: valid.csv: PASSES=200,WGS=4"
    never_says err invalid.csv
    test "$(listed PASSES,WGS --points -p single --sort WGS)" = "200,1 200,4"
'

needs sqlite3 pkg-config HONE_DATA

check_thoroughly "each device finds its row of the early table, and the catch-alls come out as they did for CLBlast" '
    hone import --store-only "$HONE_DATA/clblast-tables/early-xger.hpp.txt"
    export_rows --new-defaults
    store "DELETE FROM offers WHERE length(device) = 0"
    expect() {
        build_selector xger "$1"
        test "$(selected gpu "Advanced Micro Devices, Inc." "AMD Radeon R9 M370X Compute Engine")" = "$2"
        test "$(selected cpu GenuineIntel "pthread-Intel(R) Core(TM) i5-6200U CPU @ 2.30GHz")" = "$3"
        test "$4" = none || test "$(selected gpu "Intel(R) Corporation" "Iris Pro")" = "$4"
        test "$(selected accelerator Acme New)" = "$5"
        grep "\"$1\"" db/default.json | grep -F "$(echo "$5" | sed "s/\(.*\),\(.*\),/: \1, \"WGS2\": \2, \"WPT\": /")}"
    }
    expect single 256,1,1 128,2,4 64,1,4 64,1,1
    expect complex-single 64,4,1 512,8,2 16,2,4 16,2,1
    expect double 32,4,1 512,16,1 none 32,4,1
    expect complex-double 64,1,1 512,1,1 none 64,1,1
'

finish
