#include "base/output.h"
#include "profile/pack.h"
#include "profile/process.h"
#include "profile/record.h"
#include "profile/store.h"
#include "profile/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct writer {
    gzFile file; /* NULL while records are only counted */
    GString *line;
    uint64_t counts[RECORD_TYPES];
    uint64_t bytes;
    int result; /* the first negative errno */
};

/* Ends the line, and empties it. */
static void put_line(struct writer *writer)
{
    GString *line = g_string_append_c(writer->line, '\n');

    errno = 0;
    if (!gzfwrite(line->str, line->len, 1, writer->file))
        writer->result = -(errno ?: EIO);
    else if ((writer->bytes += line->len) > STORE_MAX_BYTES)
        writer->result = -EFBIG;
    g_string_truncate(line, 0);
}

static void put_json(struct writer *writer, json_t *record)
{
    g_autofree char *text = json_dumps(record, JSON_COMPACT);

    g_string_append(writer->line, text);
    put_line(writer);
    json_decref(record);
}

static void put(struct writer *writer, enum record_type type, const void *entry)
{
    if (!writer->file) {
        writer->counts[type]++;
    } else if (writer->result == 0) {
        record__append(writer->line, type, entry);
        put_line(writer);
    }
}

static void put_trace(struct writer *writer, const struct trace *trace)
{
    for (guint i = 0; i < trace->sites->len; i++)
        put(writer, RECORD_TRACE_SITE, &g_array_index(trace->sites, struct trace_site, i));
    for (guint i = 0; i < trace->losses->len; i++)
        put(writer, RECORD_TRACE_LOSS, &g_array_index(trace->losses, struct trace_loss, i));
    for (guint i = 0; i < trace->chunks->len; i++)
        put(writer, RECORD_TRACE, &((GString *)trace->chunks->pdata[i])->str);
}

static void put_process(struct writer *writer, const struct process *process)
{
    put(writer, RECORD_PROCESS, process);
    for (guint i = 0; i < process->gaps->len; i++)
        put(writer, RECORD_GAP, &g_array_index(process->gaps, struct gap, i));
    if (process->trace)
        put_trace(writer, process->trace);
    for (int kind = 0; kind < DETAIL_KINDS; kind++) {
        if (!process__has_details(process, kind))
            continue;

        g_autoptr(GArray) entries = process__list_details(process, kind);
        for (size_t i = 0; i < entries->len; i++)
            put(writer, RECORD_DETAILS + kind,
                entries->data + i * g_array_get_element_size(entries));
    }
    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];
        g_autoptr(GArray) tallies = thread__tallies(thread);

        put(writer, RECORD_THREAD, thread);
        for (guint j = 0; j < tallies->len; j++)
            put(writer, RECORD_TALLY, &g_array_index(tallies, struct tally, j));
        for (guint j = 0; j < thread->untied->len; j++)
            put(writer, RECORD_UNTIED, &g_array_index(thread->untied, struct library_time, j));
    }
}

static void put_records(struct writer *writer, const struct profile *profile)
{
    for (guint i = 0; i < profile->libraries->len; i++)
        put(writer, RECORD_LIBRARY, &profile->libraries->pdata[i]);
    for (guint i = 0; i < profile->routines->len; i++)
        put(writer, RECORD_ROUTINE, profile->routines->pdata[i]);
    for (guint i = 0; i < profile->places->len; i++)
        put(writer, RECORD_PLACE, profile->places->pdata[i]);
    for (guint i = 0; i < profile->regions->len; i++)
        put(writer, RECORD_REGION, &profile->regions->pdata[i]);
    for (guint i = 0; i < profile->runs->len; i++) {
        const struct run *run = profile->runs->pdata[i];

        put(writer, RECORD_RUN, run);
        for (guint j = 0; j < run->notes->len; j++)
            put(writer, RECORD_NOTE, &run->notes->pdata[j]);
        for (guint j = 0; j < run->slices->len; j++)
            put(writer, RECORD_SLICE, &g_array_index(run->slices, struct slice, j));
    }
    for (guint i = 0; i < profile->processes->len; i++)
        put_process(writer, profile->processes->pdata[i]);
}

static int write_file(struct writer *writer, const struct profile *profile, int fd)
{
    /* zlib closes what it is given, and the file has yet to be synced. */
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

    if (copy < 0)
        return -errno;
    writer->file = gzdopen(copy, "wb1"); /* twice as fast as the default, and a fifth larger */
    if (!writer->file) {
        close(copy);
        return -ENOMEM;
    }
    put_json(writer, record__header(writer->counts));
    put_records(writer, profile);
    if (writer->result == 0)
        put_json(writer, json_pack("{ss}", "type", "end"));
    errno = 0;
    if (gzclose(writer->file) != Z_OK && writer->result == 0)
        writer->result = -(errno ?: EIO);
    return writer->result;
}

static bool cannot_save(const char *path, int result, GError **error)
{
    const char *next = "choose another path";

    if (result == -ENOSPC || result == -EDQUOT)
        next = "free some space or choose another path";
    else if (result == -ENOENT)
        next = "create its directory or choose another path";
    return error__fail(error, "cannot save the profile as '%s': %s; %s", path, g_strerror(-result),
                       next);
}

static bool too_many(const char *path, uint64_t limit, const char *type, GError **error)
{
    return error__fail(error,
                       "cannot save the profile as '%s': a file holds at most %" PRIu64
                       " records (%s); profile or merge fewer processes at a time",
                       path, limit, type);
}

bool profile__can_save(const char *path, GError **error)
{
    int result = output__check(path);

    return result == 0 || cannot_save(path, result, error);
}

bool profile__save(const struct profile *profile, const char *path, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    struct writer writer = {.line = line};
    struct output output;
    uint64_t records = 1; /* the one that ends the file */

    put_records(&writer, profile);
    for (int type = 0; type < RECORD_TYPES; type++) {
        if (writer.counts[type] > record__limit(type))
            return too_many(path, record__limit(type), record__name(type), error);
        records += writer.counts[type];
    }
    if (records > STORE_MAX_RECORDS)
        return too_many(path, STORE_MAX_RECORDS, "in all", error);

    int result = output__open(&output, path);
    if (result < 0)
        return cannot_save(path, result, error);
    result = write_file(&writer, profile, output.fd);
    if (result < 0)
        output__discard(&output);
    else
        result = output__commit(&output);
    return result == 0 || cannot_save(path, result, error);
}
