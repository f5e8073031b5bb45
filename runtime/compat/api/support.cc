// The functions of CLBlast's C++ interface that are not templates. As in CLBlast, none of them throws.
#include "support.h"

#include "clblast/clblast.h"

#include <new>
#include <vector>

namespace clblast
{

using Parameters = std::unordered_map<std::string, size_t>;

StatusCode ClearCache()
{
    return StatusCode(clear_cache());
}

StatusCode FillCache(cl_device_id device)
{
    return StatusCode(CLBlastFillCache(device));
}

StatusCode OverrideParameters(cl_device_id device, const std::string &kernel_name, Precision precision,
                              const Parameters &parameters)
try {
    std::vector<const char *> names;
    std::vector<size_t> values;
    for (const auto &parameter : parameters) {
        names.push_back(parameter.first.c_str());
        values.push_back(parameter.second);
    }
    // C's enumeration has no value for kAny. Nor is 0 a precision, so it gets the same answer.
    const auto code = CLBlastPrecision(precision == Precision::kAny ? 0 : int(precision));
    return StatusCode(CLBlastOverrideParameters(device, kernel_name.c_str(), code, names.size(), names.data(),
                                                values.data()));
} catch (const std::bad_alloc &) {
    return StatusCode::kOpenCLOutOfHostMemory;
}

StatusCode RetrieveParameters(cl_device_id device, const std::string &kernel_name, Precision precision,
                              Parameters &parameters)
try {
    kernel_parameters found = {};
    const CLBlastStatusCode status = retrieve_parameters(device, kernel_name.c_str(), int(precision), &found);
    for (const auto *parameter = found.list; parameter->name; parameter++)
        parameters[parameter->name] = parameter->value;
    return StatusCode(status);
} catch (const std::bad_alloc &) {
    return StatusCode::kOpenCLOutOfHostMemory;
}

} // namespace clblast
