#!/bin/sh
# Tuning a host program. Most cases use a toy compiler, whose programs report a cost that their options decide.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# toy 'FIELDS': writes toy.lua, in which FIELDS replace the usual ones.
toy() {
    cp "$top_srcdir/t/fixtures/toy-cc" .
    echo "answer 42" >expected
    cat >toy.lua <<END
return merge({
  files = { "toy-cc" }, binary = "toy", run = { "./toy" }, check = "expected", figures = "figures.json",
  build = function(p, options) return { "./toy-cc", options } end,
  flags = { fast = { false, "-fast" } },
}, { $1 })
END
    mkdir -p tmp
    export TOY_LOG="$PWD/calls" TMPDIR="$PWD/tmp"
}

tune() {
    exits 0 hone tune toy.lua --strategy exhaustive --objective cost --json "$@"
}

# Whether the process that a hung toy started has gone, or is a zombie.
child_has_ended() {
    test -s calls.child && ! grep -q '^State:.[^Z]' "/proc/$(cat calls.child)/status" 2>/dev/null
}

status_of() {
    store "SELECT status FROM points WHERE json_extract(parameters, '\$.fault') = '$1'"
}

needs sqlite3

check "the winner is pruned to the flags that matter, and each point has its figures" '
    toy "flags = { fast = { false, \"-fast\" }, idle = { false, \"-idle\" }, slight = { false, \"-slight\" } },
         parameters = { TILE = { 1, 2 } }"
    OCL_ICD_VENDORS=$scratch tune
    test "$(json out evaluations) $(json out replaced) $(json out pruned)" = "16 1 1"
    test "$(json out best.options)" = "[\"-fast\",\"-DTILE=2\"]"
    test "$(json out incumbent.figures.cost) $(json out best.figures.cost)" = "1000 400"
    test "$(json out matters.fast | cut -c 1-3)" = 2.2
    test "$(store "SELECT count(*) FROM points WHERE time_ms > 0 AND json_extract(figures, \"$.compile_s\") >= 0
        AND json_extract(figures, \"$.object_bytes\") = 4 AND json_extract(figures, \"$.binary_bytes\") > 0
        AND json_extract(figures, \"$.\"\"cache.misses\"\"\") = 7")" = 16
    test "$(store "SELECT json(objectives), device_type FROM experiments")" = "[\"cost\",\"binary_bytes\"]|host"
    test -z "$(ls tmp)"
'

check "a binary that was measured is not run again, unless the run command differs" '
    toy "flags = { idle = { false, \"-idle\", \"-idle -idle\" } }"
    tune
    test "$(json out same_binary) $(json out replaced)" = "2 0"
    test "$(store "SELECT count(DISTINCT timings_ms), count(*) FROM points")" = "1|3"
    toy "flags = { idle = { false, \"-idle\" } }, run = function(p) return { \"./toy\", p.idle } end"
    tune
    test "$(json out same_binary)" = 0
'

check "another objective reuses the points, and the front holds those that nothing beats in both figures" '
    toy "flags = { mode = { false, \"-fast\", \"-small\", \"-bloated\" } }"
    tune
    test "$(json out "front[0].options")$(json out "front[1].options")$(json out "front[2].options")" \
        = "[\"-fast\"][][\"-small\"]"
    test -z "$(json out "front[3]")"
    tune --objective binary_bytes
    test "$(json out resumed) $(json out best.options)" = "4 [\"-small\"]"
    exits 0 hone tune toy.lua --objective cost --log log.csv
    says out "matters     -fast: 2.00 times the cost without it"
    says out "The Pareto front of cost and binary_bytes:"
    exits 0 hone tune --replay log.csv --json
    test "$(json out best.time_ms)" = 500
'

check_thoroughly "on scattered costs and sizes, the winner is the cheapest and the front is exactly what SQL finds" '
    toy "flags = {}, parameters = { SCATTER = powers(1, 1 << 20) }"
    for seed in 1 2; do
        HONE_HOME=$PWD/home$seed
        tune --strategy random --seed $seed --evals 12
        points="WITH p AS (SELECT json_extract(figures, \"$.cost\") AS cost, json_extract(figures, \"$.binary_bytes\") AS size FROM points)"
        test "$(json out best.figures.cost)" = "$(store "$points SELECT min(cost) FROM p")"
        store "$points SELECT DISTINCT * FROM p WHERE NOT EXISTS (SELECT * FROM p AS q WHERE q.cost <= p.cost
            AND q.size <= p.size AND q.cost + q.size < p.cost + p.size) ORDER BY cost" >wanted
        json out front >front
        store "SELECT json_extract(value, \"$.figures.cost\"), json_extract(value, \"$.figures.binary_bytes\")
            FROM json_each(CAST(readfile(\"front\") AS TEXT))" | diff - wanted
    done
'

check "a point can be shown and reproduced" '
    toy
    tune
    point=$(json out best.point)
    exits 0 hone show --points
    says out "$point"
    exits 0 hone reproduce "$point" --json
    test "$(json out now.status) $(json out spec.changed) $(json out spec.same_variant)" = "ok 0 1"
    sed -i "s/answer=42 before/answer=43 before/" toy-cc
    exits 1 hone reproduce "$point"
    says out "changed: toy-cc"
'

check "the times of the run and of the build serve as objectives" '
    toy "flags = { mode = { false, \"-fast\" } }"
    for objective in time_ms compile_s; do
        tune --objective $objective
        test "$(json out objective) $(json out statuses.ok)" = "$objective 2"
    done
'

check_thoroughly "each way of going wrong is a status, and a time limit ends the whole process group" '
    toy "flags = { fault = { false, \"-unbuilt\", \"-absent\", \"-exit\", \"-crash\", \"-wrong\", \"-hang\",
        \"-mute\", \"-garbled\", \"-flood\" } }"
    tune --time-limit 3s
    test "$(json out replaced)" = 0
    for pair in unbuilt:unbuilt absent:unbuilt exit:failed crash:crashed wrong:wrong hang:timeout mute:failed \
        garbled:failed; do
        test "$(status_of "-${pair%:*}")" = "${pair#*:}"
    done
    test "$(status_of -flood)" != ok
    says err "./toy-cc: exit status 1 no such ?option"
    says err "expected:1 has 42 where the output has 41"
    says err "figures.json:1: "
    eventually child_has_ended
'

check "a check that fails still fails when the tuner's parent ignores SIGCHLD" '
    toy "check = { \"false\" }"
    exits 1 env --ignore-signal=CHLD hone tune toy.lua --evals 2
    says err "the baseline is wrong: false: exit status 1"
'

# The limit on a file's size stands in for a full disk. The store is smaller than that.
check "a build that fails for lack of space ends the tuning, and is not stored as the candidate's fault" '
    toy "compiler = \"true\", build = function(p, options)
        return p.fast and { \"dd\", \"if=/dev/zero\", \"of=toy\", \"count=9000\" } or { \"./toy-cc\", options } end"
    exits 1 prlimit --fsize=500000 hone tune toy.lua --strategy exhaustive --objective cost
    grep "^hone: $TMPDIR/hone-[^/]*: File too large; TMPDIR can name" err
    test "$(store "SELECT group_concat(status) FROM points")" = ok
    test -z "$(ls tmp)"
'

check "when the reader of its progress leaves, the tuner stops and leaves no folder" '
    toy "parameters = { TILE = { 1, 2, 3, 4, 5, 6, 7, 8, 9 } }"
    { env --default-signal=PIPE hone tune toy.lua --objective cost 2>&1 || echo $? >status; } | head -n 1
    test "$(cat status)" = 141
    test -z "$(ls tmp)"
'

check "a finalist that goes wrong in the race is disqualified, with all that have its binary" '
    toy "flags = { fault = { false, \"-flaky\", \"-flaky -idle\", \"-fast\" } }"
    tune
    test "$(json out best.options) $(status_of -flaky) $(status_of "-flaky -idle")" = "[\"-fast\"] wrong wrong"
'

check "a lead that is only noise does not replace the baseline" '
    toy "flags = { mode = { false, \"-lucky\" } }"
    tune
    says err "-lucky  500 cost best"
    test "$(json out replaced) $(json out best.options)" = "0 []"
'

check_thoroughly "slight losses do not add up in pruning" '
    toy "flags = { a = { false, \"-fast\" }, b = { false, \"-slight\" }, c = { false, \"-slight\" },
        d = { false, \"-slight\" }, e = { false, \"-slight\" } }"
    tune
    test "$(json out best.figures.cost) $(json out best.options)" = "496 [\"-fast\",\"-slight\",\"-slight\"]"
'

check "pruning keeps to the constraints, and keeps what the program needs" '
    toy "flags = { a = { false, \"-idle\" }, b = { false, \"-slight\" }, c = { false, \"-risky\" },
            d = { false, \"-guard\" } },
         constraints = { function(p) return p.a or not p.b end }"
    exits 0 hone space toy.lua --count
    says out 12
    exits 0 hone tune toy.lua --strategy exhaustive --objective cost
    says out "winner      -risky -guard"
    says out "-guard: essential"
'

check_thoroughly "every strategy keeps to its budget, in a space too large to list" '
    toy "flags = include \"flags/gcc.lua\""
    for strategy in annealing bayesian genetic random swarm; do
        tune --strategy $strategy --evals 6 --cold --jobs 2 --set march=false,O=-O3
        test "$(json out evaluations) $(json out best.options)" = "6 [\"-O3\"]"
    done
    never_says calls -march
'

check "Ctrl-C ends the run and reports; a kill leaves no process; the same command resumes" '
    toy "flags = { mode = { false, \"-fast\", \"-hang\", \"-small\" } }"
    for signal in INT KILL; do
        rm -f calls.child
        hone tune toy.lua --strategy exhaustive --objective cost --json --jobs 1 >$signal &
        eventually test -s calls.child
        kill -$signal $!
        wait $! || test $signal = KILL
        eventually child_has_ended
    done
    test "$(json INT interrupted) $(json INT evaluations) $(json INT best.options)" = "1 2 [\"-fast\"]"
    tune --evals 2
    test "$(json out resumed) $(json out evaluations)" = "2 2"
    echo "# an edit" >>toy-cc
    tune --evals 2
    test "$(json out resumed)" = 0
'

check_thoroughly "--time abandons a run that would outlast it" '
    toy "flags = { mode = { false, \"-hang\" } }"
    tune --time 2s --time-limit 1h
    test "$(json out evaluations)" = 1
'

check "words reach a command as they are, and files keep their places" '
    mkdir -p "a [b]/src"
    cd "a [b]"
    echo "\$(touch made); * \"" | tee src/one.txt >wanted
    toy "files = { \"toy-cc\", \"src/*.txt\" }, figures = \"figures.json\",
         run = { { \"./toy\" }, { \"echo\", { { [[\$(touch made); * \"]] } }, false } },
         check = { { \"grep\", \"-Fxf\", \"src/one.txt\", \"run.out\" }, { \"test\", \"!\", \"-e\", \"made\" } }"
    cd ..
    exits 0 hone tune "a [b]/toy.lua" --evals 1
'

# compare OUTPUT EXPECTED STATUS
compare() {
    toy "run = { { './toy' }, { 'printf', ' $1' } }, tolerance = 1e-3"
    # shellcheck disable=SC2059
    printf "\357\273\277answer  42\r\n\r\n$2" >expected
    exits "$3" hone tune toy.lua --evals 1 --objective binary_bytes
}

check "expected output is compared by words, and only its real numbers have a tolerance" '
    compare "x=1.0004,2e-9" "x = 1, 2.001e-9" 0
    compare "1.002" "1" 1
    says err "expected:3 has 1 where the output has 1.002"
    compare "100001" "100000" 1
    compare "0xe00001" "0xe00000" 1
    compare "nan" "1.0" 1
    compare "1e-9" "0.0" 1
    compare "1 2" "1" 1
    compare "1" "1 2" 1
'

# refused 'FIELDS' MESSAGE
refused() {
    toy "$1"
    exits 1 hone tune toy.lua --evals 1
    says err "$2"
    test -z "$(ls tmp)"
}

check "an error in the spec, or a baseline that fails, is explained and stores nothing" '
    refused "bild = 1" "toy.lua:5: a program'\''s spec has no field '\''bild'\''"
    refused "run = \"./toy -x\"" "must be a function or table"
    refused "run = { \"./toy\", nil, \"x\" }" "no nil in it"
    refused "run = {}" "a command is empty"
    refused "run = { false }" "a command is empty"
    refused "run = function(p) return { p.FAST } end" "toy.lua:5: unknown parameter"
    refused "run = { \"./missing\" }" "the baseline is failed: ./missing: No such file"
    refused "files = { \"*.c\" }" "no file beside the spec matches"
    refused "files = { \"../toy-cc\" }" "must lie in or below"
    refused "flags = { \"-O2\" }" "each flag has a name"
    refused "flags = { O = { 2, 3 } }" "must be its text"
    refused "parameters = { fast = { 1 } }" "both a flag and a parameter"
    refused "constraints = { function() return false end }" "no configuration meets"
    refused "check = \"missing\"" "cannot find the expected output"
    refused "check = function(output) return output + 1 end" "the baseline is wrong: toy.lua:5:"
    refused "check = function(_, figures) return figures.cost < 9, \"dear\" end" "wrong: toy.lua:5: dear"
    refused "check = { \"false\" }" "the baseline is wrong: false: exit status 1"
    toy
    exits 2 hone tune toy.lua --objective cots
    says err "cache.misses=7"
    exits 2 hone tune toy.lua --size n=1
    exits 2 hone tune xaxpy --objective cost
    sed -i "s/check = \"expected\",//" toy.lua
    exits 1 hone tune toy.lua
    says err "needs the field '\''check'\''"
    test "$(store "SELECT count(*) FROM experiments")" = 0
'

# Each flag's Nth alternative is in the Nth build.
takes_every_flag() {
    echo 'int main(void) { return 0; }' >empty.c
    cat >empty.lua <<END
local flags = include "flags/$1.lua"
return {
  files = { "empty.c" }, parameters = { N = { 1, 2, 3, 4 } }, binary = "empty.o", run = { "true" }, check = { "true" },
  build = function(p)
    local command = { "$1", "-Werror", "-c", "empty.c" }
    for _, values in sorted(flags) do
      assert(#values <= 4)
      for word in (values[p.N] or ""):gmatch("%S+") do table.insert(command, word) end
    end
    return command
  end,
}
END
    exits 0 hone tune empty.lua --strategy exhaustive --objective object_bytes --json
    test "$(json out statuses.ok)" = 4
    json out compiler | grep -i "$1"
}

needs sqlite3 make

check "make builds each candidate afresh, though an old binary is among the files" '
    toy "files = { \"*\" }, compiler = \"make\",
        build = function(p, options) return { \"make\", \"OPTIONS=\" .. table.concat(options, \" \") } end"
    printf "toy:\n\t./toy-cc \$(OPTIONS)\n" >Makefile
    make
    tune
    test "$(json out best.figures.cost) $(json out same_binary)" = "500 0"
'

for compiler in gcc clang; do
    needs sqlite3 $compiler
    check "$compiler takes every shipped flag" "takes_every_flag $compiler"
done

finish
