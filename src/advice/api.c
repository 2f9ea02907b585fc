#include "advice/api.h"

#include "advice/views.h"
#include "profile/amount.h"

void api__set_text(lua_State *lua, const char *key, const char *text)
{
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, key);
}

void api__set_count(lua_State *lua, const char *key, uint64_t count)
{
    lua_pushinteger(lua, (lua_Integer)MIN(count, AMOUNT_MAX));
    lua_setfield(lua, -2, key);
}

void api__set_number(lua_State *lua, const char *key, double number)
{
    lua_pushnumber(lua, number);
    lua_setfield(lua, -2, key);
}

void api__set_seconds(lua_State *lua, const char *key, uint64_t ns)
{
    api__set_number(lua, key, (double)ns / 1e9);
}

void api__set_flag(lua_State *lua, const char *key, bool flag)
{
    lua_pushboolean(lua, flag);
    lua_setfield(lua, -2, key);
}

void api__append(lua_State *lua)
{
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
}

int api__field(lua_State *lua, int table, const char *key)
{
    table = lua_absindex(lua, table);
    luaL_checkstack(lua, 2, NULL);
    lua_pushstring(lua, key);
    return lua_rawget(lua, table);
}

const char *api__text_field(lua_State *lua, int table, const char *key, bool required)
{
    int type = api__field(lua, table, key);

    if (type != LUA_TSTRING && (required || type != LUA_TNIL))
        luaL_error(lua, "'%s' must be a string, not %s", key, lua_typename(lua, type));
    return lua_tostring(lua, -1);
}

/* The `id`, below `count`, of a table that the API gave. `what` is as "a routine". */
static guint check_id(lua_State *lua, int table, guint count, const char *what)
{
    if (!lua_istable(lua, table))
        return luaL_error(lua, "%s is expected, not %s", what, luaL_typename(lua, table));
    api__field(lua, table, "id");

    lua_Integer id = lua_isinteger(lua, -1) ? lua_tointeger(lua, -1) : -1;
    if (id < 0 || id >= count)
        return luaL_error(lua, "%s is expected, as `profile` gives it", what);
    lua_pop(lua, 1);
    return id;
}

void api__push_site(lua_State *lua, const char *routine, const struct place *place)
{
    struct inquiry *inquiry = sandbox__context(lua);
    const struct profile *profile = inquiry->whole->profile;

    lua_createtable(lua, 0, 8);
    api__set_text(lua, "routine", routine);
    api__set_text(lua, "where", inquiry__hold(inquiry, place__describe(place, profile), g_free));
    api__set_text(lua, "caller", place->function);
    api__set_text(lua, "source", place->source);
    if (place->line)
        api__set_count(lua, "line", place->line);
    api__set_flag(lua, "own", views__is_own(inquiry->views, place));
}

const struct process *api__process(lua_State *lua, int argument)
{
    const struct inquiry *inquiry = sandbox__context(lua);
    const GPtrArray *processes = inquiry->whole->profile->processes;

    if (lua_isnoneornil(lua, argument))
        return NULL;
    return processes->pdata[check_id(lua, argument, processes->len, "a process")];
}

const struct routine_summary *api__routine(lua_State *lua, int argument)
{
    const struct inquiry *inquiry = sandbox__context(lua);
    const struct routine_summary *row =
        inquiry->views
            ->rows[check_id(lua, argument, inquiry->whole->profile->routines->len, "a routine")];

    if (!row)
        luaL_error(lua, "a routine is expected, as `profile` gives it");
    return row;
}
