#include "report/mpi.h"

#include "profile/mpi_summary.h"

static void write_rank_number(struct stream *stream, const char *key, int rank)
{
    stream__count_if(stream, key, rank, rank >= 0);
}

/* NAME and NAME_quality. */
static void write_count(struct stream *stream, const char *name, struct mpi_count count)
{
    char key[32];

    g_strlcpy(key, name, sizeof(key));
    g_strlcat(key, "_quality", sizeof(key));
    stream__count_if(stream, name, count.value, count.quality != QUALITY_UNKNOWN);
    stream__text(stream, key, quality__name(count.quality));
}

/* `calls` is what to call them. */
static void write_traffic(struct stream *stream, const char *calls,
                          const struct mpi_traffic *traffic)
{
    write_count(stream, calls, traffic->calls);
    write_count(stream, "bytes", traffic->bytes);
    stream__figure(stream, "time", traffic->time);
}

static void write_part(struct stream *stream, const char *key, const char *calls,
                       const struct mpi_traffic *traffic)
{
    stream__open(stream, key, '{');
    write_traffic(stream, calls, traffic);
    stream__close(stream, '}');
}

static void write_spread(struct stream *stream, const char *key, const struct mpi_spread *spread)
{
    bool known = spread->quality != QUALITY_UNKNOWN, has_extremes = known && spread->singles;
    double unit = g_str_has_suffix(key, "_s") ? 1e9 : 1;

    stream__open(stream, key, '{');
    if (!g_str_equal(key, "share"))
        stream__real_if(stream, "total", spread->total / unit, known);
    stream__real_if(stream, "mean", spread->mean / unit, known);
    stream__real_if(stream, "min", spread->min / unit, has_extremes);
    stream__real_if(stream, "max", spread->max / unit, has_extremes);
    write_rank_number(stream, "min_rank", has_extremes ? spread->min_rank : -1);
    write_rank_number(stream, "max_rank", has_extremes ? spread->max_rank : -1);
    stream__text(stream, "quality", quality__name(spread->quality));
    stream__close(stream, '}');
}

static void write_sizes(struct stream *stream, const GArray *sizes,
                        const struct mpi_traffic *unsized, const struct mpi_traffic *overflow)
{
    stream__open(stream, "sizes", '[');
    for (guint i = 0; i < sizes->len; i++) {
        const struct mpi_size_summary *size = &g_array_index(sizes, struct mpi_size_summary, i);

        stream__open(stream, NULL, '{');
        stream__count(stream, "from_bytes", size->bytes);
        stream__count(stream, "to_bytes", mpi_size__end(size->bytes));
        write_traffic(stream, "calls", &size->traffic);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
    write_part(stream, "unsized", "calls", unsized);
    write_part(stream, "overflow", "calls", overflow);
}

static void write_calls(struct stream *stream, const struct mpi_totals *totals, bool in_region)
{
    stream__open(stream, "by_call", '[');
    for (guint i = 0; i < totals->by_call->len; i++) {
        const struct mpi_call_summary *call = totals->by_call->pdata[i];

        stream__open(stream, NULL, '{');
        stream__text(stream, "name", call->name);
        write_traffic(stream, "calls", &call->traffic);
        stream__real_if(stream, "share", figure__share(call->traffic.time, totals->span_ns),
                        !call->outside_wall && totals->wall_ns.quality == QUALITY_EXACT);
        if (!in_region) {
            write_spread(stream, "rank_time_s", &call->time_ns);
            write_sizes(stream, call->sizes, &call->unsized, &call->overflow);
        }
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
}

/* `summary` is NULL for a region's totals. */
static void write_totals(struct stream *stream, const struct mpi_totals *totals,
                         const struct mpi_summary *summary)
{
    write_traffic(stream, "calls", &totals->traffic);
    stream__real(stream, "share", figure__share(mpi_totals__share(totals), totals->span_ns));
    stream__open(stream, "per_rank", '{');
    write_spread(stream, "wall_s", &totals->wall_ns);
    write_spread(stream, "time_s", &totals->time_ns);
    write_spread(stream, "share", &totals->share);
    write_spread(stream, "calls", &totals->calls);
    write_spread(stream, "bytes", &totals->bytes);
    if (summary) {
        write_spread(stream, "numerical_s", &summary->numerical_ns);
        write_spread(stream, "flops", &summary->flops);
        write_spread(stream, "memory_bytes", &summary->memory_bytes);
    }
    stream__close(stream, '}');
    write_calls(stream, totals, !summary);
}

static void write_launches(struct stream *stream, const GPtrArray *launches)
{
    stream__open(stream, "launches", '[');
    for (guint i = 0; i < launches->len; i++) {
        const struct mpi_launch *launch = launches->pdata[i];

        stream__open(stream, NULL, '{');
        stream__count(stream, "launch", i + 1);
        stream__text(stream, "job", launch->job);
        stream__text(stream, "world", launch->world);
        stream__text(stream, "library", launch->library);
        stream__text(stream, "command", launch->command);
        stream__count_if(stream, "size", launch->size, launch->size);
        stream__count(stream, "ranks", launch->processes);
        stream__count(stream, "missing_ranks", launch->missing);
        stream__count(stream, "repeated_ranks", launch->repeated);
        stream__count(stream, "hosts", launch->hosts);
        stream__real(stream, "started", launch->started);
        stream__real(stream, "stopped", launch->stopped);
        stream__seconds(stream, "wall_s", launch->wall_ns);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
}

static void write_region(struct stream *stream, const void *element)
{
    const struct mpi_region_summary *region = element;

    stream__text(stream, "name", region->name);
    write_count(stream, "ranks", region->ranks);
    write_count(stream, "entries", region->entries);
    write_totals(stream, &region->totals, NULL);
}

static void write_rank(struct stream *stream, const void *element)
{
    const struct mpi_rank_summary *rank = element;
    const struct process *process = rank->process;

    write_rank_number(stream, "rank", process->rank);
    stream__count(stream, "launch", rank->launch + 1);
    stream__text(stream, "host", process->host);
    stream__count_if(stream, "pid", process->pid, process->pid > 0);
    stream__count(stream, "count", process->count);
    stream__seconds(stream, "wall_s", rank->wall_ns);
    write_traffic(stream, "calls", &rank->traffic);
    stream__real(stream, "share", figure__share(rank->traffic.time, rank->span_ns));
    stream__figure(stream, "numerical", rank->numerical);
    stream__count_if(stream, "memory_bytes", process->usage.peak_bytes, process->usage.peak_bytes);
}

static void write_pair(struct stream *stream, const void *element)
{
    const struct mpi_pair_summary *pair = element;

    write_rank_number(stream, "from", pair->from);
    write_rank_number(stream, "to", pair->to);
    write_traffic(stream, "messages", &pair->traffic);
}

static void write_summary(struct stream *stream, const struct mpi_summary *summary)
{
    stream__texts(stream, "warnings", summary->warnings);
    stream__texts(stream, "notes", summary->notes);
    write_launches(stream, summary->launches);
    write_totals(stream, &summary->totals, summary);
    write_sizes(stream, summary->sizes, &summary->unsized, &summary->overflow);
    stream__list(stream, "regions", summary->regions, write_region);
    stream__array(stream, "ranks", summary->ranks, write_rank);
    write_part(stream, "sent", "messages", &summary->sent);
    write_part(stream, "unpaired", "messages", &summary->unpaired);
    stream__flag(stream, "pairs_complete", summary->pairs_complete);
    stream__array(stream, "pairs", summary->pairs, write_pair);
}

static void write_absence(struct stream *stream, const struct profile *profile)
{
    g_autoptr(GPtrArray) no_launches = g_ptr_array_new();
    g_autoptr(GPtrArray) warnings = mpi_launches__warnings(no_launches, profile);

    stream__texts(stream, "warnings", warnings);
    stream__null(stream, "pairs");
}

void mpi_json__write(struct stream *stream, const struct summary *whole)
{
    struct mpi_summary *summary = mpi_summary__new(whole);

    stream__open(stream, "mpi", '{');
    if (summary)
        write_summary(stream, summary);
    else
        write_absence(stream, whole->profile);
    stream__close(stream, '}');
    mpi_summary__free(summary);
}
