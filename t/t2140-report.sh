#!/bin/sh
# The HTML report: its figures, and the page in a browser.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"

# shellcheck disable=SC2034
hostile='=Ünï "a" \n '\''b'\'' </script><script>document.title=1</script><!-- {{page.css}} %1 &amp;'

import_blur() {
    printf '%s\n' TILE,ORDER,time_ms '8,by row,10' '8,by column,9' '16,by row,2' '16,by column,4' \
        '128,by row,3' '128,by column,' >blur.csv
    hone import blur.csv --device Acme --tag old
    printf '%s\n' TILE,ORDER,time_ms '8,by row,1' '16,by row,1.5' >blur.csv
    hone import blur.csv --device "$hostile"
}

# as_hones KERNEL SETTINGS: imports KERNEL.csv, and makes it look like a tuning here. Its last parameter is a size.
as_hones() {
    hone import "$1.csv" --device Here
    store "UPDATE experiments SET origin = '', $2 WHERE kernel = '$1';
        UPDATE points SET seconds = rowid, figures = json_object('binary_bytes', json_extract(parameters, '\$.B'))
        WHERE experiment IN (SELECT id FROM experiments WHERE kernel = '$1')"
}

# Ties in either objective put only one point on the front.
add_program() {
    printf '%s\n' A,B,time_ms 1,500,8 2,900,2 3,800,2 4,800,3 5,600,5 6,700,6 7,100, >program.csv
    as_hones program "device_type = 'host', objectives = json_array('time_ms', 'binary_bytes')"
}

add_kernel() {
    printf '%s\n' WGS,time_ms 64,0.013 128,0.005 >xaxpy.csv
    as_hones xaxpy "precision = 'single', sizes = json_object('n', 1000), before_ms = 0.012, after_ms = 0.006"
    cp xaxpy.csv sibling.csv
    as_hones sibling "started = '2030', strategy = 'sibling'"
    store "UPDATE experiments SET started = '2029' WHERE kernel = 'xaxpy'"
}

# One point alone, a failure alone, and figures that cannot be ranked.
add_oddities() {
    printf '%s\n' A,time_ms 1,1 >alone.csv
    printf '%s\n' A,time_ms 1,1 >failure.csv
    printf '%s\n' constructor,B,time_ms 1,0,1 2,-1,1 3,text,1 4,0,1 >odd.csv
    hone import alone.csv failure.csv
    store "UPDATE points SET status = 'constructor', time_ms = NULL, message = CAST(x'3c623eff' AS TEXT)
        WHERE experiment IN (SELECT id FROM experiments WHERE kernel = 'failure')"
    as_hones odd "objectives = json_array('binary_bytes', 'time_ms')"
}

fill() {
    (cd "$top_builddir" && "$top_srcdir/t/bench/store.sh" fill "$@")
}

trade_size_for_time() {
    store "UPDATE experiments SET objectives = json_array('time_ms', 'binary_bytes');
        UPDATE points SET figures = json_object('binary_bytes', round(9000 / time_ms) + rowid * 7919 % 500)"
}

front_by_sql() {
    store "SELECT id FROM (
        SELECT id, bytes,
            min(bytes) OVER (ORDER BY time_ms, bytes, number ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS least
        FROM (SELECT *, rowid AS number, json_extract(figures, '\$.binary_bytes') AS bytes FROM points)
        WHERE time_ms NOTNULL) WHERE bytes < ifnull(least, 1e9) ORDER BY id"
}

add_long_points() {
    fill 600 1
    store "UPDATE points SET parameters = json_set(parameters, '\$.LONG', hex(zeroblob(10000))) WHERE source_hash != ''"
}

# Writes a report, and its data as the file `data`.
report() {
    exits 0 hone report "$@"
    sed -n 's|^<script id="data"[^>]*>\(.*\)</script>$|\1|p' report.html >data
}

# listed_points EXPRESSION CONDITION: a query of the points that the first group lists
listed_points() {
    sqlite3 :memory: "SELECT $1 FROM (SELECT json_extract(value, '\$.cost') AS cost, json_extract(value, '\$.id') AS id,
        json_extract(value, '\$.front') AS front, json_extract(value, '\$.sampled') AS sampled,
        json_extract(json_extract(value, '\$.parameters'), '\$.KWG') AS KWG
        FROM json_each(CAST(readfile('data') AS TEXT), '\$.groups[0].points')) WHERE $2"
}

# browse FILE: the page after its scripts have run, as text. Chromium's sandbox is not for root.
browse() {
    folder=$(mktemp -d)
    cp "$1" "$folder/page.html"
    chmod -R a+rwX "$folder"
    set --
    test "$(id -u)" != 0 || set -- setpriv --reuid=65534 --regid=65534 --clear-groups
    env HOME="$folder" DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled: timeout 120 "$@" \
        chromium --headless --disable-gpu --disable-background-networking --disable-component-update \
        --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom "file://$folder/page.html" |
        sed 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g'
    rm -rf "$folder"
}

shows() {
    grep -F -x -e "$1" "$scratch/seen"
}

check "with nothing to report, or nowhere to write, no file is touched" '
    echo earlier >report.html
    exits 1 hone report
    says err "there are no points to report"
    import_blur
    exits 1 hone report --kernel other
    exits 1 hone report 0123456789abcdef
    test "$(cat report.html)" = earlier
    exits 2 hone report -o home
    exits 2 hone report -o home/store.sqlite
'

needs sqlite3

check "filters choose as they do in show, and the same store gives the same bytes" '
    import_blur
    for filter in "" "--tag old" "--device acme --status FAILED" "--set TILE=8" "$(listed experiment -d Acme)"; do
        exits 0 hone report -o pages/first.html --json $filter
        test "$(json out points)" = "$(listed point --points $filter | wc -w)"
    done
    report --set TILE=8 --tag old
    test "$(json data filters)" = "--tag old --set TILE=8"
    hone report -o again.html --set TILE=8 --tag old
    cmp report.html again.html
'

check "experiments on one problem and device are pooled, unless the device has no name" '
    printf "%s\n" A,time_ms 1,5 2,4 >first.csv
    printf "%s\n" A,time_ms 3,1 >second.csv
    hone import first.csv second.csv --kernel named --device Acme
    hone import first.csv second.csv --kernel unnamed
    report --kernel named
    test "$(json data "groups[0].count") $(json data "groups[0].median")" = "3 4.0"
    report --kernel unnamed
    test "$(json data "groups[1].count")" = 1
'

check_thoroughly "of more points than it lists, the figures are exact and the sample is fair" '
    fill 16000 1
    trade_size_for_time
    report
    test "$(listed_points "count(*) BETWEEN 9000 AND 12100" 1)" = 1
    test "$(json data "groups[0].failed") $(json data "groups[0].best")" = \
        "$(store "SELECT failures || char(32) || best_ms FROM summaries")"
    test "$(($(json data "groups[0].histogram.counts" | tr -d "[]" | tr , +)))" = 15000
    test "$(listed_points "count(*)" "cost < 3")" = "$(store "SELECT count(*) FROM points WHERE time_ms < 3")"
    test "$(listed_points "abs(avg(KWG = 4) - 0.25) < 0.01" sampled)" = 1
    test "$(json data "groups[0].near")" = "$(store "SELECT count(*) FROM points WHERE time_ms <= 1.1")"
    front_by_sql >front
    test "$(wc -l <front)" -gt 2
    listed_points id "front ORDER BY id" | cmp front -
'

check "past the limit, the oldest experiments are left out, and it says so" '
    fill 2003 2003
    store "UPDATE experiments SET started = 2030, device = 7 WHERE rowid = 1"
    report
    says err "3 older experiments were left out"
    test "$(json data left_out) $(json data "groups[1999].device")" = "3 7"
'

needs sqlite3 chromium

check "the page draws every kind of result without a fault, and fetches nothing" '
    import_blur
    add_program
    add_kernel
    add_oddities
    add_long_points
    hone report
    printf "<script>{\n%s\n}</script>" "$(cat "$top_srcdir/t/fixtures/report-user.js")" >>report.html
    browse report.html >"$scratch/seen"
    cat "$scratch/seen"
    never_says "$scratch/seen" "error in"
    test "$(grep -c "^faults: none" "$scratch/seen")" = 9
    shows "fetched: 0"
    shows "opening: xaxpy · Here · Hone report"
'

check "its table sorts by number, with failures last" '
    shows "fastest first: 2 | 3 | 4 | 9 | 10 | "
    shows "by tile: 8 | 8 | 16 | 16 | 128 | 128"
    shows "slowest first: 10 | 9 | 4 | 3 | 2 | "
    import_blur
    shows "command: hone reproduce $(listed point --points -d Acme --limit 1)"
'

check "its table filters by comparisons and by text" '
    shows "tile=8: 10 | 9"
    shows "TILE > 8  time_ms<3.5: 3 | 2"
    shows "status!=ok: "
    shows "ROW: 10 | 3 | 2"
    shows "order=\"by column\": 9 | 4 | "
    shows "nothing: "
'

check "it shows the gain, the effects, the failures, the devices and the front" '
    shows "tiles: 4 ms | 2 ms | 2.00× | 6"
    shows "kernel: 1 GB/s | 2 GB/s | 2.00× | 2"
    shows "program: 8 ms | 2 ms | 4.00× | 7"
    shows "winner: ORDER by row | TILE 16"
    shows "effects: ORDER | TILE"
    shows "chosen: by row | 16"
    shows "failures: 1 of 6 points failed. | failed"
    shows "devices: 1 ms | 2 ms"
    shows "elsewhere: 1.00× | 5.00× | 1.50× | 1.00×"
    shows "front: 800 | 600 | 500"
'

check "it says what is sampled, and turns pages" '
    grep "^notice: This page holds [0-9]* of these 600 points" "$scratch/seen"
    grep "^turned: 21–40 of " "$scratch/seen"
'

check "a hostile name stays text" '
    shows "hostile: 1. $hostile"
    shows "title: blur · $hostile · Hone report"
    shows "scripts: 3"
'

finish
