#include "capture/usage.h"

#include "base/clock.h"
#include "profile/amount.h"

#include <sched.h>
#include <unistd.h>

#define ONLINE_HOLDS_NS (5 * SECOND)

_Static_assert(sizeof(cpu_set_t) == PROCESSOR_WORDS * sizeof(uint64_t), "the masks are alike");

static cpu_set_t processors_of_ended(const struct process_state *state)
{
    cpu_set_t set;

    memcpy(&set, state->processors, sizeof(set));
    return set;
}

static void read_online(cpu_set_t *online)
{
    g_autofree char *list = NULL;

    if (!g_file_get_contents("/sys/devices/system/cpu/online", &list, NULL, NULL)) {
        memset(online, UINT8_MAX, sizeof(*online));
        return;
    }
    CPU_ZERO(online);
    for (char *rest = list; g_ascii_isdigit(*rest); rest += *rest == ',') {
        unsigned long first = strtoul(rest, &rest, 10);
        unsigned long last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : first;

        for (; first <= MIN(last, CPU_SETSIZE - 1); first++)
            CPU_SET(first, online);
    }
}

/* The kernel's own masks also hold processors that could be plugged in. */
static void keep_online(cpu_set_t *set)
{
    static cpu_set_t online;
    static uint64_t stale_ns;

    if (clock__now() >= stale_ns) {
        read_online(&online);
        stale_ns = clock__now() + ONLINE_HOLDS_NS;
    }
    CPU_AND(set, set, &online);
}

static void set_processors(struct process *record, cpu_set_t set)
{
    GString *list = g_string_new(NULL);

    keep_online(&set);
    for (int last = 0; last < CPU_SETSIZE; last++) {
        int first = last;

        if (!CPU_ISSET(first, &set))
            continue;
        while (last + 1 < CPU_SETSIZE && CPU_ISSET(last + 1, &set))
            last++;
        g_string_append_printf(list, "%s%d", list->len ? "," : "", first);
        if (last > first)
            g_string_append_printf(list, "-%d", last);
    }
    g_free(record->processors);
    record->processors = g_string_free(list, !list->len);
}

void usage__of_ended(const struct tracked *process, const struct process_state *state)
{
    struct process *record = process->record;

    record->usage = (struct usage){.user_ns = state->user_ns,
                                   .system_ns = state->system_ns,
                                   .peak_bytes = state->peak_pages * getpagesize(),
                                   .life_ns = amount__less(state->life_ns, process->held_ns),
                                   .queued_ns = state->queued_ns};
    set_processors(record, processors_of_ended(state));
}

void usage__of_running(const struct tracked *process, const struct process_state *state)
{
    struct process *record = process->record;
    struct usage *usage = &record->usage;
    g_autoptr(GArray) tids = proc__threads(record->pid);
    cpu_set_t all = processors_of_ended(state), own;

    proc__usage(record->pid, &usage->user_ns, &usage->system_ns, &usage->peak_bytes);
    usage->life_ns = amount__less(proc__age(record->pid), process->held_ns);
    usage->queued_ns = state->queued_ns;
    for (unsigned i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);

        usage->queued_ns += proc__queued(tid);
        if (!sched_getaffinity(tid, sizeof(own), &own))
            CPU_OR(&all, &all, &own);
    }
    set_processors(record, all);
}

static bool used_before(const struct tracked *process, unsigned place)
{
    const struct use *uses = (const struct use *)process->uses->data;

    for (unsigned i = 0; i < place; i++)
        if (g_str_equal(uses[i].file->path, uses[place].file->path))
            return true;
    return false;
}

void usage__add_libraries(struct process *record, const struct tracked *process,
                          struct profile *profile)
{
    for (unsigned i = 0; i < process->uses->len; i++) {
        const struct file *file = g_array_index(process->uses, struct use, i).file;
        struct mapped_library mapped = {profile__library(profile, file->path), "", 1};

        g_strlcpy(mapped.implementation, file->implementation, sizeof(mapped.implementation));
        if (!used_before(process, i))
            process__add_detail(record, DETAIL_MAPPED_LIBRARY, &mapped);
    }
}
