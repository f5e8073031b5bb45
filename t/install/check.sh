#!/bin/sh
# Usage: check.sh PKGCONFIGDIR. Builds a C and a C++ client of the Hone that is installed there, and runs them.
set -eu
client=$(dirname "$0")/client.c
export PKG_CONFIG_PATH="$1${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

flags=$(pkg-config --cflags --libs hone)
libraries=$(pkg-config --variable=libdir hone)${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
for compiler in "${CC:-cc} -std=c11 -x c" "${CXX:-c++} -std=c++11 -x c++"; do
    # shellcheck disable=SC2086
    $compiler -Wall -Wextra -Wpedantic -Werror "$client" $flags -o "$scratch/client"
    printf '%s: ' "$compiler"
    HONE_HOME=$scratch LD_LIBRARY_PATH=$libraries "$scratch/client"
done
