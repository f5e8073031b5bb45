---@meta
-- What a spec sees and returns. The reference is specs.md, and for a host program programs.md.

---A whole number, or a symbol that stands for one until the call. Lua's `if` and `==` do not work on a symbol.
---@alias hone.Expression any

---The parameters, modes and derived values of one configuration, by name.
---@alias hone.Parameters table<string, any>

---Sizes, modes, scalars and buffers by name, and `device`.
---@alias hone.Problem table<string, any>

---A size's name, a number, or a function of the problem.
---@alias hone.Extent string|hone.Expression|fun(s: hone.Problem): hone.Expression

---The default is the list's `default`, or its first value.
---@alias hone.Values { [integer]: number|string|boolean, default?: number|string|boolean }

---One step, or a list of them, which may nest and may hold `false`.
---@alias hone.Steps hone.Launch|hone.Steps[]|table|false

---@class hone.Form
---@field name? string
---@field description? string one line, for `hone list`
---@field suits? "cpu"|"gpu" keeps it out of searches on other devices
---@field parameters? table<string, hone.Values>
---@field derived? fun(p: hone.Parameters): table<string, any> values that the other fields and the template see too
---@field constraints? (fun(p: hone.Parameters): boolean)[]
---@field template? string the OpenCL, with `@` lines and `${}`
---@field source? string a plain OpenCL file, whose parameters are macros
---@field launch? fun(p: hone.Parameters, s: hone.Problem): hone.Steps the plan
---@field needs? fun(p: hone.Parameters, s: hone.Problem): table conditions under which the plan applies
---@field cost? fun(p: hone.Parameters, s: hone.Problem): hone.Expression|table how the time varies, or its named terms
---@field options? fun(p: hone.Parameters): string build options
---@field extensions? string[]|fun(p: table): string[] those that the device must have
---@field edits? table pairs of old and new text to replace in the built program
---@field index? "int"|"long" the type in which kernels get sizes and offsets
---@field narrower? table[] settings that give the fallback smaller work-groups, for devices that need them
---@field proven? fun(p: hone.Parameters): boolean? whether a row of another precision may lend this configuration
---@field extensible? boolean false leaves the form out of extensions
---@field defaults? table[] rows for devices that have none: `sizes`, `parameters`, `where`, `families`, `untried`
---@field translate? fun(parameters: table, modes: table): table|false|nil a starting point, from another tool's row

---@class hone.Spec: hone.Form
---@field sizes table<string, integer> each with its value in the default problem
---@field integers? table<string, integer[]> whole numbers that may be 0, each with the values to check it at
---@field selects_by? fun(s: table): hone.Expression[] what selection compares, if not the sizes
---@field ranges? table<string, integer|integer[]>[] kinds of problems for `hone cover`: a size, or its least and most
---@field modes? table<string, hone.Values> fixed when a variant is generated
---@field arguments (hone.Argument|string)[] scalars and buffers, and the places of sizes and modes among them
---@field forms? (hone.Form|false)[] several ways to write the kernel; the first gives the fallback
---@field reference? table|fun(a: table, i: integer, j: integer, batch: integer): any one element of the output
---@field residual? table|fun(a: table, i: integer, j: integer, batch: integer): any, any two sides that must be equal
---@field terms? fun(s: hone.Problem): integer how many terms are summed for each element of the output
---@field tolerance? number|table<string, number>|fun(s: hone.Problem): number relative to the largest element
---@field legal? fun(s: hone.Problem): hone.Expression whether the call is allowed
---@field empty? fun(s: hone.Problem): hone.Expression whether it has nothing to do
---@field degenerate? fun(s: hone.Problem): hone.Expression whether only the fallback may run it
---@field flops? fun(s: hone.Problem): number operations done, for reporting speed
---@field elements? fun(s: hone.Problem): number elements moved, for reporting speed
---@field requires? ("divide"|"conjugate"|"abs"|"compare"|"float")[] what the precision must be able to do
---@field borrows? string the spec whose rows serve it
---@field calls? table the other specs that plans call
---@field routines? table<string, { description?: string, arguments?: table, call?: function }> C entry points
---@field parts? table<string, { description?: string, set?: table, modes?: table, problems?: table[] }>

---@class hone.Program
---@field description? string
---@field files? string[] what the commands need
---@field flags? table<string, hone.Values> alternatives, with `false` for none
---@field parameters? table<string, hone.Values> each becomes -DNAME=value
---@field constraints? (fun(p: hone.Parameters): boolean)[]
---@field compiler? string whose --version is recorded
---@field build table|fun(p: hone.Parameters, options: string[]): table a command, or a list of them
---@field run table|fun(p: hone.Parameters, options: string[]): table a command, or a list of them
---@field binary string|string[] what the build makes
---@field objects? string|string[]
---@field figures? string the JSON file that the program writes
---@field check string|table|fun(output: string, figures: table): boolean, string? what makes a run right
---@field tolerance? number

---@class hone.Launch
---@field kernel? string by default the spec's name
---@field group hone.Expression[] the shape of a work-group
---@field groups hone.Expression[] how many of them
---@field arguments? table names, buffers and `{ name = value }`; by default all of the spec's
---@field local_bytes? integer

---@class hone.Argument

---A buffer in a plan.
---@class hone.Buffer
---@field kind "vector"|"array"|"matrix"
---@field scratch_size? hone.Expression its elements, if it is scratch
---@field offset hone.Expression
---@field ld hone.Expression
---@field inc hone.Expression
---@field stride hone.Expression
---@field at fun(self: hone.Buffer, i: hone.Expression, j?: hone.Expression, batch?: hone.Expression): hone.Buffer
---@field with fun(self: hone.Buffer, fields: table): hone.Buffer
---@field as_image fun(self: hone.Buffer, pixel_type?: any): hone.Buffer
---@field read_only fun(self: hone.Buffer): hone.Buffer
---@field aligned fun(self: hone.Buffer, count: integer): hone.Expression

---@class hone.Block
---@field name string
---@field elements integer
---@field bytes integer
---@field group integer how many elements share a scale

---The precision that the file is being run for.
---@class hone.Facts
---@field name string
---@field can { divide: boolean, conjugate: boolean, abs: boolean, compare: boolean, float: boolean }
---@field parts integer
---@field hardware table
---@field input { format: string, bytes: integer, word: string, fraction_bits: integer, product_bits: integer|false }
---@field accumulator { format: string, bytes: integer, word: string, fraction_bits: integer }
---@field output { format: string, bytes: integer, word: string, fraction_bits: integer }
---@field scalar { format: string, bytes: integer, word: string, fraction_bits: integer }
precision = {}

---Runs another file, and returns its result.
---@type fun(name: string): any
include = nil

---A spec that runs another's forms, with more arguments and with OpenCL for its hooks. See extending.md.
---@type fun(parent: string, fields: table): hone.Spec
extend = nil

---The names of the precision's matrix instructions, or of those for a number format or in a list of files. The list
---also holds each under its name. See instructions.md.
---@type fun(which?: string|string[]): table
instructions = nil

---`first`, twice that, and so on up to `last`.
---@type fun(first: integer, last: integer, default?: integer): hone.Values
powers = nil

---The conjugate of a host number.
---@type fun(x: any): any
conj = nil

---A reference that is a plain OpenCL kernel.
---@type fun(fields: { source: string, launch: function }): table
kernel = nil

---A .npy file, or one of raw elements: dense, column-major and little-endian.
---@type fun(name: string): table
from_file = nil

-- Arguments

---@type fun(name: string): hone.Argument
scalar = nil

---A kernel gets just its address.
---@type fun(name: string, length: hone.Extent): hone.Argument
array = nil

---A kernel gets `x, x_offset, incx`.
---@type fun(name: string, length: hone.Extent): hone.Argument
vector = nil

---Column-major. A kernel gets `A, A_offset, lda`.
---@type fun(name: string, rows: hone.Extent, columns: hone.Extent): hone.Argument
matrix = nil

---A kernel also gets `A_stride`.
---@type fun(buffer: hone.Argument, count: hone.Extent): hone.Argument
batched = nil

---An array of scalars that C functions take in host memory.
---@type fun(name: string, length: hone.Extent): hone.Argument
host_array = nil

---A table from the host with an offset for each batch of the buffer of this name. A kernel gets `A_offsets`.
---@type fun(name: string, count: hone.Extent): hone.Argument
offsets_of = nil

---@type fun(name: string, width: hone.Extent): hone.Argument
image1d = nil

---@type fun(name: string, width: hone.Extent): hone.Argument
image1d_buffer = nil

---@type fun(name: string, width: hone.Extent, layers: hone.Extent): hone.Argument
image1d_array = nil

---@type fun(name: string, width: hone.Extent, height: hone.Extent): hone.Argument
image2d = nil

---@type fun(name: string, width: hone.Extent, height: hone.Extent, layers: hone.Extent): hone.Argument
image2d_array = nil

---@type fun(name: string, width: hone.Extent, height: hone.Extent, depth: hone.Extent): hone.Argument
image3d = nil

---The type of pixels, such as "uchar4", that kernels see as floats from 0 to 1.
---@type fun(type: string): table
normalized = nil

---@type fun(name: string, fields?: { normalized?: boolean, addressing?: string, filter?: string }): hone.Argument
sampler = nil

---A block format, by its name or the path of its file. See quantised.md.
---@type fun(name: string): hone.Block
block_format = nil

---A matrix whose columns are stored in blocks. A kernel gets its bytes, and a reference its elements.
---@type fun(matrix: hone.Argument, format: hone.Block|fun(s: hone.Problem): hone.Block): hone.Argument
in_blocks = nil

---Matrices in `outer` sets of `inner`. A kernel also gets `A_stride` and `A_outer_stride`.
---@type fun(name: string, rows: hone.Extent, columns: hone.Extent, ...: hone.Extent): hone.Argument
tensor = nil

---An input that is there only if the integer of this name is not 0.
---@type fun(buffer: hone.Argument, integer: string): hone.Argument
optional = nil

---An input that may be the very same elements as the output of this name.
---@type fun(buffer: hone.Argument, output: string): hone.Argument
in_place = nil

---A type whose fields are `{ name, type, count }`. See arguments.md.
---@type fun(name: string, fields: table): table
struct = nil

---Read and written.
---@type fun(buffer: hone.Argument): hone.Argument
inout = nil

---Only written.
---@type fun(buffer: hone.Argument): hone.Argument
output = nil

---`type` is "input", "output", "accumulator", "real", or an OpenCL type such as "float4".
---In a launch it also gives a value a type.
---@type fun(argument: hone.Argument|hone.Expression, type: string|table): hone.Argument
typed = nil

---Promises that the buffer's contents do not affect the result when the condition holds.
---@type fun(buffer: hone.Argument, condition: fun(s: hone.Problem): hone.Expression): hone.Argument
unread = nil

---Test data from a number, a function of the indices, a file or a list of regions.
---@type fun(argument: hone.Argument, with: number|function|table): hone.Argument
filled = nil

-- Expressions and conditions

---@type fun(a: hone.Expression, b: hone.Expression): hone.Expression
ceil_div = nil

---@type fun(a: hone.Expression, multiple: hone.Expression): hone.Expression
round_up = nil

---@type fun(a: hone.Expression, b: hone.Expression): hone.Expression
gcd = nil

---@type fun(a: hone.Expression): hone.Expression
floor_sqrt = nil

---The least power of `base`, by default 2, that reaches `a`.
---@type fun(a: hone.Expression, base?: hone.Expression): hone.Expression
ceil_log = nil

---A real number, for a `typed` value in a launch.
---@type fun(a: hone.Expression): hone.Expression
sqrt = nil

---@type fun(...: hone.Expression): hone.Expression
min = nil

---@type fun(...: hone.Expression): hone.Expression
max = nil

---@type fun(condition: hone.Expression, yes: hone.Expression, no: hone.Expression): hone.Expression
choose = nil

---@type fun(a: hone.Expression, b: hone.Expression): hone.Expression
equal = nil

---@type fun(a: hone.Expression, b: hone.Expression): hone.Expression
less = nil

---@type fun(a: hone.Expression, b: hone.Expression): hone.Expression
at_most = nil

---@type fun(a: hone.Expression, factor: hone.Expression): hone.Expression
multiple = nil

---@type fun(...: hone.Expression): hone.Expression
all = nil

---@type fun(...: hone.Expression): hone.Expression
any = nil

---@type fun(condition: hone.Expression): hone.Expression
unless = nil

---@type fun(scalar: hone.Expression): hone.Expression
is_zero = nil

---@type fun(scalar: hone.Expression): hone.Expression
is_one = nil

-- Plans

---A temporary buffer, of accumulators unless it is `typed`.
---@type fun(buffer: hone.Argument): hone.Buffer
scratch = nil

---A temporary array of `uint`, which holds zeros when a plan starts. The plan must leave it so.
---@type fun(name: string, count: hone.Expression): hone.Buffer
counters = nil

---A temporary array in each work-group's local memory.
---@type fun(buffer: hone.Argument): hone.Buffer
local_memory = nil

---Runs a spec, with whichever variant selection picks for the given sizes.
---@type fun(spec: string, given: table<string, any>): table
call = nil

---Repeats, with `i` from 0.
---@type fun(count: hone.Expression, body: fun(i: hone.Expression): hone.Steps): table
times = nil

---Repeats `body(round, from, to)`, so that each round reads what the one before it wrote.
---@type fun(count: hone.Expression, source: hone.Buffer, result: hone.Buffer, body: function): table
passes = nil

---@type fun(condition: hone.Expression, steps: hone.Steps): table
when = nil

---A condition, with the text that `hone explain` prints when it fails.
---@type fun(condition: hone.Expression, words: string): table
need = nil
