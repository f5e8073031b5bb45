/* Each version of what the library reads: generated tables, a bundle and cached programs. The fixtures must
 * never change. A change that breaks a case here needs a new version of that format. */
#include "spy.h"

#include "fixtures/version-1/tables.inc"
#include "fixtures/version-2/tables.inc"

static const struct null_device PINNED = {"Pinned", "Acme", CL_DEVICE_TYPE_GPU, 0};

static void copy_to_home(const char *folder)
{
    EXPECT(setenv("folder", folder, 1) == 0);
    EXPECT(system("mkdir -p \"$HONE_HOME/$folder\" && "
                  "cp \"$top_srcdir\"/t/fixtures/version-1/$folder/* \"$HONE_HOME/$folder\"") == 0);
}

static void tables(void)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    float x[] = {1, 2, 3}, y[] = {100, 0, 200, 0, 300};
    cl_mem x_buffer = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof x, x);
    cl_mem y_buffer = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof y, y);
    EXPECT_OK(fixture.handle,
              old_schain(fixture.handle, 3, 3, x_buffer, 0, 1, y_buffer, 0, 2, fixture.queue, 0, NULL, NULL));
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, y_buffer, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL));
    /* Three rounds turn x back to front, and each element into 8 x + 18. */
    EXPECT(y[0] == 142 && y[1] == 0 && y[2] == 234 && y[3] == 0 && y[4] == 326);
    clReleaseMemObject(x_buffer);
    clReleaseMemObject(y_buffer);
    close_fixture(&fixture);
}

static void packed_tables(void)
{
    struct fixture fixture = open_fixture(NULL, UNCACHED);
    float x = 21, y = 0;
    cl_mem x_buffer = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof x, &x);
    cl_mem y_buffer = new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, sizeof y, &y);
    EXPECT_OK(fixture.handle,
              packed_stwice(fixture.handle, 1, x_buffer, 0, 1, y_buffer, 0, 1, fixture.queue, 0, NULL, NULL));
    EXPECT_CL(clEnqueueReadBuffer(fixture.queue, y_buffer, CL_TRUE, 0, sizeof y, &y, 0, NULL, NULL));
    EXPECT(y == 42);
    clReleaseMemObject(x_buffer);
    clReleaseMemObject(y_buffer);
    close_fixture(&fixture);
}

static int chosen_group_size(void)
{
    old_chain_choice choice;
    struct fixture fixture = open_spy(&PINNED, UNCACHED);
    EXPECT_OK(fixture.handle, old_schain_choose(fixture.handle, 64, 3, &choice));
    close_spy(&fixture);
    return choice.parameters.WGS;
}

static void bundle(void)
{
    EXPECT(chosen_group_size() == 8);
    copy_to_home("bundles");
    EXPECT(chosen_group_size() == 16);
}

static void cached_programs(void)
{
    copy_to_home("cache");
    struct fixture fixture = open_spy(&PINNED, NULL);
    EXPECT_OK(fixture.handle, hone_prepare(fixture.handle, old_chain_table("single"), ""));
    EXPECT(spy.loaded == 2 && spy.compiled == 0);
    close_spy(&fixture);
}

int main(void)
{
    const char *here = getenv("PWD");
    EXPECT(setenv("top_srcdir", here ? here : ".", 0) == 0);
    check("tables of version 1 compile, and compute what they did", tables);
    check("so do tables of version 2", packed_tables);
    check("a bundle of version 1 gives its row", bundle);
    check("programs cached in version 1 are not compiled again", cached_programs);
    return finish();
}
