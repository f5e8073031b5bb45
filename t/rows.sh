# shellcheck shell=sh
# shellcheck disable=SC2154
# What the tests of rows share, after t/results.sh. They use fixtures/bump.lua, in which WAY=0 is the slow default.

copy_bump() {
    cp "$top_srcdir"/t/fixtures/bump.* .
}

# An edit that changes no result, and one that makes WAY=1 wrong.
edit_harmlessly() {
    echo "// edited" >>bump.cl
}

break_way_1() {
    sed -i 's/y\[i\] + 1;/y[i] + 2;/' bump.cl
}

# Makes $scratch/device.sql, the columns of the first device as SQL.
describe_device() {
    hone devices --json >"$scratch/devices.json"
    sqlite3 :memory: "SELECT printf('%Q, %Q, %Q, %Q, %Q', json_extract(value, '\$.type'),
        json_extract(value, '\$.vendor'), json_extract(value, '\$.architecture'), json_extract(value, '\$.name'),
        json_extract(value, '\$.driver')) FROM json_each(CAST(readfile('$scratch/devices.json') AS TEXT), '\$.devices')
        WHERE key = 0" >"$scratch/device.sql"
}

# add_row N WAY: an unchecked row of ./bump.lua for this device, which saves a tuning.
add_row() {
    if test ! -e "$HONE_HOME/store.sqlite"; then hone import --store-only "$top_srcdir/t/fixtures/version-1/rows.json"; fi
    store "DELETE FROM offers WHERE kernel = 'xaxpy';
        REPLACE INTO winners (device_type, vendor, architecture, device, driver, kernel, precision, modes, sizes,
        parameters, time_ms, spec_file, precision_file)
        VALUES ($(cat "$scratch/device.sql"), 'bump', 'single', '{}', '{\"n\": $1}', '{\"WAY\": $2}', 0.5,
        '$(pwd -P)/bump.lua', '')"
}

# build_program NAME SOURCE: ./NAME N prints the parameters that the table in SOURCE chooses for that size.
build_program() {
    cat >"$1.c" <<END
#include <hone/table.h>
#include <stdio.h>
#include <stdlib.h>
#include "$2"
int main(int count, char **words)
{
    cl_platform_id platform;
    cl_device_id device;
    hone_handle *handle;
    hone_choice choice = {.sizes = {atoi(words[count - 1])}};
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    if (hone_open(context, device, NULL, &handle) || hone_choose(handle, &bump_single, 0, &choice))
        return 1;
    puts(choice.parameters);
    hone_close(handle);
    return clReleaseContext(context);
}
END
    # shellcheck disable=SC2046,SC2086
    ${CC:-cc} ${LDFLAGS-} -DCL_TARGET_OPENCL_VERSION=120 -I"$top_srcdir/runtime/lib" "$1.c" -o "$1" \
        "$top_builddir/.libs/libruntime.a" $(pkg-config --cflags --libs OpenCL) -pthread -lm
}

# chosen N: where the row for that size comes from, and its WAY.
chosen() {
    must hone explain bump.lua --size "n=$1" --json >explained
    echo "$(json explained chosen.origin) $(json explained chosen.parameters.WAY)"
}

# compiled [OPTION...]: the size and WAY of each row that `hone gen -o` compiles in; what it said is in the file said.
compiled() {
    must hone gen bump.lua -o made --json "$@" >generated 2>said
    sqlite3 :memory: "SELECT group_concat(json_extract(value, '\$.sizes.n') || ':' ||
        json_extract(value, '\$.parameters.WAY'), ' ') FROM json_each(CAST(readfile('generated') AS TEXT), '\$.rows')"
}
