@ -- Which tiles a work-group takes, and which of their terms.
// What a work-group has to do. Work-group (i, j) takes the i-th slice of k, in tile j and in those that follow it at
// the distance of the grid's height.
typedef struct {
    uint m, n, tiles;
    int first_step, steps;
    uint mbarriers; // their address
    local uchar *stages;
    local int3 *list; // of its first tiles
    global uchar *maps;
    global uint *counters;
} work;

INLINE uint slices(void) { return ${SPLITK > 0 and "get_num_groups(0)" or 1}; }
INLINE uint groups(void) { return slices() * (uint)get_num_groups(1); }
INLINE uint start_of_slice(const uint slice, const uint k) { return (k + (KWG - 1)) / KWG * slice / slices(); }

// A tile's first row and column, and its matrix. Neighbouring compute units load what they have in common from the
// cache only once, so tiles go down a few abreast. They do so in bands, which keep those in flight close together.
INLINE int3 locate(const work *w, const uint tile)
{
    enum { BAND = 2048 / MWG, ABREAST = NWG > MWG ? 2 : 4 };
    const uint down = (w->m + (MWG - 1)) / MWG, across = (w->n + (NWG - 1)) / NWG;
    const uint matrix = tile < down * across ? 0 : tile / (down * across), in_matrix = tile - matrix * (down * across);
    const uint top = in_matrix / across / BAND * BAND, height = min(down - top, (uint)BAND);
    const uint in_band = in_matrix - top * across, left = in_band / (height * ABREAST) * ABREAST;
    const uint width = min(across - left, (uint)ABREAST), rest = in_band - left * height;
    return convert_int3((uint3)((top + rest / width) * MWG, (left + rest % width) * NWG, matrix));
}

// Those divisions take as long as a thin tile's products. So the first tiles are located at the start, all at once.
enum { LISTED = 64 };

INLINE uint index_of(const uint count) { return (uint)get_group_id(1) + count * (uint)get_num_groups(1); }

INLINE void list_tiles(const work *w)
{
    #pragma unroll 1
    for (uint first = 0; first < LISTED && index_of(first) < w->tiles; first += 32)
        w->list[first + lane_index()] = locate(w, index_of(first + lane_index()));
}

// The tile that comes after so many others.
INLINE int3 tile_after(const work *w, const uint count)
{
    const int3 tile = count < LISTED ? w->list[count] : locate(w, index_of(count));
    return (int3)(uniform(tile.x), uniform(tile.y), uniform(tile.z));
}

#define FOR_TILES(count, w) for (uint count = 0; index_of(count) < (w)->tiles; count++)
