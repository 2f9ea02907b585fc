#include "report/stream.h"

#include "base/clock.h"
#include "profile/amount.h"

#include <math.h>

#define DUMP_FLAGS (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))
#define NANOSECOND_DIGITS 9

static void put(const struct stream *stream, const char *text)
{
    while (*text)
        putc_unlocked(*text++, stream->out);
}

static void put_key(struct stream *stream, const char *name, const char *ending)
{
    if (stream->needs_comma)
        put(stream, ",");
    stream->needs_comma = true;
    if (!name)
        return;
    put(stream, "\"");
    put(stream, name);
    put(stream, ending);
    put(stream, "\":");
}

/* With zeros in front, up to `least` digits. */
static void put_digits(const struct stream *stream, uint64_t number, int least)
{
    char digits[24], *start = digits + sizeof(digits) - 1;

    for (*start = '\0'; number || least > 0; number /= 10, least--)
        *--start = (char)('0' + number % 10);
    put(stream, start);
}

static void put_seconds(const struct stream *stream, uint64_t ns, bool known)
{
    uint64_t fraction = ns % SECOND;
    int digits = NANOSECOND_DIGITS;

    if (!known) {
        put(stream, "null");
        return;
    }
    for (; digits > 1 && fraction % 10 == 0; digits--)
        fraction /= 10;
    put_digits(stream, ns / SECOND, 1);
    put(stream, ".");
    put_digits(stream, fraction, digits);
}

static void put_quoted(const struct stream *stream, const char *plain)
{
    put(stream, "\"");
    put(stream, plain);
    put(stream, "\"");
}

static void start_value(struct stream *stream, const char *key)
{
    put_key(stream, key, "");
}

void stream__open(struct stream *stream, const char *key, char bracket)
{
    start_value(stream, key);
    if (!key && stream->depth)
        put(stream, "\n");
    putc_unlocked(bracket, stream->out);
    stream->needs_comma = false;
    stream->depth++;
}

void stream__close(struct stream *stream, char bracket)
{
    putc_unlocked(bracket, stream->out);
    stream->needs_comma = true;
    if (!--stream->depth)
        put(stream, "\n");
}

void stream__null(struct stream *stream, const char *key)
{
    start_value(stream, key);
    put(stream, "null");
}

void stream__flag(struct stream *stream, const char *key, bool flag)
{
    start_value(stream, key);
    put(stream, flag ? "true" : "false");
}

void stream__count(struct stream *stream, const char *key, uint64_t count)
{
    start_value(stream, key);
    put_digits(stream, MIN(count, AMOUNT_MAX), 1);
}

void stream__count_if(struct stream *stream, const char *key, uint64_t count, bool known)
{
    if (known)
        stream__count(stream, key, count);
    else
        stream__null(stream, key);
}

void stream__seconds_if(struct stream *stream, const char *key, uint64_t ns, bool known)
{
    start_value(stream, key);
    put_seconds(stream, ns, known);
}

void stream__seconds(struct stream *stream, const char *key, uint64_t ns)
{
    stream__seconds_if(stream, key, ns, true);
}

void stream__real_if(struct stream *stream, const char *key, double number, bool known)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (!known || !isfinite(number)) {
        stream__null(stream, key);
        return;
    }
    start_value(stream, key);
    if (number >= 0 && number < (double)AMOUNT_MAX && number == floor(number)) {
        put_digits(stream, (uint64_t)number, 1);
        put(stream, ".0");
        return;
    }
    put(stream, g_ascii_formatd(text, sizeof(text), "%.15g", number));
    if (!strpbrk(text, ".e"))
        put(stream, ".0");
}

void stream__real(struct stream *stream, const char *key, double number)
{
    stream__real_if(stream, key, number, true);
}

void stream__value(struct stream *stream, const char *key, json_t *value)
{
    start_value(stream, key);
    json_dumpf(value, stream->out, DUMP_FLAGS);
    json_decref(value);
}

static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        text++;
    return !*text;
}

void stream__text(struct stream *stream, const char *key, const char *text)
{
    if (!text) {
        stream__null(stream, key);
    } else if (is_plain(text)) {
        start_value(stream, key);
        put_quoted(stream, text);
    } else {
        g_autofree char *valid = g_utf8_make_valid(text, -1);

        stream__value(stream, key, json_string(valid));
    }
}

void stream__texts(struct stream *stream, const char *key, const GPtrArray *texts)
{
    stream__open(stream, key, '[');
    for (guint i = 0; i < texts->len; i++)
        stream__text(stream, NULL, texts->pdata[i]);
    stream__close(stream, ']');
}

static void put_object(struct stream *stream, const void *element, members_fn *write)
{
    stream__open(stream, NULL, '{');
    write(stream, element);
    stream__close(stream, '}');
}

void stream__list(struct stream *stream, const char *key, const GPtrArray *list, members_fn *write)
{
    if (!list) {
        stream__null(stream, key);
        return;
    }
    stream__open(stream, key, '[');
    for (guint i = 0; i < list->len && !ferror(stream->out); i++)
        put_object(stream, list->pdata[i], write);
    stream__close(stream, ']');
}

void stream__array(struct stream *stream, const char *key, const GArray *array, members_fn *write)
{
    if (!array) {
        stream__null(stream, key);
        return;
    }

    size_t size = g_array_get_element_size((GArray *)array);
    stream__open(stream, key, '[');
    for (guint i = 0; i < array->len && !ferror(stream->out); i++)
        put_object(stream, array->data + i * size, write);
    stream__close(stream, ']');
}

static void put_quality(struct stream *stream, const char *name, enum quality quality)
{
    put_key(stream, name, "_quality");
    put_quoted(stream, quality__name(quality));
}

void stream__figure(struct stream *stream, const char *name, struct figure figure)
{
    put_key(stream, name, "_s");
    put_seconds(stream, figure.ns, figure.quality != QUALITY_UNKNOWN);
    put_quality(stream, name, figure.quality);
    put_key(stream, name, "_error_s");
    put_seconds(stream, figure.error_ns, figure.quality <= QUALITY_ESTIMATE);
}

void stream__measure(struct stream *stream, const char *name, struct measure measure)
{
    stream__real_if(stream, name, measure.value, measure.quality != QUALITY_UNKNOWN);
    put_quality(stream, name, measure.quality);
}

void stream__work(struct stream *stream, struct work work)
{
    stream__measure(stream, "flops", work.flops);
    stream__measure(stream, "gflops_per_s", work.gflops);
}
