#!/bin/sh
# Kernels whose arguments are more than buffers and sizes: images, samplers and values of any type; and their loops.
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
    refuses "\"w\"" "{ v = typed(s.w, \"int2\") }" "k.lua:5: a int2 needs a list"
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

needs device

check "an image filter is tuned, and a sampler that reads other pixels at the edge is found out" '
    write_blur
    hone tune k.lua --evals 1 -j1 >out
    says out winner
    sed -i "s/clamp_to_edge/clamp/" k.lua
    exits 1 hone verify k.lua
    says err "disagrees with this reference: at to(0, "
'

check "a launch passes values of any type, and a kernel is launched twice on different buffers" '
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
    for w in 3 17 64; do hone verify k.lua --size w=$w; done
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
