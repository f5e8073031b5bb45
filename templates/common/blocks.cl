@ -- The functions that read and decode the block format `BLOCK`, in the address space `space`.
@ local in_local = space == "local"
@ include "common/inline.cl"
typedef ${space} const uchar *block_t;

// A block may start at any byte.
INLINE uint byte_at(block_t block, const uint at) { return block[at]; }
@ if in_local then
INLINE uint short_at(block_t block, const uint at) { return block[at] | block[at + 1] << 8; }

// Words come from the aligned ones around them, of which there must be one after the last.
@   for _, W in ipairs { 1, 4, 8 } do
@     local suffix, words = W == 1 and "" or W, {}
@     for w = 1, W do words[w] = ("(uint)(upsample(p[%d], p[%d]) >> shift)"):format(w, w - 1) end
INLINE uint${suffix} word${suffix}_at(block_t block, const uint at)
{
    const uint skew = (uint)(size_t)(block + at) % 4, shift = 8 * skew;
    local const uint *p = (local const uint *)(block + at - skew);
    return (uint${suffix})(${table.concat(words, ",\n    ")});
}
@   end
@ else
@   for _, each in ipairs { { "short", "ushort" }, { "word", "uint" }, { "word4", "uint4" }, { "word8", "uint8" } } do
@     local name, type = table.unpack(each)
typedef struct __attribute__((packed)) { ${type} value; } loose_${name};
INLINE ${type} ${name}_at(block_t block, const uint at) { return ((global const loose_${name} *)(block + at))->value; }
@   end
@ end

@ include "common/block-decoders.cl"
