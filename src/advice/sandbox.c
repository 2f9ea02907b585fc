#include "advice/sandbox.h"

#include "base/clock.h"

#include <errno.h>
#include <lualib.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

#define TICK_NS (100 * MILLISECOND)
#define TICK_SIGNAL SIGVTALRM
#define LONGEST_CAUSE 400
/* Lua would cut a path to 60 bytes. */
#define CHUNK "rule"

/* Before each of Lua's allocations. A state that was stopped halfway cannot be closed, so all are
 * freed from this list. */
struct block {
    _Alignas(max_align_t) struct block *previous;
    struct block *next;
};

struct sandbox {
    const struct script *script;
    struct limits limits;
    void *context;
    lua_State *lua;
    struct block blocks;
    uint64_t bytes;
    sigjmp_buf stop;
    /* Shared with the signal handler. `activity` is odd during work that must not be stopped. */
    volatile sig_atomic_t ticks_left, overdue;
    volatile unsigned activity, activity_seen;
};

static struct sandbox *volatile running;

static struct sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox;

    lua_getallocf(lua, &sandbox);
    return sandbox;
}

void *sandbox__context(lua_State *lua)
{
    return sandbox_of(lua)->context;
}

void sandbox__begin_work(lua_State *lua)
{
    sandbox_of(lua)->activity++;
}

void sandbox__end_work(lua_State *lua)
{
    sandbox_of(lua)->activity++;
}

/* ---- Memory ---- */

static void *resize(struct sandbox *sandbox, struct block *old, size_t size)
{
    struct block *previous = old ? old->previous : &sandbox->blocks;
    struct block *next = old ? old->next : sandbox->blocks.next;

    if (!size) {
        previous->next = next;
        next->previous = previous;
        free(old);
        return NULL;
    }

    struct block *block = realloc(old, sizeof(*block) + size);
    if (!block)
        return NULL;
    *block = (struct block){previous, next};
    previous->next = next->previous = block;
    return block + 1;
}

static void *allocate(void *data, void *pointer, size_t old_size, size_t size)
{
    struct sandbox *sandbox = data;
    uint64_t others = sandbox->bytes - (pointer ? old_size : 0);
    void *result = NULL;

    sandbox->activity++;
    if (!size || (!sandbox->overdue && size <= sandbox->limits.bytes - others))
        result = resize(sandbox, pointer ? (struct block *)pointer - 1 : NULL, size);
    if (result || !size)
        sandbox->bytes = others + size;
    sandbox->activity++;
    return result;
}

static void free_blocks(struct sandbox *sandbox)
{
    for (struct block *block = sandbox->blocks.next, *next; block != &sandbox->blocks;
         block = next) {
        next = block->next;
        free(block);
    }
}

/* ---- Time ---- */

/* An error could be caught with pcall; this cannot. */
static void on_hook(lua_State *lua, lua_Debug *event)
{
    (void)event;
    siglongjmp(sandbox_of(lua)->stop, 1);
}

/* The hook stops the script at its next instruction, call or return. If a whole tick passes without
 * one, and without an allocation, it is in a loop of Lua's library, such as a pattern's
 * backtracking. Those hold no lock, and can be left from here. */
static void on_tick(int number)
{
    struct sandbox *sandbox = running;

    (void)number;
    if (!sandbox || --sandbox->ticks_left > 0)
        return;
    if (sandbox->overdue && sandbox->activity == sandbox->activity_seen && !(sandbox->activity & 1))
        siglongjmp(sandbox->stop, 1);
    sandbox->overdue = true;
    sandbox->activity_seen = sandbox->activity;
    lua_sethook(sandbox->lua, on_hook, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

struct ticker {
    timer_t timer;
    struct sigaction former_action;
    sigset_t former_mask;
};

/* It counts this thread's processor time, so a busy machine makes no script late. */
static bool start_ticks(struct ticker *ticker)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
    sigset_t tick;

    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &ticker->timer))
        return false;
    sigaction(TICK_SIGNAL, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART},
              &ticker->former_action);
    sigemptyset(&tick);
    sigaddset(&tick, TICK_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &tick, &ticker->former_mask);
    timer_settime(ticker->timer, 0, &(struct itimerspec){{0, TICK_NS}, {0, TICK_NS}}, NULL);
    return true;
}

static void stop_ticks(const struct ticker *ticker)
{
    timer_delete(ticker->timer);
    pthread_sigmask(SIG_SETMASK, &ticker->former_mask, NULL);
    sigaction(TICK_SIGNAL, &ticker->former_action, NULL);
}

/* ---- What a script may use ---- */

/* Hooks are off while a finalizer runs. */
static int set_plain_metatable(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_argexpected(lua, lua_isnil(lua, 2) || lua_istable(lua, 2), 2, "nil or table");
    lua_pushliteral(lua, "__gc");
    if (lua_istable(lua, 2) && lua_rawget(lua, 2) != LUA_TNIL)
        return luaL_error(lua, "a rule cannot have a finalizer (__gc)");
    if (luaL_getmetafield(lua, 1, "__metatable") != LUA_TNIL)
        return luaL_error(lua, "the table's metatable is protected");
    lua_settop(lua, 2);
    lua_setmetatable(lua, 1);
    return 1;
}

static void open_libraries(lua_State *lua)
{
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},        {LUA_TABLIBNAME, luaopen_table},
        {LUA_STRLIBNAME, luaopen_string}, {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8},
    };
    static const char *const withheld[] = {"collectgarbage", "dofile", "load",
                                           "loadfile",       "print",  "warn"};

    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
    for (size_t i = 0; i < G_N_ELEMENTS(withheld); i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, withheld[i]);
    }
    lua_getglobal(lua, LUA_STRLIBNAME);
    lua_pushnil(lua);
    lua_setfield(lua, -2, "dump");
    lua_register(lua, "setmetatable", set_plain_metatable);
}

static int enter(lua_State *lua)
{
    open_libraries(lua);
    lua_settop(lua, 1);
    lua_call(lua, 0, 0);
    return 0;
}

void sandbox__evaluate(lua_State *lua)
{
    size_t length;
    const char *text = g_bytes_get_data(sandbox_of(lua)->script->text, &length);

    if (luaL_loadbufferx(lua, text, length, "=" CHUNK, "t") != LUA_OK)
        lua_error(lua);
    lua_call(lua, 0, 1);
}

/* ---- Failures ---- */

/* 0 if the script is not on the stack. */
static int current_line(lua_State *lua)
{
    lua_Debug frame;

    for (int level = 0; level < 100 && lua_getstack(lua, level, &frame); level++)
        if (lua_getinfo(lua, "Sl", &frame) && g_str_equal(frame.source, "=" CHUNK))
            return MAX(frame.currentline, frame.linedefined);
    return 0;
}

static char *describe_failure(const struct sandbox *sandbox, int status)
{
    lua_State *lua = sandbox->lua;
    int line = current_line(lua);
    g_autofree char *cause = NULL;

    if (sandbox->overdue) {
        cause = g_strdup_printf("it was stopped after %.3g s of processor time",
                                (double)sandbox->limits.processor_ns / SECOND);
    } else if (status == LUA_ERRMEM) {
        cause = g_strdup_printf("it needs more than %" G_GUINT64_FORMAT " MiB of memory",
                                sandbox->limits.bytes >> 20);
    } else if (lua_type(lua, -1) != LUA_TSTRING) {
        cause = g_strdup_printf("it raised a %s as an error", luaL_typename(lua, -1));
    } else {
        const char *message = lua_tostring(lua, -1);
        char *rest = NULL;

        if (g_str_has_prefix(message, CHUNK ":"))
            line = strtol(message + strlen(CHUNK ":"), &rest, 10);
        cause = g_strndup(rest ? rest + strspn(rest, ": ") : message, LONGEST_CAUSE);
    }
    return g_strdup_printf("%s:%d: %s", sandbox->script->path, MAX(line, 1), cause);
}

/* As a coroutine, whose stack stays as it is after any error, and so tells the line. */
static int resume(struct sandbox *sandbox, lua_CFunction body)
{
    int results;

    if (sigsetjmp(sandbox->stop, true))
        return LUA_ERRRUN;
    lua_pushcfunction(sandbox->lua, enter);
    lua_pushcfunction(sandbox->lua, body);
    running = sandbox;
    return lua_resume(sandbox->lua, NULL, 1, &results);
}

char *sandbox__run(const struct script *script, struct limits limits, lua_CFunction body,
                   void *context)
{
    struct sandbox sandbox = {.script = script, .limits = limits, .context = context};
    struct ticker ticker;

    sandbox.blocks = (struct block){&sandbox.blocks, &sandbox.blocks};
    sandbox.ticks_left = MIN(limits.processor_ns / TICK_NS, G_MAXINT);

    lua_State *lua = lua_newstate(allocate, &sandbox);
    if (!lua || !start_ticks(&ticker)) {
        free_blocks(&sandbox);
        return g_strdup_printf("%s: it could not be run: %s", script->path, g_strerror(errno));
    }
    sandbox.lua = lua_newthread(lua);

    int status = resume(&sandbox, body);
    running = NULL;
    stop_ticks(&ticker);

    char *failure = status == LUA_OK ? NULL : describe_failure(&sandbox, status);
    free_blocks(&sandbox);
    return failure;
}
