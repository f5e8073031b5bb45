/* libhone: tuned OpenCL kernels. The runtime, and the routines that were generated with it. */
#ifndef HONE_H
#define HONE_H

#include <hone/runtime.h>
#include <hone_routines.h>

#endif
