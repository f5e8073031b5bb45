#!/bin/sh
# Usage: [CC=COMPILER] build-aux/worker.sh [FLAG...]
# Builds hone-worker alone, in this folder, with nothing but a C compiler and OpenCL's headers and library.
set -eu
top=$(dirname "$0")/..

# CC may have arguments of its own.
# shellcheck disable=SC2086
${CC:-cc} -std=c11 -O2 -pthread -D_DEFAULT_SOURCE -DHONE_SYSTEM_BUNDLES='""' -I"$top" -I"$top/runtime/lib" \
    "$top"/runtime/lib/*/*.c "$top"/runtime/tune/workers/server/*.c \
    "$top/runtime/tune/base/job_limits.c" "$top/runtime/tune/base/lock.c" -o hone-worker "$@" -lOpenCL -ldl
