/* Runs Lua that is not trusted: it can compute, within limits, and do nothing else. */
#pragma once

#include <glib.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <stdint.h>

struct script {
    char *path; /* what messages call it */
    GBytes *text;
};

struct limits {
    uint64_t processor_ns, bytes;
};

/* Calls `body` in a new Lua state. Returns NULL, or else "PATH:LINE: cause", which the caller owns.
 * Not for two threads at once.
 *
 * Any Lua call in `body`, or in a C function that it offers, may never return, and no finalizer is
 * run. So such a function must own nothing while it calls Lua. */
char *sandbox__run(const struct script *script, struct limits limits, lua_CFunction body,
                   void *context);

void *sandbox__context(lua_State *lua);

/* Runs the script's text, and pushes its first result. */
void sandbox__evaluate(lua_State *lua);

/* A C function puts these around work that may take long, since it could otherwise be stopped at
 * any instruction. There must be no Lua call between them. */
void sandbox__begin_work(lua_State *lua);
void sandbox__end_work(lua_State *lua);
