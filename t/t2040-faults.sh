#!/bin/sh
# Kills, rival tuners, bad homes and absurd requests: none loses a point, and each gets a message.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

kills=8
test -z "${HONE_THOROUGH-}" || kills=100
export kills

# write_spec COUNT [FIELD]: a spec with that many configurations, which share one source and so one compilation.
write_spec() {
    cat >copy.cl <<'END'
${helpers}
${kernel "copy"}
{
    const int i = get_global_id(0);
    if (i < n)
        store(load(x + x_offset + i * incx), y + y_offset + i * incy);
}
END
    cat >copy.lua <<END
local labels = {}
for label = 1, $1 do labels[label] = label end
return {
  sizes = { n = 64 }, arguments = { vector("x", "n"), output(vector("y", "n")) },
  parameters = { LABEL = labels }, template = "copy.cl",
  launch = function(_, s) return { group = { 8 }, groups = { ceil_div(s.n, 8) } } end,
  reference = function(a, i) return a.x(i) end,
  ${2-}
}
END
}

# A worker may take five seconds to see that it is alone, and longer to end if its driver is waiting for the disk.
has_ended() {
    for _ in $(seq 1200); do
        test -e "/proc/$1/exe" || return 0
        sleep 0.05
    done
    return 1
}

is_sound() {
    test "$(store "PRAGMA integrity_check")" = ok
}

check_thoroughly "a spec that loops or eats memory is stopped, at its line" '
    write_spec 2 "terms = (function() while true do pcall(tostring, 1) end end)(),"
    exits 1 hone space copy.lua
    says err "copy.lua:8: this has run for more than 5 s"
    write_spec 2 "constraints = { function() return (\"x\"):rep(3 << 29) end },"
    exits 1 hone space copy.lua
    says err "copy.lua:8: this takes more than 1 GiB"
'

check_thoroughly "standard output that is full or closed is named, once, by every kind of command" '
    printf "A,time_ms\n1,2\n2,3\n" >one.csv
    exits 0 hone import one.csv
    for command in --version --help "tune --help" list "space xaxpy" "space xaxpy --json" "gen xaxpy" show \
        "show --json" "export --format csv" "tune --replay one.csv"; do
        status=0
        hone $command >/dev/full 2>err || status=$?
        test "$status $(grep hone: err)" = "1 hone: standard output: No space left on device"
        never_says err traceback
        hone $command >&- 2>err || true
        says err "hone: standard output: Bad file descriptor"
    done
    cp home/store.sqlite before
    hone show --no-such-option <&- >&- 2>&- || true
    cmp before home/store.sqlite
'

check "a reader that leaves ends the command quietly, unless SIGPIPE is ignored" '
    write_spec 30000
    { env --default-signal=PIPE hone space copy.lua 2>err || echo $? >status; } | true
    test "$(cat status err)" = 141
    { env --ignore-signal=PIPE hone space copy.lua 2>err || echo $? >status; } | true
    test "$(cat status err | xargs)" = "1 hone: standard output: Broken pipe"
'

# The limit on a file's size stands in for a full disk.
check "a file that cannot be written whole is named, and nothing of it is left" '
    write_spec 2
    awk -f "$top_srcdir/t/fixtures/bowl.awk" >bowl.csv
    mkdir made
    for case in "made/new/ gen copy.lua -o made/new" "made/log tune --replay bowl.csv --evals 99 --log made/log.csv"; do
        prlimit --fsize=500 hone ${case#* } 2>&1 | cat >err
        grep "^hone: ${case%% *}[a-z_/-]*\.[a-z]*: File too large" err
        test -z "$(ls made)"
    done
    exits 1 hone tune --replay bowl.csv --strategy random --option no=such --log made/log.csv
    test -z "$(ls made)"
'

check "without an OpenCL platform, the message says what to install" '
    OCL_ICD_VENDORS=$PWD exits 1 hone tune xaxpy
    says err pocl-opencl-icd
'

needs device sqlite3

check "a wrong device or an absurd size is refused, with advice" '
    exits 2 hone tune xaxpy --device 99
    says err "the devices are"
    exits 1 hone tune xgemm --size m=1000000,n=1000000,k=1000000
    says err "try a smaller problem"
    for size in 4611686018427387904 99999999999999999999 1e300 -1; do
        exits 2 hone tune xgemm --size m=$size,n=$size,k=$size
        says err "whole number"
    done
'

check_thoroughly "kills at seeded moments lose no point, measure none twice, and leave no worker" '
    write_spec $((kills * 4))
    # The moments must not depend on other tests, which hold the lock, and write to the cache of the driver.
    export HONE_LOCK_DIR=$PWD POCL_CACHE_DIR=$PWD/driver-cache
    touch kept
    for pause in $(awk "BEGIN { srand(1); for (i = 0; i < $kills; i++) printf \"%.3f\n\", rand() * 0.7 }"); do
        hone tune copy.lua --strategy exhaustive --jobs 2 >out 2>err &
        tuner=$!
        # The first tuner lives until it has a point, so that there is always one to lose.
        until test -s kept || grep -q " LABEL=" err; do
            kill -0 $tuner
            sleep 0.02
        done
        sleep $pause
        workers=$(cat /proc/$tuner/task/*/children || true)
        kill -KILL $tuner || true
        wait $tuner || true
        for worker in $workers; do has_ended $worker; done
        # Unlike sed, grep ends a last line that a kill has cut short.
        grep "^ *[0-9]*  LABEL=[0-9]* " err | sed "s/.*  LABEL=\([0-9]*\) .*/\1/" >>kept
    done
    exits 0 hone tune copy.lua --strategy exhaustive --jobs 2
    for label in $(sort -u kept); do grep -q "LABEL=$label .* resumed" err; done
    test -z "$(store "SELECT parameters, status, message FROM points WHERE time_ms ISNULL")"
    test "$(store "SELECT count(*), count(DISTINCT parameters), min(status), max(status) FROM points")" = \
        "$((kills * 4))|$((kills * 4))|ok|ok"
    is_sound
'

check_thoroughly "four tuners share a store while a program reads the bundle" '
    write_spec 12
    for n in 16 32 64 128; do
        hone tune copy.lua --size n=$n --strategy exhaustive --jobs 1 >$n.out 2>&1 && touch $n.passed &
    done
    while test "$(cat ./*.out | grep -c "^winner\|^hone:")" -lt 4; do hone bench copy.lua; done
    wait
    test "$(echo *.passed)" = "128.passed 16.passed 32.passed 64.passed"
    test "$(store "SELECT count(*) FROM points") $(store "SELECT count(*) FROM winners")" = "48 4"
    for n in 16 32 64 128; do says "$(echo home/bundles/*.bundle)" "\"n=$n\""; done
    is_sound
'

# With a pipe in the spec's place, a command waits between reading the rows and writing their bundle.
check "a row that arrives while the bundle is being written is not left out" '
    write_spec 2
    for n in 16 32; do exits 0 hone tune copy.lua --size n=$n --strategy exhaustive; done
    store "CREATE TABLE late AS SELECT * FROM winners WHERE rowid = 2; DELETE FROM winners WHERE rowid = 2"
    rm home/bundles/*
    mv copy.lua kept.lua
    mkfifo copy.lua
    hone show >out &
    {
        store "INSERT INTO winners SELECT * FROM late"
        mv kept.lua copy.lua
        cat copy.lua >&3
    } 3>copy.lua
    wait $!
    for n in 16 32; do says "$(echo home/bundles/*.bundle)" "\"n=$n\""; done
'

# The limit on a file's size stands in for a full disk; the launcher lifts it for the driver's own files.
check "on a full disk the tuning stops, keeps its points, and can go on later" '
    write_spec 400
    exits 0 hone tune copy.lua --strategy exhaustive --evals 2
    blocks=$(($(wc -c <home/store.sqlite) / 512))
    (
        trap "" XFSZ
        ulimit -S -f $blocks
        exec hone tune copy.lua --strategy exhaustive --launcher "prlimit --fsize=unlimited" 2>&1
    ) | cat >err
    says err "hone: $HONE_HOME/store.sqlite: "
    never_says err traceback
    is_sound
    test "$(store "SELECT count(*) FROM points")" -ge "$(grep -c " LABEL=" err)"
    exits 0 hone tune copy.lua --strategy exhaustive --evals 3
'

check "without a home that can be written, the tuner says so, and the library carries on" '
    write_spec 2
    touch file
    for home in /proc/hone "$PWD/file/hone"; do
        HONE_HOME=$home exits 1 hone tune copy.lua
        says err "$home"
        HONE_HOME=$home exits 0 hone bench copy.lua
    done
    exits 1 env -u HONE_HOME -u HOME -u XDG_DATA_HOME hone tune copy.lua
    says err "set HONE_HOME"
    exits 0 env -u HONE_HOME -u HOME -u XDG_DATA_HOME -u XDG_CACHE_HOME hone bench copy.lua
'

check "a damaged store is named and left as it is, and the library carries on" '
    write_spec 2
    exits 0 hone tune copy.lua --evals 2
    head -c 6000 home/store.sqlite >cut
    tr a-m n-z <home/store.sqlite >garbled
    for damaged in cut garbled; do
        cp $damaged home/store.sqlite
        exits 1 hone tune copy.lua
        says err "hone: $HONE_HOME/store.sqlite: "
        cmp $damaged home/store.sqlite
        exits 0 hone bench copy.lua
    done
'

finish
