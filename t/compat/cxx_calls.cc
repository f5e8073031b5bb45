// Calls a few functions of CLBlast's C++ interface, and prints their status codes and results. With the
// argument "parameters" it runs no kernel. Either way it should print the same with CLBlast as with Hone.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <complex>
#include <iostream>
#include <map>
#include <vector>

using namespace clblast;
using Parameters = std::unordered_map<std::string, size_t>;

static cl_device_id device;

static std::ostream &operator<<(std::ostream &out, StatusCode status)
{
    return out << int(status);
}

// Overriding all of a kernel's parameters works, and leaving out any one of them does not.
static void override_each(const std::string &kernel)
{
    Parameters all, again;
    std::cout << kernel << ' ' << RetrieveParameters(device, kernel, Precision::kDouble, all);
    for (const auto &each : std::map<std::string, size_t>(all.begin(), all.end())) {
        Parameters some = all;
        some.erase(each.first);
        some["EXTRA"] = 1;
        std::cout << ' ' << each.first << ' ' << OverrideParameters(device, kernel, Precision::kDouble, some);
    }
    for (auto &each : all)
        each.second = 77 + each.first.size();
    Parameters more = all;
    more["EXTRA"] = 1;
    std::cout << ' ' << OverrideParameters(device, kernel, Precision::kDouble, more) << ' ' << ClearCache();
    RetrieveParameters(device, kernel, Precision::kDouble, again);
    std::cout << " kept " << (again == all);
    RetrieveParameters(device, kernel, Precision::kSingle, again);
    std::cout << " in single too " << (again == all) << '\n';
}

static void parameters()
{
    for (const char *kernel :
         {"Xaxpy", "Xdot", "Xgemv", "XgemvFast", "XgemvFastRot", "Xger", "Xgemm", "XgemmDirect", "Xconvgemm",
          "Copy", "Pad", "Transpose", "Padtranspose", "Invert", "GemmRoutine", "TrsvRoutine", "xaxpy"})
        override_each(kernel);
    Parameters none;
    std::cout << RetrieveParameters(nullptr, "Xaxpy", Precision::kSingle, none) << ' '
              << RetrieveParameters(device, "Xaxpy", Precision::kAny, none) << ' ' << none.size() << '\n';
}

static void product()
{
    using Complex = std::complex<float>;
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    std::vector<Complex> values{{1, 2}, {3, -1}, {0, 1}, {2, 2}, {-1, 0}, {1, 1}};
    const size_t bytes = values.size() * sizeof(Complex);
    cl_mem A = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr);
    cl_mem C = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr);
    size_t temp_bytes = 1;
    std::cout << GemmTempBufferSize<Complex>(Layout::kRowMajor, Transpose::kNo, Transpose::kConjugate, 2, 2,
                                             3, 0, 3, 0, 3, 1, 2, &queue, temp_bytes)
              << ' ' << temp_bytes;
    for (size_t ldc : {1, 2})
        std::cout << ' '
                  << Gemm(Layout::kRowMajor, Transpose::kNo, Transpose::kConjugate, 2, 2, 3, Complex(1, 2), A,
                          0, 3, A, 0, 3, Complex(3, -1), C, 1, ldc, &queue);
    clEnqueueReadBuffer(queue, C, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr);
    for (Complex value : values)
        std::cout << ' ' << value;
    std::cout << '\n';
}

int main(int argc, char **)
{
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, nullptr) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr))
        return 1;
    if (argc > 1)
        parameters();
    else
        product();
}
