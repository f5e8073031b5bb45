# shellcheck shell=sh
# shellcheck disable=SC2154
# What the tests of results share, after t/lib.sh.

# listed COLUMNS OPTION...: the lines of `hone show`, joined by spaces
listed() {
    must hone show --format csv --columns "$@" | sed 1d | paste -s -d ' ' -
}

# All that the store holds, in an order of its own.
dump() {
    for table in experiments points offers winners; do
        store "SELECT * FROM $table" | sort
    done
}

# tuner_file TYPE VENDOR ARCHITECTURE NAME WGS1:TIME...: results for xger as CLBlast writes them, with nothing escaped
tuner_file() {
    printf '{\n  "kernel_family": "xger",\n  "precision": "32",\n  "best_parameters": "WGS1=4",\n'
    printf '  "arg_m": "1024",\n  "arg_n": "1024",\n  "arg_alpha": "2.00",\n'
    for field in type vendor architecture name; do
        printf '  "clblast_device_%s": "%s",\n' $field "$1"
        shift
    done
    separator='  "results": ['
    for result; do
        printf '%s\n    {"kernel": "Xger", "time": %s, "parameters": {"PRECISION": 32,"WGS1": %s,"WGS2": 1,"WPT": 1}}' \
            "$separator" "${result#*:}" "${result%:*}"
        separator=,
    done
    printf '\n  ]\n}\n'
}

# build_selector KERNEL PRECISION: generates its C table, and makes ./select of it; see t/bench/select.c
build_selector() {
    hone gen "$1" --precision "$2" -o generated >/dev/null
    # shellcheck disable=SC2046,SC2086
    ${CC:-cc} ${LDFLAGS-} -std=c11 -D_DEFAULT_SOURCE -o select \
        -DSOURCE="\"generated/$1.c\"" -DTABLE="$1_$(echo "$2" | tr - _)" \
        -I. -I"$top_srcdir/runtime/lib" -I"$top_builddir/generated" "$top_srcdir"/t/bench/select.c \
        "$top_srcdir"/t/bench/null-driver.c "$top_srcdir"/t/bench/support.c "$top_builddir/.libs/libruntime.a" \
        $(pkg-config --cflags --libs OpenCL) -pthread -ldl -lm
}

# selected TYPE VENDOR NAME [SM]: WGS1,WGS2,WPT of the row that xger gets there at CLBlast's sizes
selected() {
    ./select m=1024,n=1024 "$@" | sed 's/.*WGS1=\([0-9]*\),WGS2=\([0-9]*\),WPT=\([0-9]*\) .*/\1,\2,\3/'
}
