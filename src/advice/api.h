/* The functions of the table `profile`, which docs/rules.md describes, and helpers for writing
 * them. */
#pragma once

#include "advice/inquiry.h"

/* Each adds its fields to the table on top of the stack. */
void api_routines__extend(lua_State *lua);
void api_processes__extend(lua_State *lua);
void api_findings__extend(lua_State *lua);
void api_trace__extend(lua_State *lua);

/* Must come before the last of those, outside any limit. False if the profile has no trace. */
bool api_trace__prepare(struct inquiry *inquiry);

/* Each sets a field of the table on top of the stack. A NULL text leaves it nil. */
void api__set_text(lua_State *lua, const char *key, const char *text);
void api__set_count(lua_State *lua, const char *key, uint64_t count);
void api__set_number(lua_State *lua, const char *key, double number);
void api__set_seconds(lua_State *lua, const char *key, uint64_t ns);
void api__set_flag(lua_State *lua, const char *key, bool flag);

/* Pops a value, and adds it to the end of the list below it. */
void api__append(lua_State *lua);

/* Pushes a table's field without running any Lua, and returns its type. */
int api__field(lua_State *lua, int table, const char *key);

/* The same for a text, which stays on the stack. NULL if it is nil and need not be there. */
const char *api__text_field(lua_State *lua, int table, const char *key, bool required);

/* Pushes a Site, as findings take them. It holds one text in the inquiry. */
void api__push_site(lua_State *lua, const char *routine, const struct place *place);

/* The process that the argument stands for; NULL if that is nil. */
const struct process *api__process(lua_State *lua, int argument);
const struct routine_summary *api__routine(lua_State *lua, int argument);
