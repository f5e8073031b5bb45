@ -- The functions that decode the block format `BLOCK`. They read a `block_t` with `byte_at`, `short_at`, `word_at`,
@ -- `word4_at` and `word8_at`, which must come first.
@ -- An element is its group's scale times the level of its code, less its group's offset. Elements go in runs of 32,
@ -- whose codes are the bytes of a uint8. With `BLOCK.permutes`, they may use an instruction that only NVIDIA has.
@ local function body(text, W)
@   local lines = {}
@   for _, field in ipairs(BLOCK.fields) do
@     local name, word, declaration = field.name, field.word, "const int %s = %s;"
@     local value = field.offset
@     if word.kind == "float" then
@       local raw = ("(%s%s)(%s_at(block, %d))"):format(word.widen and word.opencl or "uint", W,
@         ({ "byte", "short", [4] = "word" })[word.bytes], field.offset)
@       declaration = (word.widen and ("const %s%s %s_bits = %s;\n"):format(word.opencl, W, name, raw) or "")
@         .. "const float" .. W .. " %s = %s;"
@       value = word.widen and word.widen(name .. "_bits", W) or ("as_float%s(%s)"):format(W, raw)
@     end
@     lines[#lines + 1] = text:find("%f[%w_]" .. name .. "%f[^%w_]") and declaration:format(name, value) or nil
@   end
@   lines[#lines + 1] = text:gsub("%${W}", W)
@   return table.concat(lines, "\n")
@ end
enum { BLOCK_ELEMENTS = ${BLOCK.elements}, BLOCK_BYTES = ${BLOCK.bytes}, GROUP_ELEMENTS = ${BLOCK.group} };

INLINE uint8 byte8_at(block_t block, const uint8 at)
{
    return convert_uint8((uchar8)(block[at.s0], block[at.s1], block[at.s2], block[at.s3], block[at.s4], block[at.s5],
                                  block[at.s6], block[at.s7]));
}

// The low halves of 16 bytes, and then their high halves.
static inline uint8 nibbles(const uint4 x) { return (uint8)(x, x) >> (uint8)((uint4)(0), (uint4)(4)) & 0x0f0f0f0fu; }

@ local READERS = { "byte", "byte8", "word", "word4", "word8" }
@ for _, name in ipairs(READERS) do
#define ${name}(at) ${name}_at(block, at)
@ end

// The codes of the run that starts at element i.
INLINE uint8 codes_of(block_t block, const uint i)
{
    ${body(BLOCK.codes, "")}
}
@ for _, W in ipairs { "", "8" } do
@   for _, name in ipairs { "scale", "offset" } do

INLINE float${W} ${name}_of${W}(block_t block, const uint${W} g)
{
    ${body(BLOCK[name] or "return 0;", W)}
}
@   end
@ end
@ for _, name in ipairs(READERS) do
#undef ${name}
@ end

// The levels of byte j of each word, which are elements j, 4 + j and so on of the run.
static inline float8 levels_of(const uint8 codes, const int j)
{
@ if BLOCK.level then
    const uint8 code = codes >> 8 * j & 0xffu;
    ${BLOCK.level}
@ elseif BLOCK.permutes then
    // As a byte of the fraction of a float, in one instruction of NVIDIA's.
    uint words[8];
    vstore8(codes, 0, words);
    #pragma unroll
    for (int i = 0; i < 8; i++)
        __asm__("prmt.b32 %0, 0x4b000000, %0, %1;" : "+r"(words[i]) : "r"(0x3004 + j));
    return as_float8(vload8(0, words)) - (0x1p23f + ${BLOCK.zero});
@ else
    // A code is put into the fraction of a float, where its place is worth 1. GPUs convert integers more slowly.
    const float whole = j % 2 ? 0x1p15f : 0x1p23f;
    return as_float8((codes >> j / 2 * 16 & 0xffu << j % 2 * 8) | as_uint(whole)) - (whole + ${BLOCK.zero});
@ end
}

// Decodes the run that starts at element i of a block.
INLINE void decode_run(block_t block, const uint i, float8 elements[4])
{
    const uint8 codes = codes_of(block, i);
    const float8 a = levels_of(codes, 0), b = levels_of(codes, 1), c = levels_of(codes, 2), d = levels_of(codes, 3);
@ for part = 0, 3 do
@   local pair = ("a.s@, b.s@, c.s@, d.s@"):gsub("@", 2 * part) .. (", a.s@, b.s@, c.s@, d.s@"):gsub("@", 2 * part + 1)
@   local g = ("(i + %d) / GROUP_ELEMENTS"):format(8 * part // BLOCK.group * BLOCK.group)
    elements[${part}] = (float8)(${pair})
        * scale_of(block, ${g})${BLOCK.offset and (" - offset_of(block, %s)"):format(g) or ""};
@ end
}
