#!/bin/sh
# T1 files: their expressions, spaces, replay and kernels.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# write_space TYPE VALUES [CONDITION]: one parameter, X.
write_space() {
    cat >p.json <<END
{ "ConfigurationSpace": {
  "TuningParameters": [{ "Name": "X", "Type": "$1", "Values": "$2" }],
  "Conditions": [{ "Parameters": ["X"], "Expression": "True" },
                 { "Parameters": ["X"], "Expression": "${3-True}" }] } }
END
}

# gives EXPECTED TYPE VALUES [CONDITION]
gives() {
    expected=$1
    shift
    write_space "$@"
    test "$(hone space p.json | sed s/X=// | xargs)" = "$expected"
}

# refuses VALUES MESSAGE
refuses() {
    write_space int "$1"
    exits 1 hone space p.json
    says err "p.json:2: $2"
}

repeated() {
    awk -v text="$1" -v count="$2" 'BEGIN { while (count--) printf "%s", text }'
}

# write_kernel [SED-SCRIPT]: y = 3 x, through local memory. The configuration with ERROR=1 is wrong.
write_kernel() {
    cat >triple.cl <<\END
kernel void triple(int by, global const float *x, global float *y, local float *tile)
{
    tile[get_local_id(0)] = x[get_global_id(0)];
    y[get_global_id(0)] = by * tile[get_local_id(0)] + ERROR * SMALL;
}
END
    sed "${1-}" >my-kernel.json <<\END
{ "ConfigurationSpace": { "TuningParameters": [
    { "Name": "ERROR", "Type": "bool", "Values": "[True, False]", "Default": false },
    { "Name": "GROUP", "Type": "uint", "Values": "[4]", "Default": [4] }] },
  "KernelSpecification": {
    "Language": "OpenCL", "KernelName": "triple", "KernelFile": "triple.cl", "CompilerOptions": ["-DSMALL=0.25f"],
    "ProblemSize": [16], "GlobalSize": { "X": "16" }, "LocalSize": { "X": "GROUP" },
    "Arguments": [
      { "Type": "int32", "MemoryType": "Scalar", "FillValue": 3 },
      { "Name": "x", "Type": "float", "MemoryType": "Vector", "Size": 16, "FillType": "Generator", "DataSource": "i" },
      { "Name": "y", "Type": "float", "MemoryType": "Vector", "Size": "4 * max(GROUP)", "AccessType": "WriteOnly" },
      { "Name": "tile", "Type": "float", "MemoryType": "Local", "Size": "GROUP" }],
    "ReferenceArguments": [{ "Name": "r", "TargetName": "y", "FillType": "Generator", "DataSource": "3 * i" }] } }
END
}

# kernel_refused SED-SCRIPT MESSAGE
kernel_refused() {
    write_kernel "$1"
    exits 1 hone gen my-kernel.json -o generated
    says err "my-kernel.json:$2"
    hone space my-kernel.json --count
}

check "values are lists, ranges and comprehensions, of each type" '
    gives "1 2 4 32 64 96" int "[1, 2, 4,] + list(range(32, 96 + 1, 32)) + [64]"
    gives "5 3 1" int "range(5, -1, -2)"
    gives "2 3 4 6" uint "[a * b for a in (1, 2) for b in range(2, 4) if a <= b]"
    gives "1 16 1000" int "1, 0x10, 1_000"
    gives "0.5 1.0 0.001" float "[2 ** -1, 1, 1e-3]"
    gives "true false" bool "[True, 0]"
    gives "float4" string "[\\\"float\\\", \\\"float4\\\"]" "X != \\\"float\\\""
'

check "operators bind, divide and compare as Python has them" '
    gives "-4 512 -3 2 -2 7 -1" int "[-2 ** 2, 2 ** 3 ** 2, -7 // 3, -7 % 3, 7 % -3, 1 | 2 ^ 4 & 4, -1 >> 70]"
    gives "3 0 8 9 2" int "[0 or 3, 0 and 3, 1 << 1 + 2, [8, 9][-1], True + True]"
    gives "2 3" int "range(9)" "1 < X <= 3"
    gives "1 2 4 8" int "range(1, 9)" "4 % (X / 2) == 0"
    gives "0 3" int "range(4)" "not X in [1] and X not in (2,)"
    gives "0 2" int "range(4)" "X == 0 or (4 // X == 2 if X else 1 // 0)"
    gives "6 3 2 -1 4" int "[sum(i for i in range(4)), max([1, 3]), min(5, 2), int(-1.5), math.ceil(abs(-7) / 2)]"
'

check "seeded arithmetic agrees with the shell" '
    awk "function term(depth) {
             if (!depth) return int(rand() * 9)
             text = term(depth - 1) substr(\"+-*&|^\", int(rand() * 6) + 1, 1) \" \" term(depth - 1)
             return rand() < 0.5 ? \"(\" text \")\" : rand() < 0.3 ? \"~\" text : text
         }
         BEGIN { srand(1); for (i = 0; i < 100; i++) print term(3) }" >formulas
    set +x
    while read -r formula; do printf "(%s) == %s, " "$formula" "$(($formula))"; done <formulas >claims
    gives 1 int "[1]" "all([$(cat claims)])"
'

check "what is unsupported is named, and nothing is run" '
    refuses "os.system(1)" "the function '\''os.system'\'' is not supported"
    refuses "[lambda x: 1]" "'\''lambda'\'' is not supported"
    refuses "[1, 2][0:1]" "'\'':'\'' is not supported"
    refuses "[1 && 2]" "'\''&&'\'' is not supported"
    refuses "[n]" "unknown name '\''n'\''"
    refuses "[1, 2" "the expression ends too soon"
    refuses "[1 2]" "'\''2'\'' is not expected here"
    refuses "[1.5]" "value 1 is not of the Type"
    refuses "[]" "X has no values"
    refuses "range()" "range with 0 arguments"
    write_space int "[0, 1]" "1 % X"
    exits 1 hone space p.json
    says err "p.json:4: division by zero"
'

check "expressions are limited in size, nesting and work" '
    refuses "[$(repeated 1, 5000)]" "an expression is limited to 8192 bytes"
    refuses "$(repeated [ 2000)" "an expression is limited to 64 levels"
    refuses "[$(repeated - 2000)1]" "an expression is limited to 64 levels"
    refuses "range(10 ** 18)" "a list is limited to 10000 items"
    refuses "[1 for a in range(9999) for b in range(9999) if a < 0]" "an expression is limited to 200000 steps"
    refuses "[9 ** 9 ** 9]" "a number is too large"
    refuses "[1 << 63]" "a number is too large"
    refuses "[9223372036854775808]" "9223372036854775808 is too large"
    gives 4001 int "[$(repeated 1+ 4000)1]"
'

check "a replay keeps to the problem" '
    write_space int "range(9)" "X != 2"
    printf "X,time_ms\n1,3\n2,1\n3,2\n9,1\n" >times.csv
    exits 0 hone tune p.json --replay times.csv
    says out "2 of 2"
    says out "X=3"
    printf "Y,time_ms\n1,3\n" >times.csv
    exits 1 hone tune p.json --replay times.csv
    says err "times.csv:2: p.json has no parameter Y"
    exits 1 hone tune --replay p.json
    says err "give it as the KERNEL"
'

check "a kernel that cannot be run is refused with the cause, and still has a space" '
    kernel_refused s/OpenCL/CUDA/ "5: Hone runs OpenCL, not CUDA"
    kernel_refused s/triple.cl/lost.cl/ "5: cannot find the KernelFile"
    kernel_refused 9s/Generator/Script/ "9: the FillType '\''Script'\'' is not supported"
    kernel_refused 11s/Local/Symbol/ "11: the MemoryType '\''Symbol'\'' is not supported"
    kernel_refused "9s/16/true/" "9: '\''Size'\'' must be a string or a number"
    kernel_refused "6s/GROUP/GROUP - 4/" "6: expected a positive whole number, not 0"
    kernel_refused "12s/\"y\"/\"x2\"/" "12: '\''x2'\'' is no argument that the kernel writes"
    kernel_refused s/ReferenceArguments/Other/ "1: ReferenceArguments must say what y should hold"
'

check "the groups come from GlobalSize, of either type, or from GridDiv" '
    for case in "4 s/X\": \"16/X\": \"15/" "16 6s/^/\"GlobalSizeType\":\"CUDA\",/" "2 6s/^/\"GridDivX\":[\"GROUP\",\"3\"],/"; do
        write_kernel "${case#* }"
        hone gen my-kernel.json >variant
        says variant "(groups ${case%% *} 1 1)"
    done
'

needs HONE_DATA

check_thoroughly "the published problems have their known numbers of configurations" '
    test "$(hone space "$HONE_DATA/t1-t4/T1_gemm_milo.json" --count)" = 116928
    test "$(hone space "$HONE_DATA/t1-t4/T1_convolution_milo.json" --count)" = 4362
    test "$(hone space "$HONE_DATA/t1-t4/T1_hotspot_milo.json" --count)" = 82984
    exits 0 hone tune "$HONE_DATA/t1-t4/T1_convolution_milo.json" --evals 5 \
        --replay "$HONE_DATA/spaces/convolution_A100.csv"
    says out "5 of 4362"
'

needs device sqlite3

check_thoroughly "an OpenCL problem is tuned against its reference, within its threshold" '
    write_kernel "1s/^{/{ \"Budget\": [],/"
    exits 0 hone tune my-kernel.json --strategy exhaustive --jobs 1 --json
    says err "my-kernel.json:1: Budget is ignored; use --evals or --time"
    test "$(json out statuses)" = "{\"ok\":1,\"wrong\":1}"
    hone show --kernel my-kernel.json | grep my_kernel
    for case in "0.2 1" "0.3 2"; do
        write_kernel "12s/\"r\",/& \"ValidationThreshold\": ${case% *},/"
        hone tune my-kernel.json --strategy exhaustive --jobs 1 --cold --json >out
        test "$(json out statuses.ok)" = "${case#* }"
    done
    write_kernel "9s/Generator/Random/; 12s/Generator.*i\"/Constant\", \"FillValue\": 7/"
    exits 1 hone tune my-kernel.json
    says err "my-kernel.json:12: the fallback disagrees with this reference"
'

finish
