/* Attaches the tracepoints, and reads and writes the maps that have no other owner. */
#include "capture/kernel.h"

#include "base/clock.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <peak.skel.h>

#define THREAD_BATCH 32
#define MAX_KEYS 250000

bool kernel__follow_processes(struct kernel *kernel, GError **error)
{
    struct peak_bpf *object = kernel->object;

    if ((object->links.on_exit = bpf_program__attach(object->progs.on_exit)) &&
        (object->links.on_exec = bpf_program__attach(object->progs.on_exec)) &&
        (object->links.on_fork = bpf_program__attach(object->progs.on_fork)))
        return true;
    return error__fail(error, "cannot attach to the scheduler's tracepoints: %s",
                       g_strerror(errno));
}

bool kernel__follow_cgroups(struct kernel *kernel, GError **error)
{
    struct peak_bpf *object = kernel->object;

    return (object->links.on_move = bpf_program__attach(object->progs.on_move)) ||
           error__fail(error, "cannot attach to the tracepoint of cgroups: %s", g_strerror(errno));
}

bool kernel__guard_grants(struct kernel *kernel)
{
    struct peak_bpf *object = kernel->object;

    return (object->links.on_remap = bpf_program__attach(object->progs.on_remap));
}

void kernel__renew_grants(struct kernel *kernel)
{
    __atomic_add_fetch(&kernel->control->grants_version, 1, __ATOMIC_SEQ_CST);
}

struct kill_switch kernel__read_switch(const struct kernel *kernel)
{
    struct kill_switch value = {0};
    uint32_t zero = 0;

    bpf_map_lookup_elem(kernel->maps.kill_switch, &zero, &value);
    return value;
}

void kernel__set_switch(struct kernel *kernel, enum switch_state state)
{
    struct kill_switch value = {.state = state, .time_ns = clock__now()};
    uint32_t zero = 0;

    bpf_map_update_elem(kernel->maps.kill_switch, &zero, &value, BPF_ANY);
}

void kernel__set_cut(struct kernel *kernel, uint32_t routine, uint16_t times, uint64_t time_ns)
{
    uint64_t key = CUT_KEY(routine, times);

    bpf_map_update_elem(kernel->maps.cuts, &key, &time_ns, BPF_ANY);
}

void kernel__forget_cuts(struct kernel *kernel, uint32_t first_routine, uint32_t last_routine)
{
    g_autoptr(GArray) keys = kernel__keys(kernel->maps.cuts, sizeof(uint64_t));

    for (const uint64_t *key = (void *)keys->data; key < (uint64_t *)(void *)keys->data + keys->len;
         key++)
        if (*key >= CUT_KEY(first_routine, 0) && *key < CUT_KEY(last_routine + 1, 0))
            bpf_map_delete_elem(kernel->maps.cuts, key);
}

GArray *kernel__keys(int map, size_t key_size)
{
    GArray *keys = g_array_new(FALSE, FALSE, key_size);
    g_autofree void *key = g_malloc(key_size);

    /* A key that is deleted meanwhile sends the walk back to the start, so it could go on for ever.
     */
    for (void *from = NULL; keys->len < MAX_KEYS && !bpf_map_get_next_key(map, from, key);
         from = key)
        g_array_append_vals(keys, key, 1);
    return keys;
}

uint64_t kernel__cut(const struct kernel *kernel, uint32_t routine, uint16_t times)
{
    uint64_t key = CUT_KEY(routine, times), time_ns = 0;

    bpf_map_lookup_elem(kernel->maps.cuts, &key, &time_ns);
    return time_ns;
}

void kernel__each_thread(const struct kernel *kernel,
                         void (*visit)(void *context, struct thread_state *thread), void *context)
{
    g_autofree struct thread_state *threads = g_new(struct thread_state, THREAD_BATCH);
    uint64_t keys[THREAD_BATCH], position;
    int result = 0;

    for (void *from = NULL; !result; from = &position) {
        uint32_t count = THREAD_BATCH;

        result = bpf_map_lookup_batch(kernel->maps.threads, from, &position, keys, threads, &count,
                                      NULL);
        for (uint32_t i = 0; (!result || result == -ENOENT) && i < count; i++)
            visit(context, &threads[i]);
    }
}
