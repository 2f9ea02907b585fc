#include "report/json_parts.h"

void json_parts__name(struct stream *stream, const struct profile *profile,
                      const struct routine *routine)
{
    stream__text(stream, "name", routine->name);
    stream__text(stream, "library", profile->libraries->pdata[routine->library]);
}

/* Through Jansson, since the names come from a file. */
static json_t *sizes_of(const struct shape *shape, bool largest)
{
    g_autofree char *valid = g_utf8_make_valid(shape->names, -1);
    g_auto(GStrv) names = g_strsplit(valid, " ", SHAPE_SIZES);

    if (shape->kind > SHAPE_BUCKETED)
        return json_null();

    json_t *sizes = json_object();
    for (int i = 0; names[i]; i++) {
        uint64_t size = shape->sizes[i];

        if (largest && shape->kind == SHAPE_BUCKETED)
            size = shape__bucket_end(size);
        json_object_set_new(sizes, names[i], json_integer((json_int_t)MIN(size, INT64_MAX)));
    }
    return sizes;
}

static void write_shape(struct stream *stream, const struct shape_summary *summary)
{
    const struct shape *shape = &summary->shape;

    stream__open(stream, NULL, '{');
    stream__text(stream, "kind", shape_kind__name(shape->kind));
    stream__value(stream, "sizes", sizes_of(shape, false));
    stream__value(stream, "max_sizes", sizes_of(shape, true));
    stream__text(stream, "options", *shape->options ? shape->options : NULL);
    stream__count(stream, "calls", shape->calls);
    stream__flag(stream, "complete", summary->complete);
    stream__figure(stream, "total", summary->time);
    stream__work(stream, summary->work);
    stream__close(stream, '}');
}

static void write_part(struct stream *stream, const struct call_part *part)
{
    stream__count(stream, "calls", part->calls);
    stream__flag(stream, "complete", part->complete);
    stream__figure(stream, "total", part->time);
}

static void write_caller(struct stream *stream, const struct profile *profile,
                         const struct caller_summary *caller)
{
    static const struct place nowhere = {.library = PROFILE_NONE};
    const struct place *place = caller->place ?: &nowhere;
    bool in_file = place->library != PROFILE_NONE;

    stream__open(stream, NULL, '{');
    stream__text(stream, "function", place->function);
    stream__text(stream, "source", place->source);
    stream__count_if(stream, "line", place->line, place->line);
    stream__text(stream, "library", in_file ? profile->libraries->pdata[place->library] : NULL);
    stream__count_if(stream, "offset", place->offset, in_file);
    write_part(stream, &caller->part);
    stream__close(stream, '}');
}

void json_parts__write(struct stream *stream, const struct profile *profile,
                       const struct routine_parts *parts)
{
    stream__open(stream, "shapes", '[');
    for (const GList *link = parts->shapes; link; link = link->next)
        write_shape(stream, link->data);
    stream__close(stream, ']');
    stream__open(stream, "callers", '[');
    for (const GList *link = parts->callers; link; link = link->next)
        write_caller(stream, profile, link->data);
    stream__close(stream, ']');
    stream__open(stream, "callees", '[');
    for (const GList *link = parts->callees; link; link = link->next) {
        const struct call_edge *edge = link->data;

        stream__open(stream, NULL, '{');
        json_parts__name(stream, profile, edge->part.row->routine);
        write_part(stream, &edge->part);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
}
