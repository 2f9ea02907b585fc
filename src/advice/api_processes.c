/* What rules see of processes and their libraries. */
#include "advice/api.h"
#include "advice/views.h"
#include "profile/amount.h"
#include "profile/balance.h"
#include "profile/pack.h"
#include "profile/process.h"

/* Shares are shares of these threads' time. */
static bool is_of_run(const struct process *process, const struct thread *thread)
{
    return thread__is_used(thread) && !process__is_worker(process, thread);
}

static void set_run(lua_State *lua, const struct process *process)
{
    uint64_t ns = 0, threads = 0;

    sandbox__begin_work(lua);
    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];

        if (is_of_run(process, thread)) {
            amount__add(&ns, thread->run_ns);
            amount__add(&threads, thread->count);
        }
    }
    sandbox__end_work(lua);
    api__set_seconds(lua, "run_s", ns);
    api__set_count(lua, "threads", threads);
}

static uint64_t time_inside(const struct thread *thread)
{
    g_autoptr(GArray) tallies = thread__tallies(thread);
    uint64_t ns = 0;

    for (guint i = 0; i < tallies->len; i++)
        amount__add(
            &ns, figure__self(&g_array_index(tallies, struct tally, i), (struct conditions){0}).ns);
    for (guint i = 0; i < thread->untied->len; i++)
        amount__add(&ns, g_array_index(thread->untied, struct library_time, i).time.ns);
    return ns;
}

static void set_usage(lua_State *lua, const struct process *process)
{
    const struct usage *usage = &process->usage;

    if (!usage->life_ns || !process->processors)
        return;
    lua_createtable(lua, 0, 4);
    api__set_text(lua, "processors", process->processors);
    api__set_seconds(lua, "life_s", usage->life_ns);
    api__set_seconds(lua, "cpu_s", amount__sum(usage->user_ns, usage->system_ns));
    api__set_seconds(lua, "queued_s", usage->queued_ns);
    lua_setfield(lua, -2, "usage");
}

/* A time that is a lower bound may lack as much as the longest gap in which nothing was sampled. */
static uint64_t error_of(const struct process *process, struct figure time)
{
    uint64_t blind_ns = 0;

    for (guint i = 0; time.quality == QUALITY_LOWER_BOUND && i < process->gaps->len; i++) {
        const struct gap *gap = &g_array_index(process->gaps, struct gap, i);

        if (!gap->sampled)
            blind_ns = MAX(blind_ns, gap->length_ns);
    }
    return amount__sum(time.error_ns, blind_ns);
}

static void set_mpi(lua_State *lua, const struct mpi_rank_summary *rank)
{
    enum quality quality = rank->traffic.time.quality;

    lua_createtable(lua, 0, 4);
    api__set_count(lua, "launch", rank->launch + 1);
    api__set_seconds(lua, "wall_s", rank->wall_ns);
    api__set_seconds(lua, "inside_s", rank->traffic.time.ns);
    api__set_seconds(lua, "error_s", error_of(rank->process, rank->traffic.time));
    api__set_flag(lua, "partial", quality == QUALITY_UNKNOWN || rank->span_ns > rank->wall_ns);
    lua_setfield(lua, -2, "mpi");
}

static void push_process(lua_State *lua, const struct views *views, guint id)
{
    const struct profile *profile = views->whole->profile;
    const struct process *process = profile->processes->pdata[id];
    const struct mpi_rank_summary *rank = g_hash_table_lookup(views->ranks, process);

    lua_createtable(lua, 0, 12);
    api__set_count(lua, "id", id);
    api__set_count(lua, "pid", MAX(process->pid, 0));
    api__set_count(lua, "count", process->count);
    api__set_text(lua, "comm", process->comm ?: "");
    api__set_text(lua, "host", process->host ?: "");
    api__set_text(lua, "job", process->job);
    if (process->rank >= 0)
        api__set_count(lua, "rank", process->rank);
    api__set_number(lua, "started_s", process__started(process, profile));
    api__set_seconds(lua, "wall_s", process->wall_ns);
    set_run(lua, process);
    set_usage(lua, process);
    if (rank)
        set_mpi(lua, rank);
}

/* Its upvalue is the next process's place. */
static int next_process(lua_State *lua)
{
    const struct inquiry *inquiry = inquiry__enter(lua);
    const GPtrArray *processes = inquiry->whole->profile->processes;
    guint id = lua_tointeger(lua, lua_upvalueindex(1));

    while (id < processes->len && !balance__takes_part(processes->pdata[id]))
        id++;
    if (id >= processes->len)
        return 0;
    lua_pushinteger(lua, id + 1);
    lua_replace(lua, lua_upvalueindex(1));
    push_process(lua, inquiry->views, id);
    return 1;
}

static int each_process(lua_State *lua)
{
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_process, 1);
    return 1;
}

static const struct process *check_process(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    return api__process(lua, 1);
}

static int list_threads(lua_State *lua)
{
    const struct process *process = check_process(lua);

    lua_newtable(lua);
    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];

        if (thread->count != 1 || !is_of_run(process, thread))
            continue;
        sandbox__begin_work(lua);

        uint64_t inside_ns = time_inside(thread);
        sandbox__end_work(lua);
        lua_createtable(lua, 0, 3);
        api__set_count(lua, "tid", MAX(thread->tid, 0));
        api__set_seconds(lua, "run_s", thread->run_ns);
        api__set_seconds(lua, "inside_s", inside_ns);
        api__append(lua);
    }
    return 1;
}

static int list_libraries(lua_State *lua)
{
    struct inquiry *inquiry = inquiry__enter(lua);
    const struct profile *profile = inquiry->whole->profile;
    const GArray *listed =
        inquiry__hold(inquiry, process__list_details(check_process(lua), DETAIL_MAPPED_LIBRARY),
                      (GDestroyNotify)g_array_unref);

    lua_newtable(lua);
    for (guint i = 0; i < listed->len; i++) {
        const struct mapped_library *mapped = &g_array_index(listed, struct mapped_library, i);

        lua_createtable(lua, 0, 2);
        api__set_text(lua, "path", profile->libraries->pdata[mapped->library]);
        api__set_text(lua, "implementation", mapped->implementation);
        api__append(lua);
    }
    return 1;
}

void api_processes__extend(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"processes", each_process},
                                         {"threads", list_threads},
                                         {"libraries", list_libraries},
                                         {NULL, NULL}};

    luaL_setfuncs(lua, functions, 0);
}
