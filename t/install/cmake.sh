#!/bin/sh
# Usage: cmake.sh PREFIX. A CMake project finds the Hone that is installed there, and its kernel is generated again
# when, and only when, something that it is made from changes. CMAKE_GENERATOR picks the build tool.
set -eux
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HONE_HOME="$scratch/home"
cp "$(dirname "$0")/client.c" "$scratch"
mkdir "$scratch/my kernels"
cd "$scratch"

"$1/bin/hone" new "my kernels/smooth"
echo '#include "more.h"' >>"my kernels/smooth.cl"
: >"my kernels/more.h"
printf '#include "smooth.h"\nint main(void) { return !own_smooth_table(); }\n' >main.c
echo 'return { prefix = "own", like = "double", input = double }' >own.lua
echo 'return { sizes = {}, arguments = { output(array("y", 1)) }, template = "fill.cl",
  launch = function() return {} end, reference = function() return 0 end }' >fill.lua
: >fill.cl
cat >CMakeLists.txt <<\END
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(Hone 0.2 REQUIRED)
add_executable(client client.c)
target_link_libraries(client Hone::hone)
hone_add_kernel(kernels "my kernels/smooth.lua" PREFIX own_)
hone_add_kernel(kernels fill.lua PRECISIONS single own.lua)
add_executable(main main.c)
target_link_libraries(main kernels)
END
cmake -B build -DCMAKE_PREFIX_PATH="$1"

# generates COUNT
generates() {
    cmake --build build >log 2>&1 || { cat log && exit 1; }
    test "$(grep -c "Generating the kernel" log)" = "$1"
}

generates 2
env -u LD_LIBRARY_PATH build/main
generates 0
for file in smooth.lua smooth.cl more.h; do
    echo >>"my kernels/$file"
    generates 1
done
echo >>own.lua
generates 1
"$1/bin/hone" tune "my kernels/smooth.lua" --size n=64 --evals 1 -j1
"$1/bin/hone" export --format db --kernel "my kernels/smooth.lua"
rm -r "$HONE_HOME"
generates 1
grep "compiled in 1 row" log
touch "my kernels/smooth.rows.json"
generates 1
rm "my kernels/smooth.rows.json"
generates 1
grep "compiled in 0 rows" log
generates 0
