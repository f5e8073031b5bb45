#!/bin/sh
# Runs program descriptions as CK would: ours, and with HONE_DATA those of CK itself.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

ours=$top_srcdir/runtime/compat/ck
export ours CK_ENV_LIB_CLBLAST="$top_builddir/clblast" CK_CLBLAST_MSIZE=16 CK_CLBLAST_NSIZE=16 CK_CLBLAST_KSIZE=16

# members FILE PATH COLUMN
members() {
    sqlite3 :memory: "SELECT $3 FROM json_each(CAST(readfile('$1') AS TEXT), '\$.$2')"
}

# run_program FILE KEY [COMMAND]: the environment overrides run_vars. Every file that is named must be left.
run_program() {
    run_time="run_cmds.\"$2\".run_time"
    members "$1" run_vars "': \${' || key || ':=' || value || '}'" >run.sh
    json "$1" "$run_time.${3-run_cmd_main}" | sed 's/\$<<\([A-Z_]*\)>>\$/${\1?}/g' |
        sed 's|\$#BIN_FILE#\$|$CK_ENV_LIB_CLBLAST/bin/clblast_client_xgemm|' >>run.sh
    sh -e run.sh >"$(json "$1" "$run_time.run_cmd_out1")" 2>"$(json "$1" "$run_time.run_cmd_out2")"
    for name in $(members "$1" "$run_time.run_output_files" value | must grep .); do test -f "$name"; done
    test "$(json "$(json "$1" "$run_time.fine_grain_timer_file")" post_processed)" = yes
}

needs device sqlite3

check_thoroughly "our tuning program writes what CK's script would" '
    CLBLAST_ARGUMENTS="-fraction 100000 -threads 1" run_program "$ours/clblast-tune-xgemm-fp32/.cm/meta.json" default
    file=tmp-ck-clblast-tune.json
    test "$(members $file data "json_extract(value, \"$.strategy\")" | xargs)" = "exhaustive random"
    test "$(json $file kernel) $(json $file db) $(json $file precision) $(json $file arg_k)" = "xgemm na 32 16"
    for name in device device_type device_compute_units device_core_clock "results[0].parameters"; do
        test -n "$(json clblast_xgemm_2_32.json "$name")"
        test "$(json $file "$(echo "$name" | sed "s/results/data[1].result/")")" = "$(json clblast_xgemm_2_32.json "$name")"
    done
    test "$(members $file statistics.best_configuration key | xargs)" = "GFLOPS kernel parameters time"
'

check "our client program writes each column as a list of texts" '
    CLBLAST_ARGUMENTS="-runs 1" run_program "$ours/clblast-xgemm/.cm/meta.json" default
    test "$(json tmp-ck-timer.json m) $(json tmp-ck-timer.json layout)" = "[\"512\"] [\"101\"]"
    test "$(json tmp-ck-timer.json "GBs_1[0]")" = "$(tail -n 1 run.stdout | sed "s/.* //")"
    CLBLAST_ARGUMENTS="-runs 1" CLBLAST_LAYOUT=102 run_program "$ours/clblast-xgemm/.cm/meta.json" explore-layouts
    test "$(json tmp-ck-timer.json "layout[0]")" = 102
'

needs device sqlite3 HONE_DATA

check "ours have the commands and variables of CK's own" '
    for name in clblast-tune-xgemm-fp32 clblast-xgemm; do
        for field in run_cmds run_vars; do
            members "$ours/$name/.cm/meta.json" $field "key || iif(type = \"object\", \"\", value)" >have
            members "$HONE_DATA/ck/program/$name.meta.json" $field "key || iif(type = \"object\", \"\", value)" >wanted
            test -s wanted
            test -z "$(grep -F -v -x -f have wanted)"
        done
    done
'

check_thoroughly "CK's own command lines leave their files, also from a lone copy of the tuner" '
    export CLBLAST_ARGUMENTS="-ck -fraction 100000 -threads 1" CLBLAST_LAYOUT=102
    run_program "$HONE_DATA/ck/program/clblast-tune-xgemm-fp32.meta.json" default
    rm ./*.json
    cp "$CK_ENV_LIB_CLBLAST/bin/clblast_tuner_xgemm" .
    run_program "$HONE_DATA/ck/program/clblast-tune-xgemm-fp32.meta.json" default run_cmd_main_remote
    for key in default explore-layouts; do
        rm -f run.std* tmp-ck-timer.json
        run_program "$HONE_DATA/ck/program/clblast-xgemm.meta.json" $key
    done
'

finish
