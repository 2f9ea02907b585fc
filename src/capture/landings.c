/* Probes at return addresses, for calls whose return nothing else would see. */
#include "capture/probes_private.h"

#define ORPHAN_WAIT_US 200
#define MAX_LANDINGS 4096

/* A call whose uretprobe belongs to a link that is going away. The kernel reports a return only to
 * the link that saw the entry. */
struct orphan {
    int pid;
    uint32_t routine;
    uint64_t return_address;
};

/* Returns the bucket that has to be attached, if any. */
static struct bucket *add_landing(struct probes *probes, struct landing landing, int pid,
                                  uint64_t address)
{
    uint64_t offset;
    struct file *file = probes->locate(probes->context, pid, address, &offset);

    if (!landing.routine->bucket || !file || !file->binary || file->lost_ns ||
        !plan__landing(file->binary, offset, &landing.site) || !probes__has_room_for(probes, file))
        return NULL;

    struct armed_file *armed = probes__armed_file(probes, file);
    if (!armed->landings)
        armed->landings = probes__add_bucket(probes, armed);

    struct bucket *bucket = armed->landings;
    bool known = bucket->landings->len >= MAX_LANDINGS;
    for (unsigned i = 0; i < bucket->landings->len; i++) {
        const struct landing *other = &g_array_index(bucket->landings, struct landing, i);

        known |= other->site.offset == offset && other->routine == landing.routine &&
                 other->orphans_of == landing.orphans_of;
    }
    probes__want_in_process(probes, bucket, pid);
    if (!known) {
        g_array_append_val(bucket->landings, landing);
        bucket->version++;
    }
    return bucket;
}

void probes__want_landing(struct probes *probes, struct target_routine *routine, int pid,
                          uint64_t address)
{
    struct bucket *bucket = add_landing(probes, (struct landing){.routine = routine}, pid, address);

    if (bucket)
        probes__enqueue(probes, bucket, true);
}

void landings__renew(struct probes *probes, const struct family *family)
{
    FOR_EACH_FILE (probes, armed)
        for (unsigned i = 0; armed->landings && i < armed->landings->landings->len; i++)
            if (g_array_index(armed->landings->landings, struct landing, i).routine->family ==
                family)
                probes__renew(probes, armed->landings, true);
}

void landings__forget(struct probes *probes, const struct file *file)
{
    FOR_EACH_FILE (probes, armed) {
        GArray *landings = armed->landings ? armed->landings->landings : NULL;

        for (unsigned i = landings ? landings->len : 0; i-- > 0;) {
            if (g_array_index(landings, struct landing, i).routine->file == file) {
                g_array_remove_index(landings, i);
                probes__renew(probes, armed->landings, false);
            }
        }
    }
}

struct search {
    uint32_t link;
    GArray *found;
};

static void visit_thread(void *context, struct thread_state *thread)
{
    struct search *search = context;

    for (uint32_t i = 0; i < MIN(thread->depth, MAX_FRAMES); i++) {
        const struct frame *frame = &thread->frames[i];
        struct orphan orphan = {thread->summary.id.pid, frame->routine, frame->return_address};

        if (frame->link == search->link &&
            (frame->flags & (FRAME_URETPROBE | FRAME_LEFT)) == FRAME_URETPROBE)
            g_array_append_val(search->found, orphan);
    }
}

/* The open calls of that link (struct orphan); the caller owns the array. */
static GArray *find_orphans(const struct kernel *kernel, uint32_t link)
{
    struct search search = {link, g_array_new(FALSE, FALSE, sizeof(struct orphan))};

    kernel__each_thread(kernel, visit_thread, &search);
    return search.found;
}

static struct target_routine *still_probed(const struct probes *probes, const struct orphan *orphan)
{
    struct target_routine *routine = catalog__routine(probes->catalog, orphan->routine);

    return routine && !routine->family->shed ? routine : NULL;
}

/* New calls already go through the new link, so a short wait lets the short ones finish. */
void landings__adopt_orphans(struct probes *probes, uint32_t link)
{
    g_autoptr(GArray) orphans = find_orphans(probes->arming.kernel, link);
    bool any = false;

    for (unsigned i = 0; i < orphans->len; i++)
        any |= still_probed(probes, &g_array_index(orphans, struct orphan, i)) != NULL;
    if (!any)
        return;
    g_usleep(ORPHAN_WAIT_US);
    g_array_unref(orphans);
    orphans = find_orphans(probes->arming.kernel, link);

    g_autoptr(GPtrArray) buckets = g_ptr_array_new();
    for (unsigned i = 0; i < orphans->len; i++) {
        const struct orphan *orphan = &g_array_index(orphans, struct orphan, i);
        struct landing landing = {.routine = still_probed(probes, orphan), .orphans_of = link};
        struct bucket *bucket =
            landing.routine ? add_landing(probes, landing, orphan->pid, orphan->return_address)
                            : NULL;

        if (bucket && !g_ptr_array_find(buckets, bucket, NULL))
            g_ptr_array_add(buckets, bucket);
    }
    for (unsigned i = 0; i < buckets->len; i++)
        probes__attach(probes, buckets->pdata[i]);
}

static void drop_spent_landings(struct probes *probes, struct bucket *bucket)
{
    uint32_t link = 0;
    bool needed = true;

    for (unsigned i = bucket->landings->len; i-- > 0;) {
        uint32_t orphans_of = g_array_index(bucket->landings, struct landing, i).orphans_of;

        if (orphans_of && orphans_of != link) {
            g_autoptr(GArray) orphans = find_orphans(probes->arming.kernel, link = orphans_of);

            needed = orphans->len;
        }
        if (orphans_of && !needed) {
            g_array_remove_index(bucket->landings, i);
            probes__renew(probes, bucket, false);
        }
    }
}

void probes__tidy(struct probes *probes)
{
    FOR_EACH_FILE (probes, armed)
        if (armed->landings)
            drop_spent_landings(probes, armed->landings);
}
