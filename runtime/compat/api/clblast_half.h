/* CLBlast's conversions between float and half, over OpenCL's. */
#ifndef CLBLAST_HALF_H_
#define CLBLAST_HALF_H_

#include <CL/cl_half.h>

typedef cl_half half;

/* Truncates, except that what is too large becomes infinite. */
static inline half FloatToHalf(float value)
{
    return cl_half_from_float(value, value > -65536 && value < 65536 ? CL_HALF_RTZ : CL_HALF_RTE);
}

/* The sign is kept from cl_half_to_float, which overflows an int in shifting it. */
static inline float HalfToFloat(half value)
{
    const float magnitude = cl_half_to_float((half)(value & 0x7fff));
    return value & 0x8000 ? -magnitude : magnitude;
}

#endif
