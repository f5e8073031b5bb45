/* native.sqlite: SQLite for Lua. A failure gives nil, a message, and whether it was a failure to write. */
#include "runtime/tune/base/modules.h"
#include "sql_functions.h"

#include <stdbool.h>
#include <string.h>

enum { BUSY_MILLISECONDS = 60000 };

struct connection {
    sqlite3 *db;
    sqlite3_stmt *statement; /* the latest, kept for reuse and so that a Lua error cannot leak it */
};

static int fail(lua_State *L, const struct connection *connection)
{
    int code = sqlite3_extended_errcode(connection->db);
    lua_pushnil(L);
    lua_pushstring(L, sqlite3_errmsg(connection->db));
    lua_pushboolean(L, code == SQLITE_FULL || code == SQLITE_READONLY || code == SQLITE_READONLY_DIRECTORY ||
                           code == SQLITE_IOERR_WRITE || code == SQLITE_IOERR_FSYNC ||
                           code == SQLITE_IOERR_TRUNCATE);
    return 3;
}

static int close_connection(lua_State *L)
{
    struct connection *connection = luaL_checkudata(L, 1, "native.sqlite");
    sqlite3_finalize(connection->statement);
    sqlite3_close(connection->db);
    *connection = (struct connection){0};
    return 0;
}

/* Binds each :name to that field of the table at index 3; an absent one is NULL. */
static bool bind_fields(lua_State *L, sqlite3_stmt *statement)
{
    int code = SQLITE_OK;
    for (int i = 1; code == SQLITE_OK && i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i);
        int type = lua_getfield(L, 3, name ? name + 1 : "");
        if (type == LUA_TSTRING)
            code = sqlite3_bind_text64(statement, i, lua_tostring(L, -1), lua_rawlen(L, -1), SQLITE_TRANSIENT,
                                       SQLITE_UTF8);
        else if (lua_isinteger(L, -1))
            code = sqlite3_bind_int64(statement, i, lua_tointeger(L, -1));
        else if (type == LUA_TNUMBER)
            code = sqlite3_bind_double(statement, i, lua_tonumber(L, -1));
        else if (type != LUA_TNIL)
            luaL_error(L, "SQL takes text and numbers, but %s is a %s", name, luaL_typename(L, -1));
        lua_pop(L, 1);
    }
    return code == SQLITE_OK;
}

static void push_column(lua_State *L, sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER)
        lua_pushinteger(L, sqlite3_column_int64(statement, column));
    else if (type == SQLITE_FLOAT)
        lua_pushnumber(L, sqlite3_column_double(statement, column));
    else
        lua_pushstring(L, (const char *)sqlite3_column_text(statement, column));
}

/* Hands a row's values to the function at index 4, or else adds the row to the list at index 5. */
static void deliver_row(lua_State *L, sqlite3_stmt *statement)
{
    int count = sqlite3_column_count(statement);
    if (!lua_isnil(L, 4)) {
        luaL_checkstack(L, count + 1, "too many columns");
        lua_pushvalue(L, 4);
        for (int i = 0; i < count; i++)
            push_column(L, statement, i);
        lua_call(L, count, 0);
        return;
    }
    lua_createtable(L, 0, count);
    for (int i = 0; i < count; i++) {
        push_column(L, statement, i);
        lua_setfield(L, -2, sqlite3_column_name(statement, i));
    }
    lua_rawseti(L, 5, (lua_Integer)lua_rawlen(L, 5) + 1);
}

/* Readies the first statement of `sql`, and moves `sql` past it. */
static bool prepare(struct connection *connection, const char **sql)
{
    if (connection->statement && strcmp(sqlite3_sql(connection->statement), *sql) == 0) {
        sqlite3_reset(connection->statement);
        sqlite3_clear_bindings(connection->statement);
        *sql += strlen(*sql);
        return true;
    }
    sqlite3_finalize(connection->statement);
    return sqlite3_prepare_v2(connection->db, *sql, -1, &connection->statement, sql) == SQLITE_OK;
}

/* connection:run(sql, fields, visit): runs each statement, and lists or visits the rows that they give */
static int run(lua_State *L)
{
    struct connection *connection = luaL_checkudata(L, 1, "native.sqlite");
    const char *sql = luaL_checkstring(L, 2);
    lua_settop(L, 4);
    lua_newtable(L);
    while (*sql) {
        if (!prepare(connection, &sql))
            return fail(L, connection);
        if (!connection->statement)
            break;
        int code = bind_fields(L, connection->statement) ? SQLITE_OK : SQLITE_ERROR;
        while (code != SQLITE_ERROR && (code = sqlite3_step(connection->statement)) == SQLITE_ROW)
            deliver_row(L, connection->statement);
        if (code != SQLITE_DONE)
            return fail(L, connection);
    }
    return 1;
}

/* open(path) */
static int open_connection(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    struct connection *connection = lua_newuserdatauv(L, sizeof *connection, 0);
    *connection = (struct connection){0};
    luaL_setmetatable(L, "native.sqlite");
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &connection->db, flags, NULL) != SQLITE_OK ||
        add_sql_functions(connection->db) != SQLITE_OK)
        return fail(L, connection);
    sqlite3_db_config(connection->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_busy_timeout(connection->db, BUSY_MILLISECONDS);
    return 1;
}

int luaopen_native_sqlite(lua_State *L)
{
    static const luaL_Reg methods[] = {{"run", run}, {"__gc", close_connection}, {NULL, NULL}};
    luaL_newmetatable(L, "native.sqlite");
    luaL_setfuncs(L, methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
    lua_pushcfunction(L, open_connection);
    return 1;
}
