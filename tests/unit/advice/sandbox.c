#include "advice/sandbox.h"

#include "profile/builders.h"

#include <signal.h>

static int evaluate(lua_State *lua)
{
    sandbox__evaluate(lua);
    return 0;
}

static char *run_bytes(const void *text, size_t length, uint64_t processor_ns)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, length);

    return sandbox__run(&(struct script){"my.lua", bytes}, (struct limits){processor_ns, 8 << 20},
                        evaluate, NULL);
}

/* With "", it must not fail. */
static void expect_within(uint64_t processor_ns, const char *text, const char *expected)
{
    g_autofree char *failure = run_bytes(text, strlen(text), processor_ns);

    if (*expected ? !failure || !g_str_has_prefix(failure, expected) : failure != NULL)
        fail_msg("%s\ngave: %s", text, failure);
}

static void expect(const char *text, const char *expected)
{
    expect_within(60 * SECOND, text, expected);
}

TEST(a_script_has_what_computes_and_nothing_else)
{
    expect("local names = {}\n"
           "for name in pairs(_G) do names[#names + 1] = name end\n"
           "table.sort(names)\n"
           "names = table.concat(names, ' ')\n"
           "assert(names == '_G _VERSION assert error getmetatable ipairs math next pairs pcall '\n"
           "  .. 'rawequal rawget rawlen rawset select setmetatable string table tonumber '\n"
           "  .. 'tostring type utf8 xpcall', names)\n"
           "assert(not string.dump and not ('').dump)\n"
           "assert(setmetatable({}, {__index = {a = 1}}).a == 1)",
           "");
    expect("\nsetmetatable({}, {__gc = function() end})", "my.lua:2: a rule cannot have a final");
    expect("setmetatable('', {})", "my.lua:1: bad argument");
}

static int collect(lua_State *lua, const void *bytes, size_t length, void *compiled)
{
    (void)lua;
    g_string_append_len(compiled, bytes, (gssize)length);
    return 0;
}

TEST(compiled_lua_is_refused)
{
    g_autoptr(GString) compiled = g_string_new(NULL);
    lua_State *lua = luaL_newstate();

    luaL_loadstring(lua, "return 1");
    lua_dump(lua, collect, compiled, false);
    lua_close(lua);

    g_autofree char *failure = run_bytes(compiled->str, compiled->len, SECOND);
    assert_contains(failure, "binary chunk");
}

TEST(every_kind_of_error_has_its_line)
{
    expect("\n\nlocal = 1", "my.lua:3: <name> expected");
    expect("\nlocal x = {} + 1", "my.lua:2: attempt to perform arithmetic");
    expect("\nerror('plain', 0)", "my.lua:2: plain");
    expect("\nerror(setmetatable({}, {__tostring = error}))", "my.lua:2: it raised a table");
    expect("\nerror()", "my.lua:2: it raised a nil");
    expect("local function f()\nreturn 1 + f() end\nf()", "my.lua:");
    expect("\nlocal s = ('x'):rep(1 << 30)", "my.lua:2: it needs more than 8 MiB");
    expect("\nlocal t = {} for i = 1, 1e9 do t[i] = {} end", "my.lua:2: it needs more than 8 MiB");
}

TEST(garbage_does_not_count_as_memory)
{
    expect("for i = 1, 1000 do local s = ('x'):rep(100000) .. i end", "");
}

TEST(nothing_outlasts_the_time_limit)
{
    static const char *const endless[] = {
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "xpcall(error, function() while true do end end)",
        "local x <close> = setmetatable({}, {__close = function() while true do end end})",
        "while true do pcall(string.rep, 'x', 1 << 30) end",
        "pcall(string.find, ('a'):rep(200), ('a*'):rep(20) .. 'b')",
        "string.gsub(('a'):rep(1 << 20), 'a-b', '%0')",
        "table.move({}, 1, math.maxinteger - 1, 2)",
        "table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, 0)",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(endless); i++) {
        g_autofree char *text = g_strconcat("local _ = 1\n", endless[i], NULL);

        expect_within(100 * MILLISECOND, text, "my.lua:2: it was stopped after 0.1 s");
    }
    expect("return 1", "");
}

TEST(the_limit_holds_where_signals_are_blocked_and_leaves_them_so)
{
    sigset_t all, before, after;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    expect_within(100 * MILLISECOND, "while true do end", "my.lua:1: it was stopped");
    pthread_sigmask(SIG_SETMASK, &before, &after);
    assert_true(sigismember(&after, SIGVTALRM));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_script_has_what_computes_and_nothing_else),
        cmocka_unit_test(compiled_lua_is_refused),
        cmocka_unit_test(every_kind_of_error_has_its_line),
        cmocka_unit_test(garbage_does_not_count_as_memory),
        cmocka_unit_test(nothing_outlasts_the_time_limit),
        cmocka_unit_test(the_limit_holds_where_signals_are_blocked_and_leaves_them_so),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
