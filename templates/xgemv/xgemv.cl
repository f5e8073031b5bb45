// y = alpha * op(A) * x + beta * y, where y has `length` elements and each sums `depth` terms.
// Work-group (i, j) takes block i of y and slice j of the terms.
@ include("stream/runs.cl", { conjugating = trans == "C" or trans == "R" })

enum { WGS = ${WGS}, WPT = ${WPT} };

typedef struct { long first, end; } range;

// This work-group's terms. Slices start at multiples of `step`.
static inline range my_slice(const long depth, const long step)
{
    const long size = divide_up(depth, get_num_groups(1) * step) * step, first = get_group_id(1) * size;
    return (range){first, min(depth, first + size)};
}

static inline void update(global output_t *y, const number sum, const scalar_t alpha, const scalar_t beta)
{
    const number product = mul(from_scalar(alpha), sum);
    store(is_zero(from_scalar(beta)) ? product : mul_add(from_scalar(beta), load_output(y), product), y);
}

static inline number sum_of(const local number *values, const int step, const int count)
{
    number total = values[0];
    for (int i = 1; i < count; i++)
        total = add(total, values[i * step]);
    return total;
}

// Shortens lists of `count` numbers, `step` apart, and gives their new length. The work-item has the numbers at `index`
// in as many as `lists`, which lie `apart`. On a GPU, one work-item would take as long over a list as a short product takes.
static inline int add_in_pairs(local number *own, const int index, int count, const int step, const int lists,
                               const int apart)
{
@ if FORM == "gpu" then
    for (; count > 4; count = (count + 1) / 2) {
        if (index < count / 2)
            for (int list = 0; list < lists; list++)
                own[list * apart] = add(own[list * apart], own[list * apart + (count + 1) / 2 * step]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
@ end
    return count;
}

// Hands over the work-group's sum for element i of y.
#define DELIVER(i, sum) \
    (get_num_groups(1) == 1 ? update(y + y_offset + (i) * incy, sum, alpha, beta) \
                            : store_global(sum, partial + get_group_id(1) * length + (i)))

@ if trans == "T" or trans == "C" then
@   include("xgemv/dots.cl")
@ elseif FORM == "cpu" then
@   include("xgemv/columns.cl")
@ else
@   include("xgemv/rows.cl")
@ end

// Adds up the slices. The lanes of a team lie along y.
${kernel "xgemv_epilogue"}
{
    local number sums[WGS];
    const int item = get_local_id(0), team = item / (int)lanes, teams = WGS / (int)lanes;
    const long i = get_group_id(0) * lanes + item % (int)lanes;
@ if launches "xgemv_batched" then
    y += get_group_id(2) * y_stride;
    partial += get_group_id(2) * slices * length;
@ end
    number total = zero();
    if (i < length && team < teams)
        for (long slice = team; slice < slices; slice += teams)
            total = add(total, partial[slice * length + i]);
    sums[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < length && team == 0)
        update(y + y_offset + i * incy, sum_of(sums + item, lanes, teams), alpha, beta);
}
