#!/bin/sh
# How quickly Hone tunes. Run it from the top of a build tree, or with hone on the PATH.
#
#   tuning.sh throughput [OPTION...]  candidates a second on xger, beside clblast_tuner_xger, with cold caches
#   tuning.sh all TIME [OPTION...]    what `hone tune all` finds from cold in that time, beside the shipped rows
#
# The options go to `hone tune`. CLBLAST_PLATFORM and CLBLAST_DEVICE choose CLBlast's device.
set -eu
PATH=$PWD:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HONE_HOME="$scratch/home"

# timed NAME COMMAND...: runs it with empty driver caches, keeps its output in NAME, and prints its seconds.
timed() {
    name=$1
    shift
    start=$(date +%s.%N)
    POCL_CACHE_DIR=$scratch/$name.pocl CUDA_CACHE_PATH=$scratch/$name.cuda "$@" >"$name" 2>"$name.err" || {
        tail "$name.err" >&2
        return 1
    }
    awk -v start="$start" -v end="$(date +%s.%N)" 'BEGIN { print end - start }'
}

# against_clblast NAME OPTION...: tunes xger with those options, and prints its rate over CLBlast's.
against_clblast() {
    run=$1
    shift
    ours=$(export HONE_HOME="$scratch/$run.home" && timed "$run" hone tune xger --size m=1024,n=1024 --cold "$@")
    awk -v run="$run" -v n="$their_count" -v t="$theirs" -v s="$ours" '$1 == "tried" {
        printf "hone, %-12s  %4d candidates in %5.1f s, %6.2f a second, ratio %.2f\n", run, $2, s, $2 / s, $2 / s / (n / t)
    }' "$run"
}

# Whole commands are timed, at CLBlast's default problem, so Hone's start and its checks of the winner count.
throughput() {
    theirs=$(timed clblast clblast_tuner_xger -precision 32 -m 1024 -n 1024)
    their_count=$(sed -n 's/.*Found [^ ]*m\([0-9]*\) configuration.*/\1/p' clblast)
    awk -v n="$their_count" -v t="$theirs" \
        'BEGIN { printf "clblast_tuner_xger  %4d candidates in %5.1f s, %6.2f a second\n", n, t, n / t }'
    against_clblast same-count --evals "$their_count" "$@"
    against_clblast same-time --time "${theirs}s" "$@"
}

# Under --cold the strategy sees neither rows nor the incumbent, and its finalists then race the incumbent.
all() {
    budget=$1
    shift
    seconds=$(timed results hone tune all --precision single --time "$budget" --cold --json "$@")
    sqlite3 -column :memory: "
        CREATE TABLE ratios AS SELECT value ->> 'name' AS name, value ->> 'sizes' AS sizes, value ->> 'modes' AS modes,
            value ->> 'evaluations' AS tried, (value ->> '\$.incumbent.time_ms') / (value ->> 'challenger_ms') AS ratio
        FROM json_each(CAST(readfile('results') AS TEXT), '\$.results');
        SELECT name, sizes, modes, tried, round(ratio, 3) FROM ratios;
        SELECT printf('%d of %d problems in %.0f s; speed against the shipped rows: geometric mean %.3f, worst %.3f',
            count(ratio), count(*), $seconds, exp(avg(ln(ratio))), min(ratio)) FROM ratios;"
}

case ${1-} in
throughput | all) "$@" ;;
*)
    echo "usage: $0 throughput | all TIME" >&2
    exit 2
    ;;
esac
