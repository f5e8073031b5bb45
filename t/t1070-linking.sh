#!/bin/sh
# What a program that links the library, or includes generated files, can count on.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

library=$top_builddir/.libs/libhone.so
headers="-I$top_srcdir/runtime/lib -I$top_builddir/generated"
released=$top_srcdir/t/fixtures/version-1/symbols
export library headers released

exports() {
    nm -D --defined-only "$1" | awk '$2 != "A" && $3 !~ /^_/ { print $3 }' | sort
}

needs nm readelf

check "the library exports what its headers declare, all of it named hone_..." '
    exports "$library" >exported
    cat "$top_srcdir"/runtime/lib/hone/*.h "$top_builddir/generated/hone_routines.h" |
        sed -n "s/^HONE_API [^(]*[ *]\(hone_[a-z0-9_]*\)(.*/\1/p" | sort >declared
    says declared hone_sgemm
    diff declared exported
'

# Routines and precisions may be added, so for their functions the list is only a lower bound.
check "both libraries export the names that they were released with" '
    exports "$library" >exported
    must grep "^hone_" "$released" | comm -23 - exported | diff /dev/null -
    exports "$top_builddir/.libs/libhone-clblast.so" >exported
    must grep "^CLBlast" "$released" | comm -23 - exported | diff /dev/null -
'

check "it links only the C library and the ICD loader, and cannot print or exit" '
    readelf -d "$library" | grep NEEDED >needed
    says needed libOpenCL
    test -z "$(grep -E -v "\[(libOpenCL|libc|libpthread|ld-|lib[a-z]*san)[.a-z]" needed)"
    nm -D --undefined-only "$library" >used
    test -z "$(grep -E " (abort|_?exit|__assert_fail|perror|puts|(__)?printf(_chk)?|stderr|stdout)(@|$)" used)"
'

# A spec with text that C must escape, a line too long for one literal, and names that C or C++ has a use for.
write_awkward_unit() {
    cat >awkward.lua <<'END'
return {
  description = "ends a comment */ starts one /* ??/",
  sizes = { new = 8, wait_list = 2 },
  modes = { class = { "a", "b" } },
  arguments = { scalar "handle", array("queue", "new"), inout(vector("event", "wait_list")) },
  parameters = { NOTE = { "one", "two" } },
  template = "awkward.cl",
  launch = function(_, s) return { group = { 1 }, groups = { s.new } } end,
  reference = function(a, i) return a.event(i) end,
}
END
    cat >awkward.cl <<'END'
${helpers}
// ${NOTE}: "quoted" \n ??( é ${("long "):rep(2000)}
${kernel "awkward"} {}
END
    hone gen awkward.lua --precision "$1" --candidates all --prefix my_ -o out
}

: "${CC:=cc}"
needs "${CC%% *}"

check "each OpenCL function that it calls is one that the fault tests can fail, or count" '
    grep -h -o "\<cl[A-Z][A-Za-z]*(" "$top_srcdir"/runtime/lib/*/*.c >called
    for name in $(sort -u called); do
        says "$top_srcdir/t/faulty.h" "#define $name"
    done
'

check "generated C is strict C11, and holds each source byte for byte" '
    cat >print.c <<END
#include "out/awkward.h"
#include <hone/table.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    const hone_packed_table *table = (const hone_packed_table *)my_awkward_table(argv[argc - 1]);
    const hone_text_pool *pool = table->pool;
    for (uint32_t slice = pool->texts[table->rows->source]; slice < pool->texts[table->rows->source + 1]; slice++)
        for (uint32_t i = 0; i < pool->slices[slice] % HONE_SLICE_UNIT; i++)
            fputs(pool->lines[pool->sequence[pool->slices[slice] / HONE_SLICE_UNIT + i]], stdout);
}
hone_status hone_call(hone_handle *h, const hone_table *t, const char *r, const hone_value *a, cl_command_queue q,
                      cl_uint n, const cl_event *w, cl_event *e)
{
    return h && t && r && a && q && n && w && e ? HONE_OK : HONE_UNSUPPORTED;
}
hone_status hone_choose(hone_handle *h, const hone_table *t, int64_t m, hone_choice *c)
{
    return h && t && m && c ? HONE_OK : HONE_UNSUPPORTED;
}
END
    for precision in single complex-double int8; do
        write_awkward_unit $precision
        $CC -std=c11 -pedantic-errors -Wall -Wextra -Wshadow -Wconversion -Werror $headers print.c out/awkward.c -o print
        ./print $precision | cmp - out/awkward-tables/awkward_*/source_1.cl
        rm -r out
    done
'

needs c++

check "hone.h and a generated header are C++ too" '
    write_awkward_unit complex-single
    printf "#include <hone.h>\n#include \"out/awkward.h\"\n" >both.cc
    c++ -std=c++11 -pedantic-errors -Wall -Wextra -Werror $headers -c both.cc
'

finish
