// Each element of the outputs comes from the same element of the inputs. A work-group updates one block.
@ include("stream/runs.cl", { conjugating = false })
@ for _, W in ipairs(VW > 1 and { "", VW } or { "" }) do

@   if precision.can.abs then include("stream/real.cl", { W = W }) end
typedef ${keeps_bits and precision.output.word or "number"}${W} element${W};
@ end
@ if keeps_bits then

// Elements that are only moved stay as they are stored: converting them would change a NaN's bits.
@   local alignment = precision.output.bytes * (FORM == "cpu" and 1 or VW)
typedef struct __attribute__((packed, aligned(${alignment}))) { element${VW > 1 and VW or ""} bits; } stored_run;
@ end
@
@ -- Vectors that are exchanged as they are, each as a term of `after_loads`.
@ local exchanged = {}
@ for _, v in ipairs(is_copy and FORM == "gpu" and vectors or {}) do
@   if v.access == "inout" then exchanged[#exchanged + 1] = (" & *(const uchar *)&%s"):format(v.name) end
@ end
@
@ -- The spec's map, for the run or the single element at i. With `reads_all`, the call leaves no vector unread.
@ local function update(is_run, reads_all)
@   local W = is_run and VW > 1 and VW or ""
@   local map = code.map:gsub("%${W}", W)
@   local index = "i"
@   local function place(v) return v.name .. "_block + " .. index .. (is_run and "" or " * " .. v.inc) end
@   local function stored(v)
@     return is_run and ("((global stored_run *)(%s))->bits"):format(place(v)) or ("*(%s)"):format(place(v))
@   end
@   for _, name in ipairs(scalars) do
            const number${W} ${name} = splat${W}(${name}_number);
@   end
@   for _, v in ipairs(vectors) do
@     local value = keeps_bits and stored(v)
@       or ("load%s%s(%s)"):format(v.access == "in" and "" or "_output", is_run and "_run" or "", place(v))
@     if v.access == "out" then
            element${W} ${v.name};
@     elseif v.unread and not reads_all then
            element${W} ${v.name} = ${keeps_bits and 0 or "zero" .. W .. "()"};
            if (!${v.name}_unread)
                ${v.name} = ${value};
@     else
            element${W} ${v.name} = ${value};
@     end
@   end
@   if is_run and exchanged[2] then
@     index = "after_loads"
            // A store that overtakes the load of its own place slows a GPU down, so this index waits for every load.
            const int after_loads = i + (n >> 63${table.concat(exchanged)});
@   end
            ${map}
@   for _, v in ipairs(vectors) do
@     if v.access ~= "in" and keeps_bits then
            ${stored(v)} = ${v.name};
@     elseif v.access ~= "in" and is_run and FORM == "cpu" and (v.access == "out" or v.unread and not reads_all) then
            if (${v.name}_uncached)
                storea_uncached${W}(${v.name}, ${place(v)});
            else
                store_run(${v.name}, ${place(v)});
@     elseif v.access ~= "in" then
            store${is_run and "_run" or ""}(${v.name}, ${place(v)});
@     end
@   end
@ end

enum { WGS = ${WGS}, WPT = ${WPT}, BLOCK = ${BLOCK}, STEP = WGS * VW };

// The steps go to this many equal parts of the block in turn.
enum { STREAMS = ${STREAMS} };

${kernel "elementwise"}
{
@ if is_batched then
    const long blocks = divide_up(n, BLOCK), batch = get_group_id(0) / blocks;
    const long first = (get_group_id(0) - batch * blocks) * BLOCK;
@ else
    const long first = (long)get_group_id(0) * BLOCK;
@ end
    const int item = get_local_id(0), length = min(n - first, (long)BLOCK);
@ for _, name in ipairs(scalars) do
    const number ${name}_number = from_scalar(${name});
@ end
@ for _, v in ipairs(vectors) do
    global ${v.access == "in" and "const input_t" or "output_t"} *${v.name}_block = ${v.name} + ${v.name}_offset + first * ${v.inc};
@   if v.is_batched then
    ${v.name}_block += batch * ${v.name}_stride${v.has_offsets and " + " .. v.name .. "_offsets[batch]" or ""};
@   end
@ end

    const int steps = in_runs ? length / (STREAMS * STEP) : 0;
@ local function update_runs(reads_all)
    for (int step = 0; step < steps; step++)
        #pragma unroll
        for (int stream = 0; stream < STREAMS; stream++) {
            const int i = (stream * steps + step) * STEP + item * VW;
@   update(true, reads_all)
        }
@ end
@ local unread = {}
@ for _, v in ipairs(vectors) do unread[#unread + 1] = v.unread and v.name .. "_unread" or nil end
@ if FORM == "cpu" and #unread > 0 then
    // A loop without tests keeps more loads on their way.
    if (!(${table.concat(unread, " || ")})) {
@   update_runs(true)
    } else {
@   update_runs(false)
    }
@ else
@   update_runs(false)
@ end
    for (int i = steps * STREAMS * STEP + item; i < length; i += WGS) {
@ update(false)
    }
}
