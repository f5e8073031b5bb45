#!/bin/sh
# Precisions that a device lacks, and those that come from a user's file.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# The manual's worked example.
write_float_float() {
    sed -n '/^<!-- file: float-float.lua/,/^```$/p' "$top_srcdir/docs/precisions.md" | sed '1,2d;$d' >float-float.lua
}

check "a precision whose names in C would clash with others, or whose host cannot compute, is refused" '
    refused() {
        echo "return { like = \"single\", input = float, $2 }" >"$1.lua"
        exits 1 hone gen "$3" --precision "./$1.lua$4" -o made
        says err "$1.lua:1: $5"
    }
    refused own "prefix = \"s\"" xaxpy ,single "tuned_saxpy would be both axpy in own and axpy in single"
    refused single "prefix = \"own\"" xaxpy ,single "xaxpy_single would be both"
    refused quad "prefix = \"q\", shipped_in = { \"xgemm\", \"xqgemm\" }" all "" "tuned_qgemm would be both qgemm in any"
    refused own "prefix = \"own\", host = {}" xaxpy "" ""
    refused own "prefix = \"own\", integers = {}" xaxpy "" ""
'

needs device sqlite3

check "on a device without doubles, the tuner reports a skip" '
    preload no-doubles
    exits 0 hone tune xaxpy -p double
    says out "double needs cl_khr_fp64"
    exits 0 hone verify xdot -p 6464 --json
    json out skipped | grep "complex-double needs cl_khr_fp64"
    exits 0 hone tune xaxpy -p double,single --size n=100 --evals 1
    grep "double .* skipped: double needs cl_khr_fp64" out
    grep "single .* 1 tried" out
'

check "a kernel that drops the low word of a float-float fails, whether of an input or of a result" '
    preload no-doubles
    write_float_float
    cat >square.lua <<-END
	return {
	  sizes = { n = 64 },
	  arguments = { array("x", "n"), output(array("y", "n")) },
	  parameters = { DROP = { "nothing", "input", "result" } },
	  template = "square.cl",
	  launch = function(p, s) return { group = { 1 }, groups = { s.n } } end,
	  reference = function(a, i) return a.x(i) * a.x(i) end,
	}
	END
    cat >square.cl <<-\END
	${helpers}
	${kernel "square"}
	{
	    number value = load(x + get_global_id(0));
	    ${DROP == "input" and "value.lo = 0;" or ""}
	    value = mul(value, value);
	    ${DROP == "result" and "value.lo = 0;" or ""}
	    store(value, y + get_global_id(0));
	}
	END
    exits 1 hone verify square.lua -p ./float-float.lua --set DROP=input --json
    test "$(json out "results[0].status")" = wrong
    exits 1 hone verify square.lua -p ./float-float.lua --set DROP=result --json
    test "$(json out "results[0].status")" = wrong
    exits 0 hone verify square.lua -p ./float-float.lua --set DROP=nothing
'

check_thoroughly "a long sum of test data fits in a half" '
    hone bench xdot -p half --size n=16777216
'

# The manual's own test has axpy and gemm.
for problem in xtrsv:n=150 xtrsm:m=70,n=20 xdot:n=300 xger:m=40,n=9 xgemv:m=40,n=30 xomatcopy:m=40,n=30; do
    check_one_quickly xtrsv "${problem%:*}" "${problem%:*} is right in float-float, on a device without doubles" '
        preload no-doubles
        write_float_float
        hone verify "${problem%:*}" -p ./float-float.lua --size "${problem#*:}" --sample 1 --jobs 1
    '
done

finish
