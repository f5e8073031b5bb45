#!/bin/sh
# fp8, tf32, and the number formats that users make.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# write_precision NAME FIELDS: a precision whose input and output are floating { FIELDS }.
write_precision() {
    echo "return { prefix = 'p', like = 'half', accumulator = float, input = floating { $2 } }" >"$1.lua"
}

# write_conversions FRACTION-BITS LARGEST-CODE OVERFLOW-CODE: a spec that widens every byte, and narrows the numbers
# at and between them. Its reference follows the OCP specification's formula, and rounds by searching.
write_conversions() {
    cat >convert.lua <<-END
	local FRACTION, LARGEST, OVERFLOW, BIAS = $1, $2, $3, (64 >> $1) - 1
	local function size(code)
	  local exponent, fraction = code >> FRACTION, code % (1 << FRACTION) / (1 << FRACTION)
	  return exponent == 0 and 2 ^ (1 - BIAS) * fraction or 2 ^ (exponent - BIAS) * (1 + fraction)
	end
	local function float_bits(x) return (string.unpack("I4", string.pack("f", x))) end
	local function sample(_, i)
	  local code, sign = i // 8, i % 8 < 4 and 1 or -1
	  if code == 127 then return sign * ({ 1e30, 1 / 0, 0 / 0, 1e-42 })[i % 4 + 1] end
	  return sign * (size(code) + ({ 0, 0.499, 0.5, 0.501 })[i % 4 + 1] * (size(code + 1) - size(code)))
	end
	local function nearest(x)
	  if x ~= x then return 127 end
	  local best = 0
	  for code = 1, OVERFLOW do
	    local middle = (size(code - 1) + size(code)) / 2
	    if math.abs(x) > middle or math.abs(x) == middle and code % 2 == 0 then best = code end
	  end
	  return best + ((x < 0 or 1 / x < 0) and 128 or 0)
	end
	local function widened(byte)
	  local code = byte % 128
	  if code > OVERFLOW then return 1 end
	  return float_bits((byte < 128 and 1 or -1) * (code > LARGEST and 1 / 0 or size(code)))
	end
	local function n() return 1024 end
	return {
	  sizes = { unused = 1 },
	  arguments = {
	    filled(typed(array("bytes", n), "uchar"), function(_, i) return i % 256 end),
	    filled(typed(array("x", n), "float"), sample), filled(array("from_host", n), sample),
	    output(typed(array("wide", n), "uint")), output(typed(array("narrow", n), "uchar")),
	    output(typed(array("by_host", n), "uchar")),
	  },
	  template = "convert.cl",
	  launch = function() return { group = { 1 }, groups = { 256 } } end,
	  reference = {
	    wide = function(_, i) return widened(i % 256) end, narrow = function(a, i) return nearest(a.x(i)) end,
	    by_host = function(a, i) return nearest(a.x(i)) end,
	  },
	}
	END
    cat >convert.cl <<-\END
	${helpers}
	${kernel "convert"}
	{
	    const int i = 4 * get_global_id(0);
	    const float4 value = i % 8 ? load4(bytes + i)
	        : (float4)(load(bytes + i), load(bytes + i + 1), load2(bytes + i + 2));
	    vstore4(select(as_uint4(value), (uint4)(1), isnan(value)), 0, wide + i);
	    store_input(x[i], narrow + i);
	    store_input(x[i + 1], narrow + i + 1);
	    store_input2(vload2(0, x + i + 2), narrow + i + 2);
	    vstore4(vload4(0, from_host + i), 0, by_host + i);
	}
	END
}

check "a wrong number format is refused at its line" '
    write_precision p "bytes = 3, fraction_bits = 3"
    exits 1 hone gen xaxpy -p ./p.lua
    grep "p.lua:1: .bytes. is 1, 2, 4 or 8" err
    write_precision p "bytes = 1, fraction_bits = 7"
    exits 1 hone gen xaxpy -p ./p.lua
    grep "p.lua:1: .* bits for the exponent" err
    write_precision p "bytes = 1, fraction_bits = 3, infinite = false"
    exits 1 hone gen xaxpy -p ./p.lua
    grep "p.lua:1: a floating format has no field .infinite" err
    write_precision p "bytes = 1, fraction_bits = 3, to_bits = error, from_bits = error"
    exits 1 hone gen xaxpy -p ./p.lua
    grep "p.lua:1: this format needs .widen" err
'

check "a precision can be like one in a file beside it, but not in a circle" '
    mkdir own
    echo "return { prefix = [[a]], like = [[./b.lua]], input = float }" >own/a.lua
    echo "return { prefix = [[b]], input = float,
        arithmetic = { add = [[return b + a;]], neg = [[return -a;]], mul = [[return b * a;]] } }" >own/b.lua
    hone gen xaxpy -p own/a.lua | grep "return b + a;"
    echo "return { prefix = [[b]], like = [[../own/a.lua]], input = float }" >own/b.lua
    exits 1 hone gen xaxpy -p own/a.lua
    says err "in a circle"
    rm own/b.lua
    exits 1 hone gen xaxpy -p own/a.lua
    says err "own/a.lua:1: there is no precision"
'

check "the library has fp8 and tf32 for products, and any other routine is generated on request" '
    for prefix in e4m3 e5m2 tf32; do
        says "$top_builddir/generated/hone_routines.h" "hone_${prefix}gemm("
        never_says "$top_builddir/generated/hone_routines.h" "hone_${prefix}axpy("
    done
    hone gen xgemv_batched -p fp8-e4m3 -o made
    says made/xgemv_batched.h tuned_e4m3gemv_
'

check_thoroughly "hone gen all writes the routines of a precision, as one file that compiles" '
    echo "return { prefix = [[i16]], like = [[int8]], input = short, accumulator = int, output = int,
        shipped_in = { [[xaxpy]], [[xdot]], [[xgemv]], [[xtrsv]] } }" >int16.lua
    hone gen all -p ./int16.lua
    for routine in axpy dot gemv; do says generated/all.h "tuned_i16$routine("; done
    never_says generated/all.h trsv
    ${CC:-cc} -fsyntax-only -I"$top_srcdir/runtime/lib" generated/all.c
'

needs device

check "every E4M3 converts as OCP defines it, on the device and on the host" '
    write_conversions 3 126 126
    hone verify convert.lua -p fp8-e4m3
'

check_thoroughly "every E5M2 converts as OCP defines it, on the device and on the host" '
    write_conversions 2 123 124
    hone verify convert.lua -p fp8-e5m2
'

# Here 0x7f is a number, so the library would take the right answer for a NaN if it did not use the codec.
check_thoroughly "a format with a codec of its own can be an output" '
    write_precision sixteenths "bytes = 1, fraction_bits = 4,
        from_bits = function(bits) return ((bits ~ 128) - 128) / 16 end,
        to_bits = function(x) return math.floor(16 * x + 0.5) & 255 end,
        widen = function(bits) return ([[(as_char(%s) / 16.0f)]]):format(bits) end,
        narrow = function(bits, x) return ([[%s = convert_char_sat_rte(16 * %s);]]):format(bits, x) end"
    printf "\${helpers}\n\${kernel [[top]]}\n{ store(load(x) + \${WRONG} * -6.0f, y); }\n" >top.cl
    echo "return { sizes = { n = 1 }, arguments = { filled(array([[x]], 1), 127 / 16), output(array([[y]], 1)) },
        template = [[top.cl]], parameters = { WRONG = { 0, 1 } }, reference = function() return 127 / 16 end,
        launch = function() return { group = { 1 }, groups = { 1 } } end }" >top.lua
    exits 1 hone verify top.lua -p ./sixteenths.lua --set WRONG=1
    cat out err | grep "1.9375 where 7.9375 is expected"
'

check_thoroughly "test data keeps a long sum in the range of an 8-bit output" '
    write_precision e5m2 "bytes = 1, fraction_bits = 2"
    write_precision e3m4 "bytes = 1, fraction_bits = 4"
    hone verify xgemm_direct -p ./e3m4.lua --size m=9,n=8,k=300
    hone verify xdot -p ./e5m2.lua --size n=100000 --set FORM=general
'

check "each buffer can have a type of its own" '
    cat >mixed.lua <<-END
	return {
	  sizes = { n = 64 },
	  arguments = {
	    typed(array("x", "n"), "e5m2"), typed(array("x2", "n"), "char"), output(typed(array("y", "n"), "bfloat16")),
	  },
	  legal = function(s) return multiple(s.n, 4) end,
	  template = "mixed.cl",
	  launch = function(p, s) return { group = { 1 }, groups = { s.n // 4 } } end,
	  reference = function(a, i) return a.x(i) * a.x2(i - i % 4) end,
	}
	END
    cat >mixed.cl <<-\END
	${helpers}
	${kernel "mixed"}
	{
	    const int i = 4 * get_global_id(0);
	    store_y4(load_x4(x + i) * load_x2(x2 + i), y + i);
	}
	END
    hone verify mixed.lua
    echo "static float4 load_x4(global const uchar *p) { return 0; }" >>mixed.cl
    test "$(hone gen mixed.lua | grep -c "4 load_x4(")" = 1
    sed -i "s/e5m2/e6m1/" mixed.lua
    exits 1 hone gen mixed.lua
    grep "mixed.lua:4: unknown type .e6m1" err
'

check_thoroughly "an extension of gemm can change the type of an operand that it has an accessor for" '
    sed -n "/^<!-- file: mixed.lua/,/^})/p" "$top_srcdir/docs/extending.md" | sed 1,2d >mixed.lua
    hone verify mixed.lua -p half --size m=40,n=9,k=30 --mode transb=N --set FORM=packed
    sed -i "/read_a/d" mixed.lua
    exits 1 hone gen mixed.lua
    says err "unless an accessor reads it"
'

for precision in fp8-e4m3 tf32; do
    check_thoroughly "gemm is right in $precision" '
        hone verify xgemm_direct -p $precision --size m=20,n=9,k=70 --mode transa=T
    '
done

check_thoroughly "the check of a fused layer allows for the bits that tf32's tensor cores drop" '
    HONE_PROBES=basic hone verify xlinear -p tf32 --size m=20,n=9,k=70 --mode transa=T --emulate \
        --set FORM=mma,MWG=32,NWG=32
'

finish
