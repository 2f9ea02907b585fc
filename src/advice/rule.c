#include "advice/rule.h"

#include "advice/api.h"

#include <math.h>

#define DEFAULT_ORDER 50
#define LONGEST_TITLE 100
#define LONGEST_DESCRIPTION 2000

static const char helpers[] =
#include "advice/peak.inc"
    ;

/* Pushes what the rule's file returns. */
static void evaluate(lua_State *lua)
{
    if (luaL_loadbufferx(lua, helpers, sizeof(helpers) - 1, "=peak", "t") != LUA_OK)
        lua_error(lua);
    lua_call(lua, 0, 1);
    lua_setglobal(lua, "peak");
    sandbox__evaluate(lua);
}

static int read_fields(lua_State *lua)
{
    struct rule *rule = ((struct inquiry *)sandbox__context(lua))->rule;

    evaluate(lua);
    if (lua_isboolean(lua, 1) && !lua_toboolean(lua, 1))
        return 0;
    if (!lua_istable(lua, 1) || api__field(lua, 1, "detect") != LUA_TFUNCTION)
        return luaL_error(lua, "the file must return a table with a function 'detect'");

    const char *title = api__text_field(lua, 1, "title", false);
    const char *description = api__text_field(lua, 1, "description", true);
    const char *needs = api__text_field(lua, 1, "needs", false);
    int type = api__field(lua, 1, "order");
    if (type != LUA_TNIL && (type != LUA_TNUMBER || isnan(lua_tonumber(lua, -1))))
        return luaL_error(lua, "'order' must be a number");
    if (needs && !g_str_equal(needs, "trace"))
        return luaL_error(lua, "'needs' cannot be \"%s\"; use \"trace\", or leave it out", needs);
    rule->order = type == LUA_TNIL ? DEFAULT_ORDER : lua_tonumber(lua, -1);
    rule->needs_trace = needs;
    rule->title = g_strndup(title ?: rule->file->name, LONGEST_TITLE);
    rule->description = g_strndup(description, LONGEST_DESCRIPTION);
    return 0;
}

static int detect(lua_State *lua)
{
    const struct rule *rule = ((struct inquiry *)sandbox__context(lua))->rule;

    evaluate(lua);
    lua_getfield(lua, 1, "detect");
    lua_newtable(lua);
    api_routines__extend(lua);
    api_processes__extend(lua);
    api_findings__extend(lua);
    if (rule->needs_trace)
        api_trace__extend(lua);
    lua_call(lua, 1, 0);
    return 0;
}

static char *run(struct rule *rule, struct inquiry *inquiry, lua_CFunction body)
{
    inquiry->rule = rule;

    char *failure = sandbox__run(&rule->file->script, inquiry->limits, body, inquiry);
    inquiry__release(inquiry);
    inquiry->rule = NULL;
    return failure;
}

char *rule__read(struct rule *rule, struct inquiry *inquiry)
{
    return g_strdup(rule->file->failure) ?: run(rule, inquiry, read_fields);
}

char *rule__run(struct rule *rule, struct inquiry *inquiry)
{
    return run(rule, inquiry, detect);
}

void rule__clear(void *data)
{
    struct rule *rule = data;

    g_free(rule->title);
    g_free(rule->description);
}
