#include "capture/orphans.h"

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

GArray *orphans__find(const struct kernel *kernel, uint32_t link)
{
    struct search search = {link, g_array_new(FALSE, FALSE, sizeof(struct orphan))};

    kernel__each_thread(kernel, visit_thread, &search);
    return search.found;
}
