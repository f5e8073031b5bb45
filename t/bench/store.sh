#!/bin/sh
# How the store and the tables scale. Run it from the top of a build tree. It needs sqlite3 and GNU time.
#
#   store.sh figures [POINTS]             the next two, as the manual has them
#   store.sh import [POINTS [FORMAT...]]  seconds and memory to import a file of each format
#   store.sh query [POINTS [EXPERIMENTS]] the same for `hone show`
#   store.sh select [DEVICES]             a handle's first selection, in a table with rows for that many devices
#   store.sh fill [POINTS [EXPERIMENTS]]  adds invented points to the store in HONE_HOME, for other benchmarks
set -eu
top_builddir=$PWD
top_srcdir=$(cd "$(dirname "$0")/../.." && pwd)
PATH=$top_builddir:$PATH
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"

# A point has ten parameters, five timings and two figures; one in 16 has failed. Ids are as scattered as real ones.
fill() {
    points=${1-1000000} experiments=${2-100}
    mkdir -p "$HONE_HOME" && touch "$HONE_HOME/store.sqlite" && hone show >/dev/null
    parameters='' digit=0
    for name in KWG KWI MDIM MWG NDIM NWG PAD STAGES VWM VWN; do
        parameters="$parameters${parameters:+, }'$name', 1 << (n >> $digit & 3)"
        digit=$((digit + 2))
    done
    sqlite3 "$HONE_HOME/store.sqlite" "
        PRAGMA cache_size = -200000;
        CREATE TEMP TABLE made AS SELECT value AS number, lower(hex(substr(sha3('experiment' || value), 1, 8))) AS id
            FROM generate_series(0, $experiments - 1);
        INSERT INTO experiments (id, started, hone_version, device_type, vendor, architecture, device, driver, kernel,
            precision, modes, sizes, spec_hash, strategy, seed, settings, before_ms, after_ms)
        SELECT id, '2026-01-01T00:00:00Z', '', 'gpu', 'Acme', '', 'Card ' || (number % 10), '1.0', 'invented', 'single',
            '{}', json_object('n', 64 * (1 + number / 10)), 'a', 'random', 1, '{}', 3, 1 FROM made;
        INSERT INTO points (id, experiment, seconds, parameters, source_hash, status, time_ms, timings_ms, figures)
        SELECT lower(hex(substr(sha3(id || n), 1, 8))), id, n / 4.0,
            replace(replace(json_object($parameters), ':', ': '), ',', ', '), id,
            iif(ms ISNULL, 'unbuilt', 'ok'), ms,
            iif(ms ISNULL, '[]', json_array(ms + 0.02, ms, ms - 0.01, ms + 0.01, ms - 0.02)),
            json_object('binary_bytes', 9000 + n * 7919 % 5000, 'compile_s', 0.25)
        FROM made CROSS JOIN (SELECT value AS n,
            iif(value % 16 = 5, NULL, 1 + (value >> 6 & 3) + value * 48271 % 99991 / 1e4) AS ms
            FROM generate_series(0, $points / $experiments - 1))"
}

# measure LABEL COMMAND...
measure() {
    label=$1
    shift
    env time -o usage -f '%e %U %S %M' "$@" >output 2>&1 || { cat output && false; }
    awk -v label="$label" '{ printf "%6.2f s %6.2f CPU s %4d MB  %s\n", $1, $2 + $3, $4 / 1000, label }' usage
}

# write_file FORMAT: the store as the file `file`
write_file() {
    case $1 in
    plain-csv) hone show --points --format csv --columns KWG,KWI,MDIM,MWG,NDIM,NWG,PAD,STAGES,VWM,VWN,time_ms >file ;;
    kernel-tuner)
        sqlite3 home/store.sqlite >file "
            SELECT '{\"tune_params_keys\": ' || json_group_array(key) || ', \"cache\": {'
                FROM json_each((SELECT parameters FROM points LIMIT 1));
            SELECT json_quote(id) || ': ' || json_set(parameters, '\$.times', json(timings_ms),
                '\$.time', ifnull(time_ms, 'CompilationFailedConfig')) || ',' FROM points"
        ;;
    *) hone export --format "$1" -o file >/dev/null ;;
    esac
}

import() {
    fill "${1-1000000}" 1
    test $# -gt 1 || set -- - hone plain-csv csv t4 kernel-tuner clblast
    shift
    for format; do
        write_file "$format"
        measure "import $format, $(($(wc -c <file) / 1000000)) MB" env HONE_HOME=other hone import --store-only file
        rm -r other file
    done
}

query() {
    fill "$@"
    point=$(hone show --points --limit 1 --columns point --format csv | tail -n 1)
    for words in "" "$point" --points "--points --device 7 --size n=64" "--status unbuilt" "--set MWG=8,VWN=1" \
        "--set MWG=3" "--points --sort -MWG --columns point,MWG,spread" "--points --sort -spread" \
        "--points --sort median_ms" "--points --format csv" "--points --limit 0"; do
        # shellcheck disable=SC2086
        measure "show $words" hone show $words
    done
}

figures() {
    import "${1-1000000}" hone plain-csv csv t4
    rm -r home
    query "${1-1000000}"
}

# Each device has a row of its own for each of three sizes.
select_row() {
    mkdir files
    for device in $(seq "${1-500}"); do
        for size in 256 1024 4096; do
            tuner_file GPU NVIDIA "SM$((device % 6 + 3)).0" "Card $device" $((8 << (device + size) % 5)):1 |
                sed "s/\"1024\"/\"$size\"/" >"files/$device-$size.json"
        done
    done
    hone import --store-only files/* >/dev/null
    build_selector xger single
    for device in "NVIDIA Card 1" "NVIDIA Unknown" "Acme Unknown"; do
        for _ in $(seq 21); do ./select m=1024,n=1024 gpu "${device%% *}" "${device#* }" 40; done | sort -n -k 2 |
            awk -v device="$device" '{ ms[NR] = $2 } END { print ms[11] " ms, at most " ms[NR] ": " device }'
    done
}

case ${1-} in
fill) : "${HONE_HOME:?name a folder for the store}" && "$@" ;;
figures | import | query | select)
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
    export HONE_HOME=home
    if test "$1" = select; then shift && select_row "$@"; else "$@"; fi
    ;;
*)
    echo "usage: $0 figures | import | query | select | fill" >&2
    exit 2
    ;;
esac
