#!/bin/sh
# Runs the manual's examples against an installed Hone.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/manual.sh
. "$top_srcdir/t/manual.sh"

prefix=$scratch/prefix
install_hone() {
    MAKEFLAGS='' "${MAKE:-make}" -C "$top_builddir" install DESTDIR= prefix="$prefix" &&
        sed -i "s|^prefix=.*|prefix=$prefix|" "$prefix"/lib/pkgconfig/*.pc
}
install_hone >"$scratch/install.log" 2>&1 || sed 's/^/# /' "$scratch/install.log"
PATH=$prefix/bin:${PATH#"$top_builddir:"}
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig" LD_LIBRARY_PATH="$prefix/lib"

for page in "$top_srcdir"/README.md "$top_srcdir"/docs/*.md; do
    case $page in
    */clblast.md | */cmake.md) needs device pkg-config c++ cmake ;;
    *) needs device pkg-config sqlite3 ;;
    esac
    if grep -q '^<!-- run -->' "$page"; then
        check_one_quickly library.md "${page##*/}" "the examples in ${page##*/} run" 'run_page "$page"'
    fi
done

needs device cmake

check_thoroughly "CMake finds an installation, and generates a kernel again when its inputs change" '
    "$top_srcdir/t/install/cmake.sh" "$prefix"
'

needs

check "the page of signatures agrees with the header; docs/signatures.awk says how to update it" '
    awk -f "$top_srcdir/docs/signatures.awk" "$top_builddir/generated/hone_routines.h" >signatures.md
    says signatures.md "hone_status hone_sgemm("
    test "$(grep -c "^## " signatures.md)" = \
        "$(grep -c "^HONE_API hone_status .*hone_precision" "$top_builddir/generated/hone_routines.h")"
    diff "$top_srcdir/docs/signatures.md" signatures.md
'

check "the links between pages lead somewhere" '
    for page in "$top_srcdir"/README.md "$top_srcdir"/docs/*.md; do
        for link in $(grep -o "]([^)#: ]*\.[a-z]*[)#]" "$page" | tr -d "]()#"); do
            test -e "${page%/*}/$link"
            echo "$link" >>followed
        done
    done
    says followed docs/tuning.md
'

finish
