@ -- What the GPU forms share: the numbering of tiles, and the kernels that kernels/xgemm/tiles.lua may add to a plan.
@ -- It takes `W`, as output.cl does.
@ include "common/inline.cl"
#define UNROLLED _Pragma("unroll")

enum { MWG = ${MWG}, NWG = ${NWG} }; // a work-group's tile of C

@ include("xgemm/output.cl", { W = W })
@ if launches "xgemm_read_a" or launches "xgemm_read_b" then include "xgemm/input.cl" end

INLINE int clip(const long extent, const int most) { return (int)min(extent, (long)most); }

INLINE bool is_aligned(global const void *start, const long ld_bytes, const int bytes)
{
    return (((size_t)start | ld_bytes) & (bytes - 1)) == 0;
}

// Where an operand holds a term of one row of op(A), or of one column of op(B). That row or column is the outer
// index. An operand is k-major if the terms of one outer index are adjacent in memory.
INLINE long operand_index(const bool k_major, const long outer, const long term, const long ld)
{
    return k_major ? outer * ld + term : term * ld + outer;
}

// A tile's first row and column. Tiles are numbered along bands of 8, so that those in flight share cached operands.
INLINE long2 tile_corner(const uint tile, const long m, const long n)
{
    const uint down = (m + (MWG - 1)) / MWG, across = (n + (NWG - 1)) / NWG;
    const uint band = tile / across / 8 * 8, height = min(down - band, 8u), place = tile - band * across;
    return (long2)((long)(band + place % height) * MWG, (long)(place / height) * NWG);
}

INLINE bool is_skipped(const extra_arguments *extra, const long2 corner, const long m, const long n)
{
    return kept_corners(extra, corner.s0, corner.s1, clip(m - corner.s0, MWG), clip(n - corner.s1, NWG)) == 0;
}
@ if launches "xgemm_align" then
@   local RUN = 16 // precision.input.bytes
@   local bits = ({ [16] = "uchar", [8] = "ushort", [4] = "uint", [2] = "ulong" })[RUN]

// Copies a matrix to where its columns are aligned, in runs of 16 bytes. Zeros fill up each column's last run.
${kernel "xgemm_align"}
{
    enum { RUN = ${RUN} };
    const long runs = (rows + (RUN - 1)) / RUN;
    const long column = get_global_id(0) / runs, row = (get_global_id(0) - column * runs) * RUN;
    if (column >= columns)
        return;
    from += from_offset + get_group_id(1) * from_stride + column * from_ld + row;
    ${bits} run[RUN];
    UNROLLED for (int i = 0; i < RUN; i++)
        run[i] = row + i < rows ? ((global const ${bits} *)from)[i] : 0;
    to += to_offset + get_group_id(1) * to_stride + column * to_ld + row;
    *(global ${bits}${RUN} *)to = vload${RUN}(0, run);
}
@ end
@ if launches "xgemm_reduce" then include "xgemm/reduce.cl" end
