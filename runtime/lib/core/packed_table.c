#include "core/packed_table.h"
#include "device/tier.h"

#include <stdlib.h>

/* Many rows share a text, which is unpacked once. */
struct layout {
    const hone_text_pool *pool;
    size_t *ends; /* by text: the place after its NULL among the unpacked lines, or 0 if it is not needed */
    size_t size;
};

static size_t count_lines(const hone_text_pool *pool, uint32_t text)
{
    size_t count = 0;
    for (uint32_t slice = pool->texts[text]; slice < pool->texts[text + 1]; slice++)
        count += pool->slices[slice] % HONE_SLICE_UNIT;
    return count;
}

static void reserve_text(struct layout *layout, uint32_t text)
{
    if (layout->ends[text] == 0)
        layout->ends[text] = layout->size += count_lines(layout->pool, text) + 1;
}

static const char *line_at(const hone_text_pool *pool, uint32_t place)
{
    return pool->lines[pool->sequence ? pool->sequence[place] : pool->wide_sequence[place]];
}

/* `lines` starts as all NULL. */
static hone_text unpack_text(const struct layout *layout, uint32_t text, const char **lines)
{
    const hone_text_pool *pool = layout->pool;
    const char **first = lines + layout->ends[text] - 1 - count_lines(pool, text), **line = first;
    if (*first)
        return first;
    for (uint32_t slice = pool->texts[text]; slice < pool->texts[text + 1]; slice++)
        for (uint32_t i = 0; i < pool->slices[slice] % HONE_SLICE_UNIT; i++)
            *line++ = line_at(pool, pool->slices[slice] / HONE_SLICE_UNIT + i);
    return first;
}

static bool concerns(const hone_text_pool *pool, const hone_packed_row *row, const struct hone_device *device)
{
    return hone_tier_of(&pool->devices[row->device], device) != HONE_NO_TIER;
}

static hone_row unpack_row(const struct layout *layout, const hone_packed_row *row, const char **lines)
{
    const hone_text_pool *pool = layout->pool;
    return (hone_row){.role = row->role,
                      .device = pool->devices[row->device],
                      .modes = pool->lines[row->modes],
                      .sizes = pool->lines[row->sizes],
                      .parameters = pool->lines[row->parameters],
                      .note = pool->lines[row->note],
                      .plan = unpack_text(layout, row->plan, lines),
                      .source = unpack_text(layout, row->source, lines)};
}

static bool unpack_rows(const hone_packed_table *packed, const struct hone_device *device,
                        struct layout *layout, struct hone_unpacked *unpacked)
{
    const hone_packed_row *end = packed->rows + packed->row_count;
    size_t count = 0;
    reserve_text(layout, packed->interface_text);
    for (const hone_packed_row *row = packed->rows; row < end; row++) {
        if (concerns(packed->pool, row, device)) {
            reserve_text(layout, row->plan);
            reserve_text(layout, row->source);
            if (row->cost)
                reserve_text(layout, row->cost - 1);
            count++;
        }
    }
    unpacked->table.rows = unpacked->rows = calloc(count + 1, sizeof *unpacked->rows);
    unpacked->lines = calloc(layout->size + 1, sizeof *unpacked->lines);
    unpacked->costs = calloc(count + 1, sizeof *unpacked->costs);
    if (!unpacked->rows || !unpacked->costs || !unpacked->lines)
        return false;
    unpacked->table.interface_text = unpack_text(layout, packed->interface_text, unpacked->lines);
    for (const hone_packed_row *row = packed->rows; row < end; row++) {
        if (!concerns(packed->pool, row, device))
            continue;
        if (row->cost)
            unpacked->costs[unpacked->table.row_count] =
                (struct hone_row_cost){unpack_text(layout, row->cost - 1, unpacked->lines), row->scale};
        unpacked->rows[unpacked->table.row_count++] = unpack_row(layout, row, unpacked->lines);
    }
    return true;
}

/* A callee that the library lacks is left out, and is missed only if a plan calls it. */
static bool find_callees(const hone_packed_table *packed, struct hone_unpacked *unpacked)
{
    const hone_table **found = calloc(packed->callee_count + 1, sizeof(const hone_table *));
    unpacked->table.callees = unpacked->callees = found;
    for (size_t i = 0; found && i < packed->callee_count; i++) {
        const hone_callee *callee = &packed->callees[i];
        *found = callee->find ? callee->find(callee->precision) : callee->table;
        found += *found != NULL;
    }
    return found;
}

bool hone_unpack_table(const hone_packed_table *packed, const struct hone_device *device,
                       struct hone_unpacked *unpacked)
{
    struct layout layout = {packed->pool, calloc(packed->pool->text_count, sizeof *layout.ends), 0};
    *unpacked = (struct hone_unpacked){.table = packed->table};
    unpacked->table.format = HONE_TABLE_FORMAT;
    bool done =
        layout.ends && unpack_rows(packed, device, &layout, unpacked) && find_callees(packed, unpacked);
    free(layout.ends);
    return done;
}

void hone_release_unpacked(struct hone_unpacked *unpacked)
{
    free(unpacked->rows);
    free(unpacked->costs);
    free(unpacked->lines);
    free(unpacked->callees);
}
