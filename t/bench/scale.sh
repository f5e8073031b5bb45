#!/bin/sh
# How busy one tuner keeps 64 simulated workers that take 100 ms for a candidate, under random search.
# Run it from the top of a build tree, after `make t/bench/simulated-worker`. The argument is the number of candidates.
set -eu
PATH=$PWD:$PWD/t/bench:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HONE_HOME="$scratch/home"
workers=64

cat >scale.cl <<'END'
${helpers}
${kernel "scale"}
{
    const int first = get_global_id(0) * ${WPT};
@ for i = 0, WPT - 1 do
    if (first + ${i} < n)
        store(mul(from_scalar(alpha), load(x + x_offset + (first + ${i}) * incx)), y + y_offset + (first + ${i}) * incy);
@ end
}
END
cat >scale.lua <<END
return {
  sizes = { n = 4096 }, arguments = { scalar "alpha", vector("x", "n"), output(vector("y", "n")) },
  parameters = { WGS = { $(seq -s , 1024) }, WPT = { $(seq -s , 16) } }, template = "scale.cl",
  launch = function(p, s) return { group = { p.WGS }, groups = { ceil_div(s.n, p.WGS * p.WPT) } } end,
}
END

hone tune scale.lua --no-verify --strategy random --evals "${1-6400}" --jobs $workers \
    --launcher 'simulated-worker spells' >out 2>err || { tail err >&2 && exit 1; }
sort -n spells | awk -v workers=$workers '
    NR == 1 { first = $1 }
    { busy += $2 - $1; last = $2 > last ? $2 : last }
    END {
        printf "%d simulated workers, %d candidates in %.1f s: %.1f%% busy\n",
            workers, NR, last - first, 100 * busy / workers / (last - first)
    }'
