@ -- The functions through which Hopper's TMA reaches one kind of tensor. It comes after hopper.cl, and takes
@ -- their `name`, the tensor's `rank` (2 to 4), its `element` (as in `precision.input`), and the `column_bytes` of a
@ -- box (128 or 64).
@ local TYPE = element.format == "tf32" and 11 or ({ 0, 1, [4] = 2 })[element.bytes] -- 11 rounds; the others keep bits
@ local numbers, operands = {}, {}
@ for axis = 0, rank - 1 do numbers[axis + 1], operands[axis + 1] = "%" .. axis + 3, ('"r"(at.s%d)'):format(axis) end
@ local coordinates, at = "{" .. table.concat(numbers, ", ") .. "}", table.concat(operands, ", ")
@ local function set(field, bits, operands)
@   return ('SM_90A("tensormap.replace.tile.%s.shared::cta.b1024.b%d [%%0], %s")'):format(field, bits, operands)
@ end
// A warp writes a tensor map, as OpenCL has no call that makes one on the host. It is drafted in local memory, and a
// barrier must follow before other warps use it. `steps` are the elements between neighbours along the later axes.
// A box has ${column_bytes} bytes by `box_columns`, swizzled. What lies past the tensor's edges is read as zeros.
INLINE void write_${name}_map(global uchar *map, local uint *draft, global const void *start, const uint${rank} extents,
                        const long${rank > 2 and rank - 1 or ""} steps, const uint box_columns)
{
    draft[lane_index()] = 0;
    sync_warp();
    if (is_leader()) {
        __asm__ volatile(${set("global_address", 64, "%1")}
                         ${set("rank", 32, rank - 1)}
                         ${set("elemtype", 32, TYPE)}
                         ${set("swizzle_mode", 32, column_bytes == 128 and 3 or 2)}
                         ${set("interleave_layout", 32, 0)}
                         ${set("fill_mode", 32, 0)}
                         :: "r"(address(draft)), "l"(start) : "memory");
@ for axis = 0, rank - 1 do
@   local box = ({ column_bytes // element.bytes, "%2" })[axis + 1] or 1
@   local step = rank > 2 and "steps.s" .. math.max(axis - 1, 0) or "steps"
        __asm__ volatile(${set("global_dim", 32, axis .. ", %1")}
                         ${set("box_dim", 32, axis .. ", " .. box)}
                         ${set("element_stride", 32, axis .. ", 1")}
@   if axis > 0 then
                         ${set("global_stride", 64, axis - 1 .. ", %3")}
@   end
                         :: "r"(address(draft)), "r"(extents.s${axis}), "r"(box_columns),
                            "l"(${step} * ${element.bytes}) : "memory");
@ end
    }
    __asm__ volatile("bar.warp.sync -1;\n"
                     "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
                     "[%0], [%1], 128;\n"
                     "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;\n"
                     "cp.async.bulk.commit_group;\n"
                     "cp.async.bulk.wait_group.read 0;" :: "l"(map), "r"(address(draft)) : "memory");
}

// Starts to copy a box to local memory. The `mbarrier` counts its bytes as they arrive.
// shared::cta needs PTX 8.6, which rules out the older assemblers that took a map's strides in other units.
INLINE void load_${name}_box(const uint to, global const uchar *map, const int${rank} at, const uint mbarrier)
{
    __asm__ volatile("cp.async.bulk.tensor.${rank}d.shared::cta.global.tile.mbarrier::complete_tx::bytes "
                     "[%0], [%1, ${coordinates}], [%2];"
                     :: "r"(to), "l"(map), "r"(mbarrier), ${at} : "memory");
}
