#include "profile/assembly.h"
#include "profile/lines.h"
#include "profile/store.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define NEXT_STEP "copy it again from where it was saved"

struct reader {
    const char *path;
    struct lines *lines;
    struct assembly *assembly;
    uint64_t line;
    uint64_t expected[RECORD_TYPES]; /* how many the header says are still to come */
};

static bool cannot_read(const char *path, int number, GError **error)
{
    return error__fail(error, "cannot read the profile '%s': %s; give a file that -o saved", path,
                       g_strerror(number));
}

static bool damaged(const struct reader *reader, const char *cause, GError **error)
{
    return error__fail(error, "the profile '%s' is damaged at line %" PRIu64 ": %s; " NEXT_STEP,
                       reader->path, reader->line, cause);
}

static bool too_large(const struct reader *reader, uint64_t limit, const char *unit, GError **error)
{
    return error__fail(error,
                       "the profile '%s' is past the limit of %" PRIu64
                       " %s; profile fewer processes at a time",
                       reader->path, limit, unit);
}

static bool no_line(const struct reader *reader, enum line_status status, GError **error)
{
    switch (status) {
    case LINE_FAILED:
        return cannot_read(reader->path, errno, error);
    case LINE_CORRUPT:
        return damaged(reader, "its compressed data is corrupt", error);
    case LINE_TOO_LONG:
        return damaged(reader, "the line is past the limit of 1 MiB", error);
    case LINE_TOO_LARGE:
        return too_large(reader, STORE_MAX_BYTES >> 30, "GiB, decompressed", error);
    default:
        return error__fail(error, "the profile '%s' is cut short; " NEXT_STEP, reader->path);
    }
}

static bool not_a_profile(const struct reader *reader, const char *line, GError **error)
{
    if (line[0] == '{' && strstr(line, "\"wall_s\""))
        return error__fail(error, "'%s' is a JSON report, not a profile; give a file that -o saved",
                           reader->path);
    if (g_str_has_prefix(line, "function,count,"))
        return error__fail(error, "'%s' is a CSV report, not a profile; give a file that -o saved",
                           reader->path);
    return error__fail(error, "'%s' is not a peak-bpf profile; give a file that -o saved",
                       reader->path);
}

static bool has_text(const json_t *record, const char *key, const char *text)
{
    return g_strcmp0(json_string_value(json_object_get(record, key)), text) == 0;
}

/* The header's counts let a file that is too large be refused before any of it is read. */
static bool check_header(struct reader *reader, const json_t *header, GError **error)
{
    json_int_t version = json_integer_value(json_object_get(header, "version"));
    const json_t *counts = json_object_get(header, "records");

    if (version > STORE_VERSION)
        return error__fail(error,
                           "the profile '%s' has format version %lld, and this peak-bpf reads "
                           "version %d; use a newer peak-bpf",
                           reader->path, version, STORE_VERSION);
    if (version < 1 || !json_is_object(counts))
        return damaged(reader, "the header has no valid \"version\" or \"records\"", error);
    for (int type = 0; type < RECORD_TYPES; type++) {
        const json_t *count = json_object_get(counts, record__name(type));

        if (count && (!json_is_integer(count) || json_integer_value(count) < 0))
            return damaged(reader, "the header has no valid \"records\"", error);
        reader->expected[type] = json_integer_value(count);
        if (reader->expected[type] > record__limit(type)) {
            g_autofree char *unit = g_strconcat(record__name(type), " records", NULL);

            return too_large(reader, record__limit(type), unit, error);
        }
    }
    return true;
}

static bool read_header(struct reader *reader, GError **error)
{
    const char *line;
    size_t length;
    enum line_status status = lines__next(reader->lines, &line, &length);

    reader->line = 1;
    if (status == LINE_END)
        return error__fail(error, "'%s' is empty; give a file that -o saved", reader->path);
    if (status != LINE_READ && status != LINE_TOO_LONG)
        return no_line(reader, status, error);

    json_t *header = json_loadb(line, length, 0, NULL);
    bool valid = status == LINE_READ && has_text(header, "format", STORE_FORMAT)
                     ? check_header(reader, header, error)
                     : not_a_profile(reader, line, error);
    json_decref(header);
    return valid;
}

static bool count_off(struct reader *reader, enum record_type type, GError **error)
{
    if (!reader->expected[type])
        return damaged(reader, "there are more records than the header says", error);
    reader->expected[type]--;
    return true;
}

static bool add_scanned(struct reader *reader, enum record_type type, union scanned *entry,
                        GError **error)
{
    g_autoptr(GError) cause = NULL;

    return count_off(reader, type, error) &&
           (assembly__add_sums(reader->assembly, type, entry, &cause) ||
            damaged(reader, cause->message, error));
}

static bool add_record(struct reader *reader, const json_t *record, GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (!json_is_string(json_object_get(record, "type")))
        return damaged(reader, "it is not a JSON object with a \"type\"", error);
    for (int type = 0; type < RECORD_TYPES; type++) {
        if (has_text(record, "type", record__name(type)))
            return count_off(reader, type, error) &&
                   (assembly__add(reader->assembly, type, record, &cause) ||
                    damaged(reader, cause->message, error));
    }
    return true;
}

static bool check_end(struct reader *reader, GError **error)
{
    const char *line;
    size_t length;

    for (int type = 0; type < RECORD_TYPES; type++) {
        if (reader->expected[type])
            return damaged(reader, "there are fewer records than the header says", error);
    }

    /* Reading on to the end is also what makes zlib compare the checksum. */
    enum line_status status = lines__next(reader->lines, &line, &length);
    if (status == LINE_READ)
        return error__fail(error,
                           "the profile '%s' goes on after its end; to merge profiles, give each "
                           "as a file of its own",
                           reader->path);
    return status == LINE_END || no_line(reader, status, error);
}

static bool read_records(struct reader *reader, GError **error)
{
    while (reader->line++ <= STORE_MAX_RECORDS) {
        const char *line;
        size_t length;
        enum line_status status = lines__next(reader->lines, &line, &length);
        enum record_type type;
        union scanned entry;

        if (status != LINE_READ)
            return no_line(reader, status, error);
        if (scan__record(line, length, &type, &entry)) {
            if (!add_scanned(reader, type, &entry, error))
                return false;
            continue;
        }

        json_t *record = json_loadb(line, length, JSON_REJECT_DUPLICATES, NULL);
        bool last = has_text(record, "type", "end");
        bool valid = last ? check_end(reader, error) : add_record(reader, record, error);
        json_decref(record);
        if (last || !valid)
            return valid;
    }
    return too_large(reader, STORE_MAX_RECORDS, "records", error);
}

static struct profile *load(const char *path, bool packs, GError **error)
{
    struct reader reader = {.path = path};

    reader.lines = lines__open(path, STORE_MAX_LINE, STORE_MAX_BYTES);
    if (!reader.lines) {
        cannot_read(path, errno, error);
        return NULL;
    }

    struct profile *profile = profile__new();
    reader.assembly = assembly__new(profile, packs);
    bool valid = read_header(&reader, error) && read_records(&reader, error);
    assembly__free(reader.assembly);
    if (!valid)
        g_clear_pointer(&profile, profile__free);
    lines__close(reader.lines);
    return profile;
}

struct profile *profile__load(const char *path, GError **error)
{
    return load(path, false, error);
}

struct profile *profile__load_packed(const char *path, GError **error)
{
    return load(path, true, error);
}

struct profile *profile__load_all(char *const *paths, GError **error)
{
    struct profile *sum = profile__new();

    for (struct profile *part; *paths && (part = profile__load_packed(*paths, error)); paths++)
        profile__merge(sum, part);
    if (*paths)
        g_clear_pointer(&sum, profile__free);
    return sum;
}
