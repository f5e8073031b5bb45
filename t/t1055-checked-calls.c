/* HONE_CHECK=1: a new variant is compared with the fallback on the program's data, and overlaps are refused.
 */
#include "harness.h"
#include "twice.h"

#include <hone.h>

enum { N = 4096 };

static struct fixture fixture;
static float numbers[N];

static cl_mem open_with_numbers(void)
{
    setenv("HONE_CHECK", "1", 1);
    fixture = open_fixture(NULL, UNCACHED);
    return new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers);
}

static float element(cl_mem buffer, size_t index)
{
    float value;
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value,
                                  0, NULL, NULL));
    return value;
}

/* The table of fixtures/twice.lua, with one of its candidates as the only row. */
static const hone_table *table_with(const char *parameters)
{
    static hone_row rows[2];
    static hone_table table;
    table = *unpacked(tuned_twice_table("single"));
    for (const hone_row *row = table.rows; row < table.rows + table.row_count; row++)
        if (row->role == HONE_FALLBACK || strcmp(row->parameters, parameters) == 0)
            rows[row->role == HONE_FALLBACK] = *row;
    rows[0].role = HONE_ROW;
    table.rows = rows;
    table.row_count = COUNT(rows);
    return &table;
}

static hone_status twice(const hone_table *table, cl_mem x, int64_t x_offset, int64_t incx, cl_mem y)
{
    const hone_value arguments[] = {{100, NULL}, {0, x},    {x_offset, NULL}, {incx, NULL},
                                    {0, y},      {0, NULL}, {1, NULL}};
    return hone_call(fixture.handle, table, "twice", arguments, fixture.queue, 0, NULL, NULL);
}

static void wrong_on_own_data(void)
{
    numbers[3 + 2 * 9] = 5e6F;
    cl_mem x = open_with_numbers(), y = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers);
    const hone_table *table = table_with("WAY=narrow_only");
    for (int call = 0; call < 2; call++)
        EXPECT_ERROR(fixture.handle, twice(table, x, 3, -2, y), HONE_WRONG_RESULT, "",
                     "WAY=narrow_only fails HONE_CHECK against the fallback: y(90) is 0 where 10000000 is");
    EXPECT(element(y, 3 + 2 * 9) == 5e6F);
    EXPECT_OK(fixture.handle, twice(table, x, 4, 2, y));
    EXPECT(element(y, 3 + 2 * 9) == 0);
    close_fixture(&fixture);
}

static void overlaps(void)
{
    cl_mem x = open_with_numbers();
    const cl_buffer_region region = {1024 * sizeof(float), 1024 * sizeof(float)};
    cl_mem part = clCreateSubBuffer(x, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    const hone_table *table = table_with("WAY=quick");
    EXPECT_ERROR(fixture.handle, twice(table, x, 99, -1, x), HONE_INVALID_ARGUMENT, "y", "overlaps x");
    EXPECT_ERROR(fixture.handle, twice(table, x, 1024 - 99, 1, part), HONE_INVALID_ARGUMENT, "y",
                 "overlaps x");
    EXPECT_OK(fixture.handle, twice(table, x, 1024 - 100, 1, part));
    EXPECT_OK(fixture.handle, twice(table, x, 100, -1, x));
    close_fixture(&fixture);
}

/* The terms of this dot product cancel, so its result is all rounding error. The vectors interleave with it.
 */
static void cancellation(void)
{
    uint64_t seed = 1;
    for (int i = 0; i < N / 2; i += 4) {
        numbers[i] = numbers[N - 4 - i] = (float)draw(&seed, 1, 1 << 24) / 3;
        numbers[i + 1] = (float)draw(&seed, 1, 1 << 24) / 7;
        numbers[N - 3 - i] = -numbers[i + 1];
    }
    cl_mem x = open_with_numbers();
    EXPECT_OK(fixture.handle,
              hone_sdot(fixture.handle, N / 4, x, 6, x, 0, 4, x, 1, 4, fixture.queue, 0, NULL, NULL));
    close_fixture(&fixture);
}

static hone_status add_batches(cl_mem x, const size_t x_offsets[3], const size_t y_offsets[3])
{
    static const float alphas[] = {1, 1, 1};
    return hone_saxpy_batched(fixture.handle, 100, alphas, x, x_offsets, 1, x, y_offsets, 1, 3, fixture.queue,
                              0, NULL, NULL);
}

static void tables_of_offsets(void)
{
    for (int i = 0; i < N; i++)
        numbers[i] = (float)i;
    cl_mem x = open_with_numbers();
    const size_t from[] = {2000, 101, 3000};
    EXPECT_ERROR(fixture.handle, add_batches(x, from, (const size_t[]){3900, 3099, 0}), HONE_INVALID_ARGUMENT,
                 "y", "overlaps x");
    EXPECT_OK(fixture.handle, add_batches(x, from, (const size_t[]){2100, N - 100, 1}));
    EXPECT(element(x, N - 1) == N - 1 + 200 && element(x, 1) == 3001);
    close_fixture(&fixture);
}

int main(void)
{
    check("a variant that is wrong on the program's data is reported, and writes nothing", wrong_on_own_data);
    check("an output that overlaps an input is refused, through a sub-buffer too", overlaps);
    check_thoroughly("a right variant passes where its sum cancels and its arguments interleave",
                     cancellation);
    check_thoroughly("batches that a table of offsets places are checked where they lie", tables_of_offsets);
    return finish();
}
