#include "scale/loops.h"

#include "base/order.h"

#include <string.h>

#define REMARK                                                                                     \
    "^(.{1,1024}?):([0-9]{1,9}):(?:[0-9]+:)? (?:optimized|missed|remark): +(.*?)"                  \
    "(?: \\[-Rpass.*)?$"

const char *const loops_flags[] = {
    "-fopt-info-vec-optimized-missed",
    "-Rpass=loop-vectorize -Rpass-missed=loop-vectorize -Rpass-analysis=loop-vectorize",
    NULL,
};

struct reader {
    GPtrArray *loops;
    GHashTable *by_place;
    struct loop *unexplained; /* GCC gives the reason next, at the line of some statement */
    char *reason;             /* Clang gives it first */
};

static void free_loop(void *pointer)
{
    struct loop *loop = pointer;

    g_free(loop->file);
    g_free(loop->how);
    g_free(loop->why_not);
    g_free(loop);
}

static struct loop *loop_at(struct reader *reader, const GMatchInfo *remark)
{
    g_autofree char *file = g_match_info_fetch(remark, 1), *line = g_match_info_fetch(remark, 2);
    g_autofree char *place = g_strjoin(":", file, line, NULL);
    struct loop *loop = g_hash_table_lookup(reader->by_place, place);

    if (loop)
        return loop;
    loop = g_new(struct loop, 1);
    *loop = (struct loop){.file = g_strdup(file), .line = g_ascii_strtoull(line, NULL, 10)};
    g_hash_table_insert(reader->by_place, g_steal_pointer(&place), loop);
    g_ptr_array_add(reader->loops, loop);
    return loop;
}

static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) != 0 ? NULL : text + strlen(start);
}

/* What follows a colon is in GCC's inner language, and the full stop is not always there. */
static char *plain_reason(const char *reason)
{
    if (g_str_has_prefix(reason, "not vectorized")) {
        reason += strlen("not vectorized");
        reason += strspn(reason, ":, ");
    }

    const char *colon = strstr(reason, ": ");
    size_t length = colon ? (size_t)(colon - reason) : strlen(reason);

    return g_strndup(reason, length - (length && reason[length - 1] == '.'));
}

static void take_remark(struct reader *reader, const GMatchInfo *remark)
{
    g_autofree char *text = g_match_info_fetch(remark, 3);
    const char *how = after(text, "loop vectorized ") ?: after(text, "vectorized loop ");
    const char *reason = after(text, "loop not vectorized: ");
    struct loop *unexplained = g_steal_pointer(&reader->unexplained);

    if (how) {
        struct loop *loop = loop_at(reader, remark);

        loop->vectorized = true;
        loop->how = loop->how ?: g_strdup(how);
    } else if (reason) {
        reader->reason = reader->reason ?: g_strdup(reason);
    } else if (after(text, "couldn't vectorize loop") || after(text, "loop not vectorized") ||
               after(text, "the cost-model indicates that vectorization is not")) {
        struct loop *loop = loop_at(reader, remark);

        loop->missed = true;
        if (!loop->why_not)
            loop->why_not = after(text, "the cost") ? g_strdup("it would not pay")
                                                    : g_steal_pointer(&reader->reason);
        g_clear_pointer(&reader->reason, g_free);
        reader->unexplained = after(text, "couldn't") ? loop : NULL;
    } else if (unexplained && !unexplained->why_not) {
        unexplained->why_not = plain_reason(text);
    }
}

static int by_place(gconstpointer left, gconstpointer right)
{
    const struct loop *a = *(struct loop *const *)left, *b = *(struct loop *const *)right;

    return strcmp(a->file, b->file) ?: ORDER(a->line, b->line);
}

GPtrArray *loops__parse(const char *output)
{
    g_autoptr(GRegex) regex = g_regex_new(REMARK, G_REGEX_RAW, 0, NULL);
    g_autofree char *copy = g_strdup(output);
    struct reader reader = {
        .loops = g_ptr_array_new_with_free_func(free_loop),
        .by_place = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };

    for (char *rest = copy; rest && reader.loops->len < LOOPS_MOST;) {
        g_autoptr(GMatchInfo) remark = NULL;

        if (g_regex_match(regex, strsep(&rest, "\r\n"), 0, &remark))
            take_remark(&reader, remark);
    }
    g_hash_table_unref(reader.by_place);
    g_free(reader.reason);
    g_ptr_array_sort(reader.loops, by_place);
    return reader.loops;
}
