/* native.space: the valid points of a grid under constraints written in Lua.
 *
 * A point is a digit for each parameter, or one mixed-radix code. Each constraint is remembered as a
 * decision tree over the parameters in the order it reads them. So Lua runs once for each distinct
 * reading, and a walk prunes as soon as all that a constraint reads is set. From a dead end it jumps
 * straight back to the last parameter that had a part in it, and a value that fails whatever the earlier
 * parameters are is not tried again. */
#include "gen/base/lua_host.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARAMETERS = 64, MAX_CONSTRAINTS = 256, MAX_VALUES = 2000000, STEPS_FOR_A_RUN = 100 };

/* The trees are forgotten when they fill half of this, which leaves room for a branch on every parameter. */
enum { MAX_CELLS = 1 << 22 };

/* A cell holds a verdict, or the position of a branch: a parameter, then a cell for each of its values. */
enum verdict { UNKNOWN = 0, HOLDS = -1, FAILS = -2, UNDECIDED = -3 };

typedef uint64_t parameter_set;

struct grid {
    int parameters, constraints;
    int radix[MAX_PARAMETERS], digit[MAX_PARAMETERS];
    int32_t *cells; /* the first are the roots, one for each constraint */
    int32_t used;
    int *links;        /* room for a walk's lists of digits */
    lua_Integer steps; /* of this walk; running a constraint counts as many */
};

struct walk {
    lua_State *L;
    struct grid *grid;
    lua_Integer found, limit, max_steps;
    /* Each parameter's digits that are still worth trying, as a linked list that ends with -1. */
    int first_digit[MAX_PARAMETERS];
    int links_start[MAX_PARAMETERS]; /* in the grid's links, which give the next after each digit */
};

static void forget(struct grid *grid)
{
    memset(grid->cells, 0, (size_t)grid->used * sizeof *grid->cells);
    grid->used = grid->constraints + 1;
}

static lua_Integer encode(const struct grid *grid)
{
    lua_Integer code = 0;
    for (int i = 0; i < grid->parameters; i++)
        code = code * grid->radix[i] + grid->digit[i];
    return code;
}

static void decode(struct grid *grid, lua_Integer code)
{
    for (int i = grid->parameters - 1; i >= 0; i--) {
        grid->digit[i] = (int)(code % grid->radix[i]);
        code /= grid->radix[i];
    }
}

/* Runs a constraint at the current digits and adds the path it took to its tree. The grid is at index 1. */
static void learn(lua_State *L, struct grid *grid, int constraint)
{
    lua_getiuservalue(L, 1, 1);
    lua_pushinteger(L, constraint + 1);
    lua_pushinteger(L, encode(grid));
    lua_call(L, 2, 2);
    grid->steps += STEPS_FOR_A_RUN;
    int reads = (int)lua_rawlen(L, -1);
    if (grid->used > MAX_CELLS / 2)
        forget(grid);
    int32_t *cell = &grid->cells[constraint];
    for (int i = 1; i <= reads; i++) {
        lua_rawgeti(L, -1, i);
        int parameter = (int)lua_tointeger(L, -1) - 1;
        lua_pop(L, 1);
        if (*cell == UNKNOWN) {
            *cell = grid->used;
            grid->cells[grid->used] = parameter;
            grid->used += 1 + grid->radix[parameter];
        }
        if (*cell < 0 || grid->cells[*cell] != parameter)
            luaL_error(L, "a constraint depends on something other than its parameters");
        cell = &grid->cells[*cell + 1 + grid->digit[parameter]];
    }
    if (*cell > 0)
        luaL_error(L, "a constraint depends on something other than its parameters");
    *cell = lua_toboolean(L, -2) ? HOLDS : FAILS;
    lua_pop(L, 2);
}

/* What a constraint's tree says when only the first `set` digits count, and which of them it read. */
static enum verdict recall(const struct grid *grid, int constraint, int set, parameter_set *read)
{
    int32_t cell = grid->cells[constraint];
    for (*read = 0; cell > 0;) {
        int parameter = grid->cells[cell];
        if (parameter >= set)
            return UNDECIDED;
        *read |= (parameter_set)1 << parameter;
        cell = grid->cells[cell + 1 + grid->digit[parameter]];
    }
    return cell;
}

/* Like `recall`, but runs the constraint if its tree does not say. */
static enum verdict verdict_of(lua_State *L, struct grid *grid, int constraint, int set, parameter_set *read)
{
    enum verdict verdict = recall(grid, constraint, set, read);
    if (verdict != UNKNOWN)
        return verdict;
    learn(L, grid, constraint);
    return recall(grid, constraint, set, read);
}

/* Checks the `count` constraints in `open`, and lists the undecided ones in `still_open`. Returns how
 * many those are, or -1 if one fails; then `blamed` has the parameters that it read. */
static int check_open(lua_State *L, struct grid *grid, int set, const uint8_t *open, int count,
                      uint8_t *still_open, parameter_set *blamed)
{
    int undecided = 0;
    for (int i = 0; i < count; i++) {
        enum verdict verdict = verdict_of(L, grid, open[i], set, blamed);
        if (verdict == FAILS)
            return -1;
        if (verdict == UNDECIDED)
            still_open[undecided++] = open[i];
    }
    return undecided;
}

static bool at_limit(const struct walk *walk)
{
    return walk->found == walk->limit || walk->grid->steps >= walk->max_steps;
}

/* Appends the valid completions of the first `set` digits to the list on top of the stack. Returns the
 * parameters that are to blame if there are none, and all parameters otherwise. */
static parameter_set descend(struct walk *walk, int set, const uint8_t *open, int count)
{
    struct grid *grid = walk->grid;
    uint8_t still_open[MAX_CONSTRAINTS];
    parameter_set blamed = 0;
    grid->steps++;
    int undecided = check_open(walk->L, grid, set, open, count, still_open, &blamed);
    if (undecided < 0)
        return blamed;
    if (set == grid->parameters) {
        lua_pushinteger(walk->L, encode(grid));
        lua_rawseti(walk->L, -2, ++walk->found);
        return UINT64_MAX;
    }
    blamed = 0;
    parameter_set earlier = ((parameter_set)1 << set) - 1;
    for (int *link = &walk->first_digit[set]; *link >= 0 && !at_limit(walk);) {
        int *next = &grid->links[walk->links_start[set] + *link];
        grid->digit[set] = *link;
        parameter_set below = descend(walk, set + 1, still_open, undecided);
        if (!(below >> set & 1))
            return below; /* no other value of this parameter can help */
        if (below & earlier)
            link = next;
        else
            *link = *next; /* no other values of the earlier ones can help this value */
        blamed |= below;
    }
    return blamed;
}

/* Lists all constraints, with those first that read only one parameter at the current digits: if one of
 * those fails, it rules a value out for good. */
static void open_all(lua_State *L, struct grid *grid, uint8_t *open)
{
    uint8_t wide[MAX_CONSTRAINTS];
    int narrow_count = 0, wide_count = 0;
    for (int i = 0; i < grid->constraints; i++) {
        parameter_set read;
        verdict_of(L, grid, i, grid->parameters, &read);
        if (read & (read - 1))
            wide[wide_count++] = (uint8_t)i;
        else
            open[narrow_count++] = (uint8_t)i;
    }
    memcpy(open + narrow_count, wide, (size_t)wide_count);
}

/* Each parameter's values start at its current digit, and wrap around. */
static void link_digits(struct walk *walk)
{
    const struct grid *grid = walk->grid;
    int *next = grid->links;
    for (int i = 0; i < grid->parameters; next += grid->radix[i++]) {
        int radix = grid->radix[i], first = grid->digit[i];
        for (int digit = 0; digit < radix; digit++)
            next[digit] = digit + 1;
        next[radix - 1] = 0;
        next[(first + radix - 1) % radix] = -1;
        walk->first_digit[i] = first;
        walk->links_start[i] = (int)(next - grid->links);
    }
}

/* grid:walk(start, limit, steps): up to `limit` valid codes, going on from the code `start`, and whether
 * those are all there are */
static int walk_grid(lua_State *L)
{
    struct grid *grid = luaL_checkudata(L, 1, "native.space");
    struct walk walk = {L, grid, 0, luaL_checkinteger(L, 3), luaL_checkinteger(L, 4), {0}, {0}};
    uint8_t open[MAX_CONSTRAINTS] = {0};
    decode(grid, luaL_checkinteger(L, 2));
    open_all(L, grid, open);
    link_digits(&walk);
    grid->steps = 0;
    lua_newtable(L);
    descend(&walk, 0, open, grid->constraints);
    lua_pushboolean(L, !at_limit(&walk));
    return 2;
}

/* grid:valid(code) */
static int valid(lua_State *L)
{
    struct grid *grid = luaL_checkudata(L, 1, "native.space");
    decode(grid, luaL_checkinteger(L, 2));
    parameter_set read;
    int holding = 0;
    while (holding < grid->constraints && verdict_of(L, grid, holding, grid->parameters, &read) == HOLDS)
        holding++;
    lua_pushboolean(L, holding == grid->constraints);
    return 1;
}

static int release(lua_State *L)
{
    struct grid *grid = lua_touserdata(L, 1);
    free(grid->cells);
    free(grid->links);
    return 0;
}

/* new(radices, constraints, run), where run(constraint, code) returns whether the constraint holds and the
 * list of the parameters it read, each once, in order */
static int new_grid(lua_State *L)
{
    lua_Integer parameters = luaL_len(L, 1), constraints = luaL_checkinteger(L, 2);
    if (parameters > MAX_PARAMETERS || constraints > MAX_CONSTRAINTS)
        return luaL_error(L, "the limits are %d parameters and %d constraints", MAX_PARAMETERS,
                          MAX_CONSTRAINTS);
    struct grid *grid = lua_newuserdatauv(L, sizeof *grid, 1);
    *grid = (struct grid){.parameters = (int)parameters, .constraints = (int)constraints};
    luaL_setmetatable(L, "native.space");
    lua_pushvalue(L, 3);
    lua_setiuservalue(L, -2, 1);
    lua_Integer values = 0;
    for (int i = 0; i < grid->parameters; i++) {
        lua_geti(L, 1, i + 1);
        lua_Integer radix = luaL_checkinteger(L, -1);
        luaL_argcheck(L, radix > 0, 1, "a parameter has no values");
        if ((values += radix) > MAX_VALUES)
            return luaL_error(L, "the limit is %d values, in all parameters together", MAX_VALUES);
        grid->radix[i] = (int)radix;
        lua_pop(L, 1);
    }
    grid->cells = calloc(MAX_CELLS, sizeof *grid->cells); /* untouched pages cost nothing */
    grid->links = calloc((size_t)values + 1, sizeof *grid->links);
    if (!grid->cells || !grid->links)
        return luaL_error(L, "not enough memory");
    forget(grid);
    return 1;
}

int luaopen_native_space(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"walk", walk_grid}, {"valid", valid}, {"__gc", release}, {NULL, NULL}};
    luaL_newmetatable(L, "native.space");
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    lua_pushcfunction(L, new_grid);
    return 1;
}
