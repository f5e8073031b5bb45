#!/bin/sh
# Usage: run.sh SECONDS SEED [TARGET...], from the top of the build tree. `make fuzz` runs it.
# What each target learns stays in t/fuzz/corpus for the next run, and an input that breaks one in t/fuzz/findings.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
seeds=$here/seeds
built=$PWD/t/fuzz
seconds=$1
seed=$2
shift 2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
cd "$scratch"
mkdir -p no-drivers "$built/findings"
export FUZZ_SCRIPT="$here/targets.lua" HONE_HOME=home OCL_ICD_VENDORS="$scratch/no-drivers"
export UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=quarantine_size_mb=32:malloc_context_size=4

# summarise TARGET LOG: the cause and the input. They are printed last, since a run does not repeat exactly, and the end
# of a log may be all that is kept of it.
summarise() {
    echo "$1 failed: $(grep -a -m 1 -E '^finding:|ERROR|runtime error' "$2" | cut -c 1-200)"
    sed -n 's/.*Test unit written to //p' "$2" | while read -r input; do
        echo "Its input, in Base64: $(base64 <"$input" | tr -d '\n')"
    done
}

test $# -gt 0 || set -- "$seeds"/*
for target; do
    target=${target##*/}
    mkdir -p "$built/corpus/$target"
    log=$built/$target.log
    # Leaks are still found, when the process ends.
    if "$built/fuzz" "$target" -max_total_time="$seconds" -seed="$seed" -rss_limit_mb=1500 -max_len=4096 -timeout=60 \
        -detect_leaks=0 -artifact_prefix="$built/findings/$target-" "$built/corpus/$target" "$seeds/$target" >"$log" 2>&1
    then
        echo "$target: $(sed -n 's/^Done //p' "$log")"
    else
        echo "$target: FAILED"
        grep -a -E -v '^(#[0-9]|INFO|0x|Base64|$)|NEW_FUNC|liblua|in fuzzer::' "$log" | cut -c 1-200 | tail -n 40
        summarise "$target" "$log" >>failures
    fi
done
test ! -e failures || { cat failures && exit 1; }
