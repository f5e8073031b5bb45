#!/bin/sh
# Kernels whose arguments are more than buffers and sizes: images, structs and values of any type; and their loops.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# write_spec ARGUMENTS LAUNCH REFERENCE [MORE FIELDS]
write_spec() {
    cat >k.lua <<END
return {
  sizes = { w = 12, h = 5 },
  arguments = { $1 },
  source = "k.cl", parameters = { G = { 1 } },
  launch = function(p, s) $2 end,
  reference = function(a, x, y, z) $3 end,
  ${4-}
}
END
}

over_pixels='return { group = { 1, 1 }, groups = { s.w, s.h } }'
over_w='group = { 1 }, groups = { s.w }'

write_blur() {
    write_spec 'typed(image2d("from", "w", "h"), normalized "uchar4"), sampler("edge", { addressing = "clamp_to_edge" }),
        output(typed(image2d("to", "w", "h"), normalized "uchar4"))' "$over_pixels" \
        'return (a.from(max(x - 1, 0), y) + 2 * a.from(x, y)) / 3'
    cat >k.cl <<\END
kernel void k(read_only image2d_t from, sampler_t edge, write_only image2d_t to)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, (read_imagef(from, edge, at - (int2)(1, 0)) + 2 * read_imagef(from, edge, at)) / 3);
}
END
}

# refuses ARGUMENTS LAUNCH-ARGUMENTS MESSAGE
refuses() {
    write_spec "$1, output(array('y', 'w'))" "return { $over_w, arguments = { $2 } }" "return 0"
    : >k.cl
    exits 1 hone gen k.lua
    says err "$3"
}

check "what cannot be an image, a sampler or a value is refused at its line" '
    refuses "image2d(\"i\", \"w\")" "" "k.lua:3: image2d takes a name and 2 extents"
    refuses "typed(image1d(\"i\", \"w\"), \"float3\")" "" "k.lua:3: an image cannot hold float3"
    refuses "typed(image1d(\"i\", \"w\"), \"double\")" "" "k.lua:3: an image cannot hold double"
    refuses "typed(image1d(\"i\", \"w\"), normalized \"int\")" "" "k.lua:3: normalized takes char"
    refuses "batched(image2d(\"i\", \"w\", \"h\"), 2)" "" "k.lua:3: an image cannot be batched"
    refuses "image2d(\"i\", \"w\", \"h\")" "s.i:at(1, 1)" "k.lua:5: the image i can only be passed whole"
    refuses "sampler(\"s\", { filter = \"cubic\" })" "" "must be one of nearest, linear"
    refuses "sampler(\"s\", { addressing = \"repeat\" })" "" "k.lua:3: a sampler that repeats needs"
    refuses "sampler \"y\"" "" "is both an argument and a sampler"
    refuses "\"w\"" "{ v = typed(256, \"uchar\") }" "k.lua:5: 256 does not fit uchar"
    refuses "\"w\"" "{ v = typed(0.5, \"int\") }" "k.lua:5: expected a whole number"
    refuses "\"w\"" "{ v = typed(s.w, \"int2\") }" "k.lua:5: a value of the type int2 needs a table"
    refuses "\"w\"" "{ v = math.log(s.w) }" "number expected, got symbolic size"
    refuses "\"w\"" "{ v = 1 / s.w }" "k.lua:5: sizes are whole numbers"
    refuses "inout(array(\"x\", \"w\"))" "passes(2, s.x, s.x, print)" "k.lua:5: passes cannot end in the buffer"
'

check "a template gets the signature of images and values, and a released spec may keep the new words for itself" '
    write_spec "image3d(\"v\", \"w\", \"h\", 2), sampler \"edge\", output(image1d(\"y\", \"w\"))" \
        "return { $over_w, arguments = { \"v\", \"edge\", scratch(array(\"x\", 9)):as_image(), \"y\", { f = 0.5 }, { u = typed(s.w, \"uint\") } } }" \
        "return 0"
    sed -i "s/source =/template =/; 1s/^/passes, sqrt = 3, math.sqrt /" k.lua
    echo "\${kernel \"k\"}" >k.cl
    hone gen k.lua | tr -s " \n" " " >out
    says out "k( read_only image3d_t v, const sampler_t edge, read_only image1d_buffer_t x, write_only image1d_t y, const float f, const uint u)"
'

check "the scratch tensors between passes are dense, whatever the steps of the result" '
    write_spec "tensor(\"x\", 2, 3, 5, \"w\"), output(tensor(\"y\", 2, 3, 5, \"w\"))" \
        "return passes(2, s.x, s.y, function(_, from, to) return { $over_w, arguments = { to } } end)" "return 0"
    : >k.cl
    hone gen k.lua | tr -d "/\n" | tr -s " " >out
    says out "(buffer y_pass0) (int 0) (int 2) (int 6) (int 30)"
'

check "a struct is laid out as C lays it out, and refused where it cannot be" '
    : >k.cl
    for fields in "uchar:a ulong:b ushort:c" "ushort:a float3:b char:c" "char:a short:b char:c int2:d"; do
        lua=$(echo "$fields" | sed "s/\([a-z0-9]*\):\(.\)/{ \"\2\", \"\1\", 3 },/g")
        printf "#include <CL/cl_platform.h>\nchar bytes[sizeof(struct { %s })];\n" \
            "$(echo "$fields" | sed "s/\([a-z0-9]*\):\(.\)/cl_\1 \2[3];/g")" >size.c
        write_spec "typed(scalar \"v\", struct(\"S\", { $lua })), output(array(\"y\", \"w\"))" "return { $over_w }" "return 0"
        bytes=$(hone gen k.lua | sed -n "s/.*(scalar v \([0-9]*\)).*/\1/p")
        echo "_Static_assert(sizeof bytes == $bytes, \"\");" >>size.c
        ${CC:-cc} -DCL_TARGET_OPENCL_VERSION=120 -fsyntax-only size.c
    done
    hone gen k.lua -o tuned
    says tuned/k.h "const void *v,"
    refuses "typed(scalar \"v\", struct(\"S\", { { \"a\", \"real\" } }))" "" "k.lua:3: a field is a name, a type"
    refuses "typed(scalar \"v\", struct(\"S\", { { \"a\", \"int\", 257 } }))" "" "limited to 1024 bytes"
    refuses "typed(scalar \"v\", struct(\"S\", { { \"a\", \"int\" }, { \"a\", \"int\" } }))" "" "has the field a twice"
    refuses "\"w\"" "typed({ b = 1 }, struct(\"S\", { { \"a\", \"int\" } }))" "k.lua:5: this S lacks a"
    refuses "\"w\"" "typed({ a = 1, b = 1 }, struct(\"S\", { { \"a\", \"int\" } }))" "k.lua:5: S has no"
    refuses "\"w\"" "struct(\"S\", { { \"a\", \"int\" }, pack = true })" "; it takes packed, bytes"
    refuses "\"w\"" "struct(\"S\", { { \"a\", \"int\", ofset = 4 } })" "k.lua:5: the field a has no"
'

check "a damaged file of NumPy is refused by name" '
    write_spec "filled(array(\"x\", 1), from_file \"x.npy\"), output(array(\"y\", \"w\"))" "return { $over_w }" "return 0"
    : >k.cl
    header="{\"descr\": \">f4\", \"fortran_order\": False, \"shape\": (1L,), }"
    fails_with() {
        exits 1 hone gen k.lua -o tuned --candidates 1
        says err "k.lua:3: x.npy cannot be x: $1"
    }
    printf "\223NUMPY\1\0\100\0%-64s@@@@" "$header" >whole.npy
    cp whole.npy x.npy
    hone gen k.lua -o tuned --candidates 1
    head -c 77 whole.npy >x.npy
    fails_with "it has 3 bytes of data, but its header says 4"
    for length in 12 20 27 45 62; do
        head -c $length whole.npy >x.npy
        fails_with "its header is damaged"
    done
    printf "\223NUMPY\4\0\100\0%-64s@@@@" "$header" >x.npy
    fails_with "it is of version 4"
    printf "\223NUMPY\1\0\100\0%64s" "" | tr " " "[" >x.npy
    fails_with "its header is damaged"
    echo PK >x.npy
    fails_with "it is an archive"
'

needs device

check "an image that is too large for the device is named" '
    write_blur
    exits 1 hone verify k.lua --size w=1000000
    says err "it needs an image2d that is w pixels wide"
'

# mismatches LAUNCH-ARGUMENTS MESSAGE
mismatches() {
    write_spec "scalar 'a', typed(array('x', 'w'), 'int'), output(array('y', 'w'))" \
        "local l = local_memory(array('l', 4)) return { $over_w, arguments = { $1 } }" "return a.x(x)"
    exits 1 hone verify k.lua
    says err "$2"
}

check "an argument that does not fit the kernel's signature is named" '
    echo "kernel void k(long n, float a, local float *l, global const float *x, global float *y)
        { y[get_global_id(0)] = x[get_global_id(0)]; }" >k.cl
    n="{ n = typed(s.w, \"ulong\") }"
    mismatches "\"w\", \"a\", l, \"x\", \"y\"" "argument 1 of the kernel k is \`long n\`, but the plan passes the int w"
    mismatches "$n, { a = 2 }, l, \"x\", \"y\"" "argument 2 of the kernel k is \`float a\`, but the plan passes an int"
    mismatches "$n, \"a\", \"x\", l, \"y\"" "is \`local float* l\`, but the plan passes the buffer x"
    mismatches "$n, \"a\", l, $n, \"y\"" "is \`float* x\`, but the plan passes the ulong n"
    mismatches "$n, \"a\", l, \"x\"" "argument 5 of the kernel k is \`float* y\`, but the plan passes nothing"
    mismatches "$n, \"a\", l, \"x\", \"y\"" "note: argument 4 of the kernel k is \`float* x\`, but the plan passes the buffer x"
'

check_thoroughly "so is a struct of another size than the one in the source, and an input that the kernel would write" '
    echo "typedef struct { float3 at; } P;
        kernel void k(P by, global const P *x, write_only image1d_t y) { write_imagef(y, 0, by.at.x + x->at.x); }" >k.cl
    refused() {
        write_spec "typed(scalar \"by\", $1), typed(array(\"x\", 1), $2), $3" "return { $over_w, arguments = { $4 } }" "return 9"
        sed -i "1i local P, Q = struct(\"P\", { { \"at\", \"float3\" } }), struct(\"P\", { { \"at\", \"float\", 3 } })" k.lua
        exits 1 hone verify k.lua -j1
        says err "$5"
    }
    y="image1d(\"y\", 1)" sizes="whose struct has 12 bytes in the spec and 16 in the source"
    refused Q P "output($y)" "\"by\", \"x\", \"y\"" "the scalar by, $sizes"
    refused P P "output($y)" "{ v = typed({ at = { s.w, 0, 0 } }, Q) }, \"x\", \"y\"" "the P v, $sizes"
    refused P Q "output($y)" "\"by\", \"x\", \"y\"" "note: argument 2 of the kernel k is \`P* x\`, but the plan passes the buffer x, $sizes"
    refused P P "$y, output(array(\"z\", 1))" "\"by\", \"x\", \"y\"" "passes the image1d y, which is no output"
'

check_thoroughly "structs are read and written by field, and passed by value; their padding is free, and their integers exact" '
    write_spec "typed(scalar \"by\", P), typed(array(\"x\", \"w\"), P), output(typed(array(\"y\", \"w\"), P))" \
        "return { $over_w, arguments = { \"by\", typed({ tag = s.h, at = { 0, 1 / s.w, 0 }, qs = 3 }, P), \"x\", \"y\" } }" \
        "local v = a.x(x) return { tag = v.tag + a.h, at = v.at * a.by.at.y + 1 / a.w, qs = { v.qs[1] >> 4, 3 } }"
    sed -i "1i local P = struct(\"P\", { { \"tag\", \"short\" }, { \"at\", \"float3\" }, { \"qs\", \"uchar\", 2 } })
        s/G = { 1 }/G = { 0, 1 }/" k.lua
    echo "typedef struct { short tag; float3 at; uchar qs[2]; } P;
        kernel void k(P by, P more, global const P *x, global P *y) {
            const int i = get_global_id(0);
            ((global short *)(y + i))[1] = G + 7;
            y[i].tag = x[i].tag + more.tag;
            y[i].at = x[i].at * by.at.y + more.at.y;
            y[i].qs[0] = x[i].qs[1] >> (4 + G * (i == 9) * 4);
            y[i].qs[1] = more.qs[1];
        }" >k.cl
    hone tune k.lua --strategy exhaustive -j1 >out 2>err
    says out "(1 ok, 1 wrong)"
    says err "wrong (y(9) is {tag = "
'

check "each output may have its own tolerance, and a file may expect infinities" '
    printf "\0\0\200\377\0\0\200\77" >y.bin # -INFINITY, 1
    echo "kernel void k(int w, global float *y, global int *at) { y[0] = G == 2 ? INFINITY : -INFINITY;
        y[1] = 1.001f; at[0] = 1000000 + (G == 3); }" >k.cl
    write_spec "\"w\", output(array(\"y\", 2)), output(typed(array(\"at\", 1), \"int\"))" "return { group = { 1 }, groups = { 1 } }" "" \
        "reference = { y = from_file \"y.bin\", at = function() return 1000000 end }, tolerance = { y = 0.01, at = 0 },"
    sed -i "s/G = { 1 }/G = { 1, 2, 3 }/" k.lua
    hone verify k.lua -j1
    test -z "${HONE_THOROUGH-}" || for case in "2:y(0) is inf where -inf" "3:at(0) is 1000001 where"; do
        exits 1 hone verify k.lua -j1 --set "G=${case%:*}"
        says err "${case#*:}"
    done
    printf "\0\0\200\177\0\0\200\77" >y.bin
    exits 1 hone verify k.lua -j1
    says err "at y(0) it gives -inf where inf is expected"
    sed -i "s/, at = 0//" k.lua
    exits 1 hone verify k.lua
    says err "a table of tolerances has a number, from 0, for each of y, at"
'

check_thoroughly "a slow reference checks what it has time for, up to the last element, and says so" '
    write_spec "output(array(\"y\", \"w\"))" "return { $over_w }" "for _ = 1, 3e5 do end return x == 19999 and 1 or 0"
    echo "kernel void k(global float *y) { y[get_global_id(0)] = 0; }" >k.cl
    exits 1 hone verify k.lua --size w=20000
    grep "^k.lua:6: this reference takes .* so it has checked [0-9]* of 20000" err
    says err "at y(19999) it gives 0 where 1 is expected"
'

check_thoroughly "a kernel of CLBlast is tuned as it is written, and exported as its database script expects" '
    printf "R\"(\nkernel void Xcopy(double arg_alpha, global double *y) { y[get_global_id(0)] = arg_alpha; }\n)\"\n" >k.cl
    write_spec "typed(scalar \"alpha\", \"double\"), output(typed(array(\"y\", \"w\"), \"double\"))" \
        "return { kernel = \"Xcopy\", $over_w }" "return a.alpha"
    sed "s/G = { 1 }/&, PRECISION = { 64 }/" k.lua >copy.lua
    hone tune copy.lua --evals 1 -j1
    hone export --format clblast -o c.json
    test "$(for key in kernel_family precision best_kernel arg_alpha results[0].kernel best_parameters; do
        json c.json "$key"
    done | xargs)" = "copy 64 Xcopy 2.00 Xcopy G=1 PRECISION=64"
'

check_thoroughly "that export names a GPU as CLBlast does" '
    write_spec "output(array(\"y\", \"w\"))" "return { $over_w }" "return 1"
    echo "kernel void k(global float *y) { y[get_global_id(0)] = 1; }" >k.cl
    for device in "Adreno 740" "RX 6800 XT" "Arc A770"; do pose "$device" hone tune k.lua --evals 1 -j1; done
    hone export --format clblast -o files/
    for file in files/*; do echo "$(json "$file" clblast_device_architecture)/$(json "$file" clblast_device_name)"; done >names
    grep -qx "OpenCL C .*/QUALCOMM Adreno(TM)" names
    says names "gfx1030/AMD Radeon RX 6800 XT"
    grep -qx "/Intel(R) Arc(TM) A770 Graphics" names
'

check_thoroughly "an image filter is tuned, and a sampler that reads other pixels at the edge is found out" '
    write_blur
    hone tune k.lua --evals 1 -j1 >out
    says out winner
    sed -i "s/clamp_to_edge/clamp/" k.lua
    exits 1 hone verify k.lua
    says err "disagrees with this reference: at to(0, "
'

check_thoroughly "a launch passes values of any type, and a kernel is launched twice on different buffers" '
    write_spec "array(\"x\", \"w\"), output(array(\"y\", \"w\"))" "
        local t = scratch(array(\"t\", s.w))
        local function step(from, to, half)
          return { $over_w, arguments = { from, to, { half = half }, typed(1 / sqrt(s.w), \"float\"),
            typed({ s.h, -3 }, \"short2\"), typed(200, \"uchar\"), typed({ 0.25, s.h / 4, 2 }, \"float3\") } }
        end
        return { step(\"x\", t, 0.5), step(t, \"y\", typed(3, \"float\")) }" \
        "return a.x(x) + 3.5 + 2 * (1 / math.sqrt(a.w) + a.h * -3 + 200 + 0.25 * a.h / 4 + 2)"
    echo "kernel void k(global const float *x, global float *y, float h, float r, short2 s, uchar c, float3 v)
        { y[get_global_id(0)] = x[get_global_id(0)] + h + r + s.x * s.y + c + v.x * v.y + v.z; }" >k.cl
    hone verify k.lua
    exits 1 hone verify k.lua --size h=40000,w=2
    says err "to fit its type, short2"
'

check "passes double a stride and swap buffers, however many they are" '
    write_spec "array(\"x\", \"w\"), output(array(\"y\", \"w\"))" "
        return passes(ceil_log(s.w), s.x, s.y, function(round, from, to)
          return { $over_w, arguments = { from, to, { stride = 1 << round } } }
        end)" "local sum = 0 for i = 0, x do sum = sum + a.x(i) end return sum" "terms = function(s) return s.w end"
    echo "kernel void k(global const float *x, global float *y, int stride)
        { int i = get_global_id(0); y[i] = x[i] + (i >= stride ? x[i - stride] : 0); }" >k.cl
    for w in 17 ${HONE_THOROUGH:+3 64}; do hone verify k.lua --size w=$w; done
    sed -i "s/ceil_log(s.w)/ceil_log(s.w) - 1/" k.lua
    exits 1 hone verify k.lua
    says err disagrees
'

check_thoroughly "a plan fills a scratch image, and reads a scratch buffer as an image" '
    write_spec "matrix(\"A\", \"w\", \"h\"), typed(image1d_buffer(\"b\", 1), \"float4\"), output(typed(image3d(\"out\", \"w\", \"h\", 2), \"float4\"))" "
        local flat, plane = scratch(matrix(\"flat\", s.w, s.h)), scratch(typed(image2d(\"plane\", s.w, s.h), \"float4\"))
        local grid = { group = { 1, 1 }, groups = { s.w, s.h } }
        return { merge(grid, { kernel = \"fill\", arguments = { \"A\", flat, plane } }),
                 merge(grid, { arguments = { flat:as_image(), plane:read_only(), \"b\", \"out\" } }) }" \
        "return { a.A(x, y) + z, 2 * a.A(x, y) + a.b(0).z, 0, 0 }" "elements = function(s) return s.w * s.h end"
    cat >k.cl <<\END
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
kernel void fill(global const float *A, int offset, int lda, global float *flat, int zero, int ld, write_only image2d_t plane)
{
    const int x = get_global_id(0), y = get_global_id(1);
    flat[x + y * ld] = A[offset + x + y * lda];
    write_imagef(plane, (int2)(x, y), 2 * A[offset + x + y * lda]);
}
kernel void k(read_only image1d_buffer_t flat, int zero, int ld, read_only image2d_t plane, read_only image1d_buffer_t b,
              write_only image3d_t out)
{
    const int x = get_global_id(0), y = get_global_id(1), at = x + y * ld;
    const float4 four = read_imagef(flat, at / 4);
    const float own = at % 4 == 0 ? four.x : at % 4 == 1 ? four.y : at % 4 == 2 ? four.z : four.w;
    for (int z = 0; z < 2; z++)
        write_imagef(out, (int4)(x, y, z, 0), (float4)(own + z, read_imagef(plane, (int2)(x, y)).w + read_imagef(b, 0).z, 0, 0));
}
END
    hone tune k.lua --evals 1 -j1 >out
    says out winner
'

finish
