#!/bin/sh
# Compiles and assembles each variant that a row for SM 9.0 uses. One that does not build gives no wrong result, as
# selection goes on to the next, so without such a card nothing else would show it. `make check-ptx` runs this.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# variants_of FILE: the kernel, precision, parameters and modes of each.
variants_of() {
    sqlite3 -separator ' ' :memory: "
        WITH file(text) AS (SELECT CAST(readfile('$1') AS TEXT))
        SELECT DISTINCT row.value ->> 'kernel', row.value ->> 'precision',
            (SELECT group_concat(key || '=' || coalesce(iif(type IN ('true', 'false'), type, NULL), value))
             FROM json_each(row.value, '\$.parameters')),
            (SELECT group_concat(key || '=' || value) FROM json_each(row.value, '\$.modes'))
        FROM file, json_each(file.text, '\$.rows') AS row
        WHERE file.text ->> '\$.device.architecture' = 'SM9.0'"
}

needs sqlite3 clang ptxas
for file in "$top_srcdir"/db/*.json; do variants_of "$file"; done >"$scratch/variants"

check "there are rows for SM 9.0" 'test -s "$scratch/variants"'

while read -r kernel precision parameters modes; do
    check "$kernel in $precision assembles with ${modes:+$modes,}$parameters" '
        hone gen "$kernel" -p "$precision" ${modes:+--mode "$modes"} --set "$parameters" >kernel.cl
        assemble_ptx
        rm kernel.* built.ptx
    '
done <"$scratch/variants"

finish
