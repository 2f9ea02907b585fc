#include "advice/inquiry.h"

struct held {
    void *pointer;
    GDestroyNotify release;
};

void *inquiry__hold(struct inquiry *inquiry, void *pointer, GDestroyNotify release)
{
    struct held held = {pointer, release};

    if (!inquiry->held)
        inquiry->held = g_array_new(FALSE, FALSE, sizeof(held));
    g_array_append_val(inquiry->held, held);
    return pointer;
}

void inquiry__release(struct inquiry *inquiry)
{
    for (guint i = 0; inquiry->held && i < inquiry->held->len; i++) {
        const struct held *held = &g_array_index(inquiry->held, struct held, i);

        held->release(held->pointer);
    }
    g_clear_pointer(&inquiry->held, g_array_unref);
}

struct inquiry *inquiry__enter(lua_State *lua)
{
    struct inquiry *inquiry = sandbox__context(lua);

    sandbox__begin_work(lua);
    inquiry__release(inquiry);
    sandbox__end_work(lua);
    return inquiry;
}
