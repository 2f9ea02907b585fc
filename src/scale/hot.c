#include "scale/hot.h"

#include "base/order.h"
#include "scale/sources.h"

#define MOST_SPOTS 12
#define LEAST_SHARE 0.005

static void free_spot(void *pointer)
{
    struct hot_spot *spot = pointer;

    g_free(spot->function);
    g_free(spot->file);
    g_free(spot->source);
    g_free(spot->text);
    g_free(spot);
}

/* Spots, with an index while they are gathered. */
struct tallies {
    GPtrArray *spots;
    GHashTable *by_key;
};

static struct tallies new_tallies(void)
{
    return (struct tallies){g_ptr_array_new_with_free_func(free_spot),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

/* A new spot takes its texts from the first `part` that is added to it. */
static void add(struct tallies *tallies, const struct hot_spot *part, bool by_line)
{
    g_autofree char *key =
        g_strdup_printf("%s\n%s\n%s\n%u", part->file ?: "", part->function ?: "",
                        by_line && part->source ? part->source : "", by_line ? part->line : 0);
    struct hot_spot *spot = g_hash_table_lookup(tallies->by_key, key);

    if (!spot) {
        spot = g_new(struct hot_spot, 1);
        *spot = (struct hot_spot){g_strdup(part->function), g_strdup(part->file),
                                  g_strdup(part->source), .line = part->line};
        g_ptr_array_add(tallies->spots, spot);
        g_hash_table_insert(tallies->by_key, g_steal_pointer(&key), spot);
    }
    spot->samples += part->samples;
}

static void add_file(struct tallies *lines, const char *file, const GArray *offsets,
                     const struct invoker *invoker)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) distinct = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    for (guint i = 0; i < offsets->len; i++)
        if (g_hash_table_add(seen, GSIZE_TO_POINTER(g_array_index(offsets, uint64_t, i))))
            g_array_append_val(distinct, g_array_index(offsets, uint64_t, i));

    g_autoptr(GHashTable) positions = file ? sources__at(invoker, file, distinct) : NULL;
    for (guint i = 0; i < offsets->len; i++) {
        void *key = GSIZE_TO_POINTER(g_array_index(offsets, uint64_t, i));
        const struct position *position = file ? g_hash_table_lookup(positions, key) : NULL;
        struct hot_spot sample = {.file = (char *)file, .samples = 1};

        if (position) {
            sample.function = position->function;
            sample.source = position->line ? position->source : NULL;
            sample.line = position->line;
        }
        add(lines, &sample, true);
    }
}

static int hottest_first(gconstpointer left, gconstpointer right)
{
    return ORDER((*(struct hot_spot *const *)right)->samples,
                 (*(struct hot_spot *const *)left)->samples);
}

static GPtrArray *keep_hottest(struct tallies *tallies, uint64_t samples, bool needs_source)
{
    GPtrArray *spots = tallies->spots;

    g_hash_table_unref(tallies->by_key);
    g_ptr_array_sort(spots, hottest_first);
    for (guint i = 0; i < spots->len;) {
        struct hot_spot *spot = spots->pdata[i];

        if (i == MOST_SPOTS || spot->samples < LEAST_SHARE * samples) {
            g_ptr_array_set_size(spots, i);
        } else if (!spot->source && needs_source) {
            g_ptr_array_remove_index(spots, i);
        } else {
            spot->text = spot->source ? sources__line(spot->source, spot->line) : NULL;
            i++;
        }
    }
    return spots;
}

struct hot *hot__new(const GArray *hits, const struct invoker *invoker)
{
    g_autoptr(GHashTable) by_file =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    struct tallies lines = new_tallies(), functions = new_tallies();
    struct hot *hot = g_new(struct hot, 1);
    void *file, *offsets;
    GHashTableIter files;

    for (guint i = 0; i < hits->len; i++) {
        const struct hit *hit = &g_array_index(hits, struct hit, i);

        if (!g_hash_table_contains(by_file, hit->file))
            g_hash_table_insert(by_file, (char *)hit->file,
                                g_array_new(FALSE, FALSE, sizeof(uint64_t)));
        g_array_append_vals(g_hash_table_lookup(by_file, hit->file), &hit->offset, 1);
    }
    for (g_hash_table_iter_init(&files, by_file); g_hash_table_iter_next(&files, &file, &offsets);)
        add_file(&lines, file, offsets, invoker);
    g_ptr_array_sort(lines.spots, hottest_first);
    for (guint i = 0; i < lines.spots->len; i++)
        add(&functions, lines.spots->pdata[i], false);
    *hot = (struct hot){hits->len, keep_hottest(&functions, hits->len, false),
                        keep_hottest(&lines, hits->len, true)};
    return hot;
}

void hot__free(struct hot *hot)
{
    if (!hot)
        return;
    g_ptr_array_unref(hot->functions);
    g_ptr_array_unref(hot->lines);
    g_free(hot);
}
