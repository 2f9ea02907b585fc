/* What rules see of routines: their figures, sizes, callers and callees. */
#include "advice/api.h"
#include "advice/views.h"

static void push_routine(lua_State *lua, const struct views *views,
                         const struct routine_summary *row)
{
    const struct routine *routine = row->routine;
    const char *implementation = views->libraries[routine->library].implementation;

    lua_createtable(lua, 0, 16);
    api__set_count(lua, "id", row->tally.routine);
    api__set_text(lua, "name", routine->name);
    api__set_text(lua, "group", routine->group);
    api__set_text(lua, "library", views->whole->profile->libraries->pdata[routine->library]);
    api__set_text(lua, "implementation", *implementation ? implementation : "unknown");
    api__set_count(lua, "calls", row->tally.calls);
    api__set_count(lua, "own_calls", row->program_calls);
    api__set_flag(lua, "complete", row->complete);
    api__set_seconds(lua, "total_s", row->total.ns);
    api__set_seconds(lua, "self_s", row->self.ns);
    api__set_flag(lua, "exact", row->total.quality == QUALITY_EXACT);
    api__set_count(lua, "timed_calls", row->tally.timed_calls);
    api__set_seconds(lua, "timed_s", row->tally.total_ns);
    if (row->threads)
        api__set_count(lua, "threads", row->threads);
}

static void free_summary(void *summary)
{
    summary__free(summary);
}

static int list_routines(lua_State *lua)
{
    struct inquiry *inquiry = inquiry__enter(lua);
    const struct process *process = api__process(lua, 1);
    const struct summary *summary = inquiry->whole;

    if (process) {
        sandbox__begin_work(lua);
        summary = inquiry__hold(inquiry, summary__of_process(summary, process), free_summary);
        sandbox__end_work(lua);
    }
    lua_newtable(lua);
    for (guint i = 0; i < summary->routines->len; i++) {
        push_routine(lua, inquiry->views, summary->routines->pdata[i]);
        api__append(lua);
    }
    return 1;
}

static const struct routine_parts *parts_of(lua_State *lua)
{
    return &inquiry__enter(lua)->views->breakdown->parts[api__routine(lua, 1)->tally.routine];
}

static void set_sizes(lua_State *lua, const struct shape *shape)
{
    const char *name = shape->names;

    lua_newtable(lua);
    for (int i = 0; i < SHAPE_SIZES && *name && shape->kind <= SHAPE_BUCKETED; i++) {
        size_t length = strcspn(name, " ");

        lua_pushlstring(lua, name, length);
        lua_pushinteger(lua, (lua_Integer)shape->sizes[i]);
        lua_rawset(lua, -3);
        name += length + (name[length] == ' ');
    }
    lua_setfield(lua, -2, "sizes");
}

/* Samples cannot tell sizes, so a routine's time is dealt out as that of its counted calls is. */
static double weight_of(const struct shape_summary *summary)
{
    const struct shape *shape = &summary->shape;

    if (!summary->row->tally.timed_calls)
        return shape->flops + (double)shape->calls;
    return (double)shape->total_ns * (double)shape->calls / (double)MAX(shape->timed_calls, 1);
}

static int list_shapes(lua_State *lua)
{
    const GList *item = parts_of(lua)->shapes;
    double weights = 0;

    for (const GList *other = item; other; other = other->next)
        weights += weight_of(other->data);
    for (lua_newtable(lua); item; item = item->next) {
        const struct shape_summary *summary = item->data;
        const struct shape *shape = &summary->shape;

        lua_createtable(lua, 0, 8);
        api__set_text(lua, "kind", shape_kind__name(shape->kind));
        api__set_text(lua, "text",
                      inquiry__hold(sandbox__context(lua), shape__describe(shape), g_free));
        api__set_text(lua, "options", shape->options);
        set_sizes(lua, shape);
        api__set_count(lua, "calls", shape->calls);
        api__set_number(lua, "total_s",
                        (double)summary->row->total.ns / 1e9 * weight_of(summary) /
                            MAX(weights, 1));
        api__set_number(lua, "flops", shape->flops);
        api__append(lua);
    }
    return 1;
}

static void set_part(lua_State *lua, const struct call_part *part)
{
    api__set_count(lua, "calls", part->calls);
    api__set_seconds(lua, "total_s", part->time.ns);
}

static int list_sites(lua_State *lua)
{
    const GList *item = parts_of(lua)->callers;

    for (lua_newtable(lua); item; item = item->next) {
        const struct caller_summary *caller = item->data;

        if (!caller->place)
            continue;
        api__push_site(lua, caller->part.row->routine->name, caller->place);
        set_part(lua, &caller->part);
        api__append(lua);
    }
    return 1;
}

static int list_callees(lua_State *lua)
{
    const GList *item = parts_of(lua)->callees;
    const struct inquiry *inquiry = sandbox__context(lua);

    for (lua_newtable(lua); item; item = item->next) {
        const struct call_edge *edge = item->data;

        lua_createtable(lua, 0, 3);
        push_routine(lua, inquiry->views, edge->part.row);
        lua_setfield(lua, -2, "routine");
        set_part(lua, &edge->part);
        api__append(lua);
    }
    return 1;
}

static int list_durations(lua_State *lua)
{
    const struct tally *tally = &api__routine(lua, 1)->tally;

    lua_newtable(lua);
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
        uint64_t middle_ns = (3ULL << (HISTOGRAM_SHIFT + i)) / 4;

        if (!tally->histogram[i])
            continue;
        lua_createtable(lua, 0, 2);
        api__set_seconds(lua, "each_s", CLAMP(middle_ns, tally->min_ns, tally->max_ns));
        api__set_count(lua, "calls", tally->histogram[i]);
        api__append(lua);
    }
    return 1;
}

static void append_messages(lua_State *lua, const struct mpi_call_summary *call)
{
    for (guint i = 0; call->sizes && i < call->sizes->len; i++) {
        const struct mpi_size_summary *size =
            &g_array_index(call->sizes, struct mpi_size_summary, i);

        lua_createtable(lua, 0, 5);
        api__set_text(lua, "routine", call->name);
        api__set_count(lua, "bytes", size->bytes);
        api__set_count(lua, "most_bytes", mpi_size__end(size->bytes));
        api__set_count(lua, "calls", size->traffic.calls.value);
        api__set_seconds(lua, "total_s", size->traffic.time.ns);
        api__append(lua);
    }
}

static int list_messages(lua_State *lua)
{
    const struct mpi_summary *mpi = inquiry__enter(lua)->views->mpi;

    lua_newtable(lua);
    for (guint i = 0; mpi && i < mpi->totals.by_call->len; i++)
        append_messages(lua, mpi->totals.by_call->pdata[i]);
    return 1;
}

void api_routines__extend(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"routines", list_routines},
        {"shapes", list_shapes},
        {"sites", list_sites},
        {"callees", list_callees},
        {"durations", list_durations},
        {"messages", list_messages},
        {NULL, NULL},
    };
    const struct inquiry *inquiry = sandbox__context(lua);

    luaL_setfuncs(lua, functions, 0);
    api__set_seconds(lua, "run_s", inquiry->whole->run_ns);
    api__set_seconds(lua, "wall_s", inquiry->whole->wall_ns);
}
