// B = alpha * op(A). A work-group moves one tile of A; tiles are numbered down the columns.
@ local uncached = FORM == "cpu" and UNCACHED == 1
@ local body = { store_run = uncached and "storea_uncached" .. VW or "store_run" }
@ include("stream/runs.cl", { conjugating = trans == "C", AHEAD = 0 })

enum { WGS = ${WGS}, MWG = ${MWG}, NWG = ${NWG} };
@ if FORM == "cpu" and trans ~= "N" then

@   include("cpu/fetch.cl")

@   include("cpu/transpose.cl")
@ end

static inline number scaled(const number factor, const global input_t *p)
{
    return is_zero(factor) ? zero() : mul(factor, op(load(p)));
}

static inline run scaled_run(const number factor, const global input_t *p)
{
    return mul${VW}(splat${VW}(factor), op_run(load_run(p)));
}

${kernel "xomatcopy"}
{
    const uint tiles_down = divide_up(m, MWG), index = get_group_id(0), item = get_local_id(0);
    const long first_row = (long)(index % tiles_down) * MWG, first_column = (long)(index / tiles_down) * NWG;
    const uint rows = min(m - first_row, (long)MWG), columns = min(n - first_column, (long)NWG);
    const number factor = from_scalar(alpha);
    A += A_offset + first_row + first_column * lda;

@ if trans == "N" then
@   include("xomatcopy/copy.cl", body)
@ elseif FORM == "cpu" then
@   include("xomatcopy/squares.cl", body)
@ else
@   include("xomatcopy/tile.cl")
@ end
@ if uncached then
#ifdef __x86_64__
    __builtin_ia32_sfence(); // the end of a kernel need not order uncached stores
#endif
@ end
}
