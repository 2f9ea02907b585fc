#include "profile/buckets.h"

#include "profile/amount.h"
#include "profile/process.h"

/* What the shapes of one routine come to. */
struct variety {
    uint64_t exact, total_ns;
    bool bucketed;
};

/* Routine -> struct variety. The caller owns the result. */
static GHashTable *survey(const struct shape *shapes, unsigned count)
{
    GHashTable *varieties = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (const struct shape *shape = shapes; count--; shape++) {
        struct variety *variety = g_hash_table_lookup(varieties, GUINT_TO_POINTER(shape->routine));

        if (!variety) {
            variety = g_new0(struct variety, 1);
            g_hash_table_insert(varieties, GUINT_TO_POINTER(shape->routine), variety);
        }
        amount__add(&variety->total_ns, shape->total_ns);
        variety->exact += shape->kind == SHAPE_EXACT;
        variety->bucketed |= shape->kind == SHAPE_BUCKETED;
    }
    return varieties;
}

struct shape shape__bucket(const struct shape *shape)
{
    struct shape bucket = *shape;

    bucket.kind = SHAPE_BUCKETED;
    for (int i = 0; i < SHAPE_SIZES; i++)
        bucket.sizes[i] = shape->sizes[i] ? 1ULL << (g_bit_storage(shape->sizes[i]) - 1) : 0;
    return bucket;
}

uint64_t shape__bucket_end(uint64_t size)
{
    return amount__sum(size, amount__less(size, 1));
}

static bool is_minor(const struct shape *shape, const struct variety *variety)
{
    return shape->kind == SHAPE_EXACT && (variety->exact > FEW_SHAPES || variety->bucketed) &&
           shape->total_ns <= variety->total_ns / MAJOR_SHAPE;
}

void process__bucket_shapes(struct process *process)
{
    unsigned count;
    g_autofree struct shape *shapes = process__take_details(process, DETAIL_SHAPE, &count);
    g_autoptr(GHashTable) varieties = survey(shapes, count);

    for (struct shape *shape = shapes; count--; shape++) {
        if (is_minor(shape, g_hash_table_lookup(varieties, GUINT_TO_POINTER(shape->routine))))
            *shape = shape__bucket(shape);
        process__add_detail(process, DETAIL_SHAPE, shape);
    }
}
