/* What rules with needs = "trace" see of the waits between ranks. */
#include "advice/api.h"
#include "advice/waits.h"
#include "profile/amount.h"

/* Of one pattern. The rest lose less than a hundredth of its time each. */
#define MOST_LISTED 100

bool api_trace__prepare(struct inquiry *inquiry)
{
    if (!inquiry->waits) {
        struct waits *waits = inquiry->waits = waits__find(inquiry->whole->profile);

        for (guint i = 0; i < waits->notes->len; i++)
            g_ptr_array_add(inquiry->advice->notes, g_strdup(waits->notes->pdata[i]));
        claims__expect_waits(inquiry->claims, waits->groups->len);
    }
    return profile__has_trace(inquiry->whole->profile);
}

static void set_site(lua_State *lua, const char *key, struct trace_site site)
{
    const struct profile *profile = ((struct inquiry *)sandbox__context(lua))->whole->profile;
    static const struct place nowhere = {.library = PROFILE_NONE};

    if (site.routine == PROFILE_NONE)
        return;
    api__push_site(lua, ((const struct routine *)profile->routines->pdata[site.routine])->name,
                   site.place == PROFILE_NONE ? &nowhere : profile->places->pdata[site.place]);
    lua_setfield(lua, -2, key);
}

static int longest_first(const void *left, const void *right)
{
    const struct rank_time *one = left, *other = right;

    return amount__larger_first(one->ns, other->ns) ?: one->rank - other->rank;
}

static void set_ranks(lua_State *lua, const char *key, GHashTable *times)
{
    sandbox__begin_work(lua);

    GList *sorted = g_list_sort(g_hash_table_get_values(times), longest_first);
    inquiry__hold(sandbox__context(lua), sorted, (GDestroyNotify)g_list_free);
    sandbox__end_work(lua);
    lua_newtable(lua);
    for (const GList *each = sorted; each; each = each->next) {
        lua_pushinteger(lua, ((const struct rank_time *)each->data)->rank);
        api__append(lua);
    }
    lua_setfield(lua, -2, key);
}

static void push_group(lua_State *lua, const struct wait_group *group, guint id)
{
    lua_newtable(lua);
    api__set_count(lua, "id", id);
    api__set_seconds(lua, "total_s", group->ns);
    api__set_seconds(lua, "longest_s", group->longest_ns);
    api__set_count(lua, "calls", group->count);
    if (group->bytes >= 0)
        api__set_count(lua, "bytes", group->bytes);
    set_site(lua, "site", group->site);
    set_site(lua, "cause", group->cause);
    set_site(lua, "third", group->third);
    if (group->third.routine != PROFILE_NONE)
        api__set_count(lua, "third_rank", group->third_rank);
    set_ranks(lua, "ranks", group->ranks);
    set_ranks(lua, "causes", group->causes);
}

static int list_waits(lua_State *lua)
{
    const struct waits *waits = inquiry__enter(lua)->waits;
    enum pattern pattern = luaL_checkoption(lua, 1, NULL, pattern_names);

    lua_newtable(lua);
    for (guint i = 0; i < waits->groups->len && lua_rawlen(lua, -1) < MOST_LISTED; i++) {
        const struct wait_group *group = waits->groups->pdata[i];

        if (group->pattern == pattern) {
            push_group(lua, group, i);
            api__set_flag(lua, "partial", waits->is_partial);
            api__append(lua);
        }
    }
    return 1;
}

void api_trace__extend(lua_State *lua)
{
    lua_pushcfunction(lua, list_waits);
    lua_setfield(lua, -2, "waits");
}
