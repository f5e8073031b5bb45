/* native.gaussian: Gaussian-process regression over a growing pool of candidates.
 *
 * A candidate is a list of features. With K = L L' the covariance of the observed candidates, each
 * candidate keeps its projection L^-1 k, to which an observation adds one element. So choosing among
 * N candidates after n observations costs N n operations, even when every observed score has changed.
 *
 * The covariance is a Matern kernel of the features' distance, plus a linear one, by which a feature may
 * itself add to the score with a coefficient that is to be learnt. */
#include "runtime/tune/base/modules.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { LANES = 16, MAX_FEATURES = 288, MAX_OBSERVED = 512 };

/* The variance of a measurement, as a share of the prior's. It also keeps L well conditioned. */
static const float NOISE = 0.01F;

/* Candidates lie side by side, so that the compiler can vectorise over them. */
struct block {
    int projected; /* observations that the projections and variances take into account */
    int fit;       /* the fit to which the means belong */
    bool open[LANES];
    float expected[LANES]; /* before any observation */
    float mean[LANES], variance[LANES];
    float projection[MAX_OBSERVED][LANES];
    float feature[][LANES];
};

struct observation {
    float feature[MAX_FEATURES];
    float factor[MAX_OBSERVED]; /* its row of L */
    float innovation;           /* its element of L^-1 scores */
    float weight;               /* and of K^-1 scores */
};

/* Always at index 1 of the stack. Its user value is the list of blocks. */
struct process {
    int features, candidates, observed, fit;
    float deviation; /* of the prior */
    float slope[MAX_FEATURES], step[MAX_FEATURES], linear[MAX_FEATURES];
    struct observation observation[MAX_OBSERVED];
};

static struct process *check_process(lua_State *L)
{
    return luaL_checkudata(L, 1, "native.gaussian");
}

static float number_at(lua_State *L, int list, int index)
{
    lua_rawgeti(L, list, index + 1);
    float number = (float)lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

static struct block *block_of(lua_State *L, int candidate)
{
    lua_getiuservalue(L, 1, 1);
    lua_rawgeti(L, -1, candidate / LANES + 1);
    struct block *block = lua_touserdata(L, -1);
    lua_pop(L, 2);
    return block;
}

static void add_block(lua_State *L, const struct process *process)
{
    lua_getiuservalue(L, 1, 1);
    size_t feature_bytes = (size_t)process->features * sizeof(float[LANES]);
    struct block *block = lua_newuserdatauv(L, sizeof *block + feature_bytes, 0);
    memset(block->open, 0, sizeof block->open);
    memset(block->expected, 0, sizeof block->expected);
    memset(block->feature, 0, feature_bytes);
    lua_rawseti(L, -2, process->candidates / LANES + 1);
    lua_pop(L, 1);
}

static float squared_gap(float gap, float slope, float step)
{
    return slope * gap * gap + (gap != 0 ? step : 0);
}

/* The Matern 3/2 kernel. */
static float matern(float squared_distance)
{
    float distance = sqrtf(3 * squared_distance);
    return (1 + distance) * expf(-distance);
}

/* The covariance of a block's candidates with one point. */
static void covary(const struct process *process, const struct block *block, const float *point,
                   float *covariance)
{
    float squared[LANES] = {0}, product[LANES] = {0};
    for (int f = 0; f < process->features; f++) {
        float slope = process->slope[f], step = process->step[f], linear = process->linear[f] * point[f];
        for (int lane = 0; lane < LANES; lane++) {
            squared[lane] += squared_gap(block->feature[f][lane] - point[f], slope, step);
            product[lane] += linear * block->feature[f][lane];
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        covariance[lane] = matern(squared[lane]) + product[lane];
}

/* Forgets what the block's candidates have seen of the observations. */
static void reset(const struct process *process, struct block *block)
{
    block->projected = 0;
    block->fit = -1;
    for (int lane = 0; lane < LANES; lane++)
        block->variance[lane] = 1;
    for (int f = 0; f < process->features; f++)
        for (int lane = 0; process->linear[f] > 0 && lane < LANES; lane++)
            block->variance[lane] += process->linear[f] * block->feature[f][lane] * block->feature[f][lane];
}

/* Forward substitution, for the observations that the block has yet to see. */
static void project(const struct process *process, struct block *block)
{
    for (int i = block->projected; i < process->observed; i++) {
        const struct observation *observation = &process->observation[i];
        float rest[LANES];
        covary(process, block, observation->feature, rest);
        for (int j = 0; j < i; j++)
            for (int lane = 0; lane < LANES; lane++)
                rest[lane] -= observation->factor[j] * block->projection[j][lane];
        for (int lane = 0; lane < LANES; lane++) {
            block->projection[i][lane] = rest[lane] / observation->factor[i];
            block->variance[lane] -= block->projection[i][lane] * block->projection[i][lane];
        }
    }
    block->projected = process->observed;
}

static void predict(const struct process *process, struct block *block)
{
    project(process, block);
    if (block->fit == process->fit)
        return;
    float mean[LANES];
    memcpy(mean, block->expected, sizeof mean);
    for (int i = 0; i < process->observed; i++)
        for (int lane = 0; lane < LANES; lane++)
            mean[lane] += process->observation[i].innovation * block->projection[i][lane];
    memcpy(block->mean, mean, sizeof mean);
    block->fit = process->fit;
}

/* process:add(features, expected = 0): the new candidate's number, from 1 */
static int add(lua_State *L)
{
    struct process *process = check_process(L);
    luaL_checktype(L, 2, LUA_TTABLE);
    int lane = process->candidates % LANES;
    if (lane == 0)
        add_block(L, process);
    struct block *block = block_of(L, process->candidates);
    for (int f = 0; f < process->features; f++)
        block->feature[f][lane] = number_at(L, 2, f);
    block->open[lane] = true;
    block->expected[lane] = (float)lua_tonumber(L, 3);
    reset(process, block);
    lua_pushinteger(L, ++process->candidates);
    return 1;
}

/* process:observe(candidate): closes it to `best`, and sets its variance to zero. Its score can come later.
 */
static int observe(lua_State *L)
{
    struct process *process = check_process(L);
    lua_Integer number = luaL_checkinteger(L, 2);
    luaL_argcheck(L, number >= 1 && number <= process->candidates, 2, "no such candidate");
    luaL_argcheck(L, process->observed < MAX_OBSERVED, 1, "too many observations");
    struct block *block = block_of(L, (int)number - 1);
    int lane = ((int)number - 1) % LANES;
    project(process, block);
    struct observation *observation = &process->observation[process->observed];
    for (int f = 0; f < process->features; f++)
        observation->feature[f] = block->feature[f][lane];
    for (int i = 0; i < process->observed; i++)
        observation->factor[i] = block->projection[i][lane];
    observation->factor[process->observed++] = sqrtf(fmaxf(block->variance[lane], 0) + NOISE);
    observation->innovation = observation->weight = 0;
    block->open[lane] = false;
    return 0;
}

struct sums {
    double x, y, xx, xy, yy;
};

static void add_pair(struct sums *sums, double x, double y)
{
    *sums = (struct sums){sums->x + x, sums->y + y, sums->xx + x * x, sums->xy + x * y, sums->yy + y * y};
}

static double correlation(const struct sums *sums, int count)
{
    double spreads = (count * sums->xx - sums->x * sums->x) * (count * sums->yy - sums->y * sums->y);
    return spreads > 0 ? (count * sums->xy - sums->x * sums->y) / sqrt(spreads) : 0;
}

/* Back substitution. */
static void weigh(struct process *process)
{
    for (int i = process->observed; i-- > 0;) {
        float rest = process->observation[i].innovation;
        for (int j = i + 1; j < process->observed; j++)
            rest -= process->observation[j].factor[i] * process->observation[j].weight;
        process->observation[i].weight = rest / process->observation[i].factor[i];
    }
}

/* process:fit(scores): in the order of observation, less what was expected. A hole is taken to be as
 * predicted. Returns the correlation of the scores with what those before each predicted for it. */
static int fit(lua_State *L)
{
    struct process *process = check_process(L);
    luaL_checktype(L, 2, LUA_TTABLE);
    float squares = 0;
    int known = 0;
    struct sums sums = {0};
    for (int i = 0; i < process->observed; i++, lua_pop(L, 1)) {
        struct observation *observation = &process->observation[i];
        observation->innovation = 0;
        if (lua_rawgeti(L, 2, i + 1) != LUA_TNUMBER)
            continue;
        float surprise = (float)lua_tonumber(L, -1);
        for (int j = 0; j < i; j++)
            surprise -= observation->factor[j] * process->observation[j].innovation;
        add_pair(&sums, lua_tonumber(L, -1), lua_tonumber(L, -1) - surprise);
        observation->innovation = surprise / observation->factor[i];
        squares += observation->innovation * observation->innovation;
        known++;
    }
    process->deviation = squares > 0 ? sqrtf(squares / (float)known) : 1;
    process->fit++;
    weigh(process);
    lua_pushnumber(L, correlation(&sums, known));
    return 1;
}

/* process:estimate(features): the mean at a point that is no candidate, in a process with no linear part */
static int estimate(lua_State *L)
{
    const struct process *process = check_process(L);
    luaL_checktype(L, 2, LUA_TTABLE);
    float point[MAX_FEATURES], mean = 0;
    for (int f = 0; f < process->features; f++)
        point[f] = number_at(L, 2, f);
    for (const struct observation *each = process->observation;
         each < process->observation + process->observed; each++) {
        float squared = 0;
        for (int f = 0; f < process->features; f++)
            squared += squared_gap(each->feature[f] - point[f], process->slope[f], process->step[f]);
        mean += each->weight * matern(squared);
    }
    lua_pushnumber(L, mean);
    return 1;
}

/* process:best(boldness): the open candidate with the highest mean + boldness * deviation, if any is open */
static int best(lua_State *L)
{
    const struct process *process = check_process(L);
    float bonus = (float)luaL_checknumber(L, 2) * process->deviation, highest = 0;
    int chosen = 0;
    for (int first = 0; first < process->candidates; first += LANES) {
        struct block *block = block_of(L, first);
        predict(process, block);
        for (int lane = 0; lane < LANES; lane++) {
            float variance = block->variance[lane] > 0 ? block->variance[lane] : 0;
            float upper_bound = block->mean[lane] + bonus * sqrtf(variance);
            if (block->open[lane] && (!chosen || upper_bound > highest)) {
                chosen = first + lane + 1;
                highest = upper_bound;
            }
        }
    }
    lua_pushinteger(L, chosen);
    return chosen ? 1 : 0;
}

/* A field of the table on top of the stack, or 0. */
static float weight_named(lua_State *L, const char *name)
{
    lua_getfield(L, -1, name);
    float number = (float)lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

/* new(weights): for each feature, its slope, step and linear variance, as features.lua describes them */
static int new_process(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    if (lua_rawlen(L, 1) > MAX_FEATURES)
        return luaL_error(L, "a model has at most %d features", MAX_FEATURES);
    struct process *process = lua_newuserdatauv(L, sizeof *process, 1);
    process->features = (int)lua_rawlen(L, 1);
    process->candidates = process->observed = process->fit = 0;
    process->deviation = 1;
    for (int f = 0; f < process->features; f++, lua_pop(L, 1)) {
        lua_rawgeti(L, 1, f + 1);
        process->slope[f] = weight_named(L, "slope");
        process->step[f] = weight_named(L, "step");
        process->linear[f] = weight_named(L, "linear");
    }
    luaL_setmetatable(L, "native.gaussian");
    lua_newtable(L);
    lua_setiuservalue(L, -2, 1);
    return 1;
}

int luaopen_native_gaussian(lua_State *L)
{
    static const luaL_Reg methods[] = {{"add", add},   {"observe", observe},   {"fit", fit},
                                       {"best", best}, {"estimate", estimate}, {NULL, NULL}};
    luaL_newmetatable(L, "native.gaussian");
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    lua_pushcfunction(L, new_process);
    return 1;
}
