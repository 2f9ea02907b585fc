/* How rules claim time and report what they found. */
#include "advice/api.h"
#include "advice/draft.h"
#include "advice/waits.h"
#include "profile/amount.h"

#include <math.h>

#define CLAIM "claim"
#define MOST_FINDINGS 1000 /* of one rule, like the next */
#define MOST_NOTES 100
#define MOST_SITES 20
#define MOST_RANKS (1 << 20)

static uint64_t check_seconds(lua_State *lua, int index, const char *what)
{
    double seconds = lua_tonumber(lua, index);

    if (lua_type(lua, index) != LUA_TNUMBER || !isfinite(seconds))
        luaL_error(lua, "%s must be a finite number of seconds", what);
    return amount__from_real(round(seconds * 1e9));
}

/* ---- Claims ---- */

static int charge(lua_State *lua, int first, uint32_t wait)
{
    struct inquiry *inquiry = inquiry__enter(lua);
    struct claim *claim = luaL_checkudata(lua, 1, CLAIM);
    const char *routine = luaL_optstring(lua, first, NULL);
    uint64_t ns = check_seconds(lua, first + 1, "the time claimed"), before_ns = claim->ns;

    if (!claim->number)
        return luaL_error(lua, "the claim has been reported already");
    sandbox__begin_work(lua);

    bool charged = claims__charge(inquiry->claims, claim, routine, wait, ns);
    sandbox__end_work(lua);
    if (!charged)
        return luaL_error(lua, "the rule makes too many claims");
    lua_pushnumber(lua, (double)(claim->ns - before_ns) / 1e9);
    return 1;
}

static int claim_time(lua_State *lua)
{
    return charge(lua, 2, NO_WAIT);
}

static int claim_wait(lua_State *lua)
{
    const struct inquiry *inquiry = sandbox__context(lua);
    lua_Integer wait = luaL_checkinteger(lua, 2);

    luaL_argcheck(lua, wait >= 0 && wait < claims__waits(inquiry->claims), 2, "no such wait");
    return charge(lua, 3, wait);
}

static int claim_seconds(lua_State *lua)
{
    lua_pushnumber(lua, (double)((struct claim *)luaL_checkudata(lua, 1, CLAIM))->ns / 1e9);
    return 1;
}

static int new_claim(lua_State *lua)
{
    struct claim claim = claims__open(inquiry__enter(lua)->claims);

    *(struct claim *)lua_newuserdatauv(lua, sizeof(claim), 0) = claim;
    luaL_setmetatable(lua, CLAIM);
    return 1;
}

static int claimed(lua_State *lua)
{
    const struct claims *claims = inquiry__enter(lua)->claims;

    lua_pushnumber(lua, (double)claims__claimed(claims, luaL_checkstring(lua, 1)) / 1e9);
    return 1;
}

/* ---- Findings ---- */

static void read_rank(lua_State *lua, struct draft *draft)
{
    lua_Integer number = lua_isinteger(lua, -1) ? lua_tointeger(lua, -1) : -1;
    int rank = (int)number;

    if (number < 0 || number > G_MAXINT)
        luaL_error(lua, "'ranks' must hold integers from 0 up");
    g_array_append_val(draft->finding->ranks, rank);
}

static void read_routine(lua_State *lua, struct draft *draft)
{
    g_array_append_vals(draft->routines, &api__routine(lua, -1)->tally.routine, 1);
}

static void read_site(lua_State *lua, struct draft *draft)
{
    int site = lua_gettop(lua);

    if (!lua_istable(lua, site))
        luaL_error(lua, "'sites' must hold sites, not %s", luaL_typename(lua, site));

    const char *routine = api__text_field(lua, site, "routine", true);
    const char *where = api__text_field(lua, site, "where", true);
    struct place place = {.function = (char *)api__text_field(lua, site, "caller", false),
                          .source = (char *)api__text_field(lua, site, "source", false)};
    api__field(lua, site, "line");
    place.line = CLAMP(lua_tointeger(lua, -1), 0, G_MAXINT);
    finding__add_site(draft->finding, routine, where, &place);
}

/* Reads the first `most` of a list that may be absent. */
static void read_list(lua_State *lua, const char *key, lua_Unsigned most,
                      void (*read)(lua_State *, struct draft *), struct draft *draft)
{
    int type = api__field(lua, 1, key), list = lua_gettop(lua);

    if (type != LUA_TNIL && type != LUA_TTABLE)
        luaL_error(lua, "'%s' must be a list, not %s", key, lua_typename(lua, type));
    for (lua_Unsigned i = 1, count = MIN(lua_rawlen(lua, list), most); i <= count; i++) {
        lua_rawgeti(lua, list, (lua_Integer)i);
        read(lua, draft);
        lua_settop(lua, list);
    }
}

static void read_loss(lua_State *lua, struct draft *draft)
{
    const struct waits *waits = ((const struct inquiry *)sandbox__context(lua))->waits;
    struct figure *lost = &draft->finding->lost;
    bool stated = api__field(lua, 1, "measured") != LUA_TNIL, measured = lua_toboolean(lua, -1);
    int type = api__field(lua, 1, "lost");
    struct claim *claim = luaL_testudata(lua, -1, CLAIM);

    if (claim && !claim->number)
        luaL_error(lua, "the claim has been reported already");
    if (claim) {
        lost->ns = claim->ns;
        measured = stated ? measured : !claim->estimated;
        draft->claim = claim->number;
        claim->number = 0;
    } else if (type != LUA_TNIL) {
        lost->ns = check_seconds(lua, -1, "'lost', unless it is a claim,");
    }
    lost->quality = measured ? QUALITY_EXACT : QUALITY_ESTIMATE;
    if (measured && claim && !claim->estimated && waits && waits->is_partial)
        lost->quality = QUALITY_LOWER_BOUND;
    if (type == LUA_TNIL)
        lost->quality = QUALITY_UNKNOWN;
}

/* A misspelt field would otherwise leave the finding without its time or its sites. */
static void check_keys(lua_State *lua)
{
    static const char *const known[] = {"lost",  "measured", "evidence", "advice",
                                        "ranks", "sites",    "routines", NULL};

    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1)) {
        const char *key = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "?";

        if (!g_strv_contains(known, key))
            luaL_error(lua, "a finding has no field '%s'", key);
    }
}

static int report(lua_State *lua)
{
    struct inquiry *inquiry = inquiry__enter(lua);
    struct draft *draft = inquiry__hold(inquiry, draft__new(), draft__free);

    luaL_checktype(lua, 1, LUA_TTABLE);
    if (inquiry->drafts->len >= MOST_FINDINGS)
        return luaL_error(lua, "a rule may report at most %d findings", MOST_FINDINGS);
    check_keys(lua);
    draft->finding->evidence = draft__text(api__text_field(lua, 1, "evidence", true));
    draft->finding->advice = draft__text(api__text_field(lua, 1, "advice", true));
    read_list(lua, "ranks", MOST_RANKS, read_rank, draft);
    read_list(lua, "sites", MOST_SITES, read_site, draft);
    read_list(lua, "routines", inquiry->whole->routines->len, read_routine, draft);
    inquiry->listed += draft->finding->ranks->len + draft->routines->len;
    if (inquiry->listed > inquiry->limits.bytes / sizeof(int))
        return luaL_error(lua, "the rule's findings list too many ranks and routines");
    read_loss(lua, draft);
    g_ptr_array_add(inquiry->drafts, g_memdup2(draft, sizeof(*draft)));
    *draft = (struct draft){0};
    return 0;
}

static int note(lua_State *lua)
{
    struct inquiry *inquiry = inquiry__enter(lua);
    const char *text = luaL_checkstring(lua, 1);

    if (inquiry->notes->len < MOST_NOTES)
        g_ptr_array_add(inquiry->notes, draft__text(text));
    return 0;
}

void api_findings__extend(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        {"time", claim_time}, {"wait", claim_wait}, {"seconds", claim_seconds}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"claim", new_claim}, {"claimed", claimed}, {"report", report},
        {"note", note},       {NULL, NULL},
    };

    luaL_setfuncs(lua, functions, 0);
    luaL_newmetatable(lua, CLAIM);
    /* Out of a rule's reach, which could add a finalizer to it. */
    api__set_flag(lua, "__metatable", false);
    lua_newtable(lua);
    luaL_setfuncs(lua, methods, 0);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);
}
