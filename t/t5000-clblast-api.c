/* What libhone-clblast does around a call, on the null driver. t5010 compares its results with CLBlast's. */
#include "spy.h"

#include "clblast/clblast_c.h"
#include "runtime/compat/api/clblast_half.h"

#include <CL/cl_icd.h>
#include <math.h>

static struct fixture fixture;

static CLBlastStatusCode multiply(CLBlastLayout layout, size_t side, size_t ld)
{
    cl_mem any = (cl_mem)fixture.context;
    return CLBlastSgemm(layout, CLBlastTransposeNo, CLBlastTransposeYes, side, side, side, 1, any, 0, ld, any,
                        0, ld, 0, any, 0, ld, &fixture.queue, NULL);
}

static void keeps_programs_until_cleared(void)
{
    fixture = open_spy(&SOME_GPU, NULL);
    EXPECT(multiply(CLBlastLayoutColMajor, 64, 64) == CLBlastSuccess);
    EXPECT(multiply(CLBlastLayoutColMajor, 64, 64) == CLBlastSuccess);
    EXPECT(spy.compiled == 1 && spy.loaded == 0 && spy.launches >= 2 && spy.alive > 0);
    EXPECT(CLBlastClearCache() == CLBlastSuccess);
    EXPECT(spy.alive == 0);
    EXPECT(multiply(CLBlastLayoutColMajor, 64, 64) == CLBlastSuccess);
    EXPECT(spy.compiled == 1 && spy.loaded == 1);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data,
                                 cl_int *status)
{
    (void)properties, (void)count, (void)notify, (void)data;
    *status = CL_SUCCESS;
    return (cl_context)devices[0];
}

static void fills_the_cache(void)
{
    spy.extensions = "";
    fixture = open_spy(&SOME_GPU, NULL);
    (*(cl_icd_dispatch **)fixture.device)->clCreateContext = create_context;
    EXPECT(CLBlastFillCache(NULL) == CL_INVALID_DEVICE);
    EXPECT(CLBlastFillCache(fixture.device) == CLBlastSuccess);
    EXPECT(spy.compiled > 0 && spy.launches == 0 && spy.alive == 0);
    spy.compiled = 0;
    EXPECT(multiply(CLBlastLayoutRowMajor, 1024, 1024) == CLBlastSuccess);
    EXPECT(spy.compiled == 0 && spy.launches > 0);
}

static void refuses(void)
{
    spy.extensions = "";
    fixture = open_spy(&SOME_GPU, NULL);
    cl_mem any = (cl_mem)fixture.context;
    EXPECT(CLBlastDaxpy(0, 1, any, 0, 1, any, 0, 1, &fixture.queue, NULL) == CLBlastNoDoublePrecision);
    EXPECT(CLBlastSaxpy(1, 1, any, 0, 1, any, 0, 1, NULL, NULL) == CLBlastInvalidCommandQueue);
    EXPECT(CLBlastSaxpy(2, 1, any, 0, (size_t)-1, any, 0, 1, &fixture.queue, NULL) ==
           CLBlastInsufficientMemoryX);
    EXPECT(CLBlastSaxpy(1, 1, any, 0, 1, any, (size_t)-1, 1, &fixture.queue, NULL) ==
           CLBlastInsufficientMemoryY);
    EXPECT(multiply(CLBlastLayoutColMajor, 3, SIZE_MAX / 2 + 1) == CLBlastInsufficientMemoryA);
    EXPECT(multiply((CLBlastLayout)100, 8, 8) == CLBlastInvalidValue);
    EXPECT(spy.launches == 0);
}

static void needs_no_temp_buffer(void)
{
    const CLBlastLayout layout = CLBlastLayoutColMajor;
    const CLBlastTranspose no = CLBlastTransposeNo;
    fixture = open_spy(&SOME_GPU, NULL);
    cl_mem any = (cl_mem)fixture.context;
    size_t bytes = 1, n = 2048;
    EXPECT(CLBlastSGemmTempBufferSize(layout, no, no, n, n, n, 0, n, 0, n, 0, n, NULL, &bytes) ==
           CLBlastInvalidCommandQueue);
    EXPECT(CLBlastSGemmTempBufferSize(layout, no, no, n, n, n, 0, n, 0, n, 0, n, &fixture.queue, &bytes) ==
           CLBlastSuccess);
    EXPECT(bytes == 0 && spy.launches == 0);
    EXPECT(CLBlastSgemmWithTempBuffer(layout, no, no, n, n, n, 1, any, 0, n, any, 0, n, 0, any, 0, n,
                                      &fixture.queue, NULL, NULL) == CLBlastSuccess);
    EXPECT(spy.launches > 0);
}

static void call_and_clear(int number)
{
    for (int i = 0; i < 200; i++)
        EXPECT((number == 0 ? CLBlastClearCache() : multiply(CLBlastLayoutColMajor, 8, 8)) == CLBlastSuccess);
}

static void clears_while_others_call(void)
{
    void *object = null_object(&SOME_GPU);
    fixture = (struct fixture){object, object, object, NULL};
    in_threads(4, call_and_clear);
}

static void converts_halves(void)
{
    EXPECT(FloatToHalf(1.0009F) == 0x3c00 && FloatToHalf(-2) == 0xc000 && FloatToHalf(65535) == 0x7bff);
    EXPECT(HalfToFloat(FloatToHalf(-1e6F)) == -INFINITY && isnan(HalfToFloat(FloatToHalf(NAN))));
}

int main(void)
{
    check("programs are kept between calls, and CLBlastClearCache releases them",
          keeps_programs_until_cleared);
    check("after CLBlastFillCache a large call compiles nothing, even without doubles", fills_the_cache);
    check("missing doubles, a null queue, sizes that would wrap and a bad layout get their codes", refuses);
    check("a large GEMM asks for no temporary buffer, and runs without one", needs_no_temp_buffer);
    check("one thread may clear the cache while others call", clears_while_others_call);
    check("FloatToHalf truncates, but overflows to infinity", converts_halves);
    return finish();
}
