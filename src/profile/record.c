#include "profile/record.h"

#include "profile/amount.h"

#include <string.h>

const char *record__name(enum record_type type)
{
    return layout__of(type)->name;
}

uint64_t record__limit(enum record_type type)
{
    return layout__of(type)->limit;
}

json_t *record__header(const uint64_t counts[RECORD_TYPES])
{
    json_t *records = json_object();

    for (int type = 0; type < RECORD_TYPES; type++)
        json_object_set_new(records, record__name(type), json_integer((json_int_t)counts[type]));
    return json_pack("{ss si so}", "format", STORE_FORMAT, "version", STORE_VERSION, "records",
                     records);
}

/* JSON strings are Unicode, but paths and process names are any bytes. */
static json_t *encode_text(const char *text, size_t limit)
{
    if (!text)
        return NULL;

    size_t length = strnlen(text, limit);
    if (g_utf8_validate_len(text, length, NULL))
        return json_stringn(text, length);

    g_autofree char *encoded = g_base64_encode((const guchar *)text, length);
    return json_pack("{ss}", "base64", encoded);
}

static json_t *encode_amounts(const uint64_t *buckets, int used)
{
    while (used > 0 && !buckets[used - 1])
        used--;
    if (!used)
        return NULL;

    json_t *array = json_array();
    for (int bucket = 0; bucket < used; bucket++)
        json_array_append_new(array, json_integer(MIN(buckets[bucket], AMOUNT_MAX)));
    return array;
}

/* NULL for what a reader assumes anyway. Values are kept within what a reader accepts. */
static json_t *encode_field(const struct field *field, const void *place)
{
    const uint64_t *amount = place;
    const uint32_t *small = place;
    const double *real = place;

    switch (field->kind) {
    case FIELD_AMOUNT:
    case FIELD_SHORTEST:
    case FIELD_LONGEST:
        return *amount ? json_integer(MIN(*amount, AMOUNT_MAX)) : NULL;
    case FIELD_SIGNED:
        return json_integer(*(const int64_t *)place);
    case FIELD_ID:
        return json_integer(MAX(*(const int *)place, field->detail));
    case FIELD_COUNT:
        return *small > 1 ? json_integer(*small) : NULL;
    case FIELD_NUMBER:
        return *small ? json_integer(*small) : NULL;
    case FIELD_INDEX:
    case FIELD_OPTIONAL:
        return *small != PROFILE_NONE ? json_integer(*small) : NULL;
    case FIELD_REAL:
        return *real > 0 ? json_real(MIN(*real, VARIANCE_MAX)) : NULL;
    case FIELD_FLAG:
        return *(const bool *)place ? json_true() : NULL;
    case FIELD_TEXT:
        return encode_text(*(char *const *)place, STORE_MAX_TEXT);
    case FIELD_LETTERS:
        return *(const char *)place ? encode_text(place, field->detail - 1) : NULL;
    case FIELD_CHOICE:
        return json_string(field->choices[*small]);
    case FIELD_AMOUNTS:
        return encode_amounts(amount, field->detail);
    }
    return NULL;
}

json_t *record__encode(enum record_type type, const void *entry)
{
    json_t *record = json_pack("{ss}", "type", layout__of(type)->name);

    for (const struct field *field = layout__of(type)->fields; field->name; field++) {
        json_t *value = encode_field(field, (const char *)entry + field->offset);

        if (value)
            json_object_set_new_nocheck(record, field->name, value);
    }
    return record;
}

static int append_text(const char *text, size_t length, void *line)
{
    g_string_append_len(line, text, (gssize)length);
    return 0;
}

static void append_value(GString *line, const json_t *value)
{
    char digits[sizeof("9223372036854775807")], *end = digits + sizeof(digits), *first = end;
    json_int_t number = json_is_integer(value) ? json_integer_value(value) : -1;

    if (number >= 0) {
        do
            *--first = (char)('0' + number % 10);
        while (number /= 10);
        g_string_append_len(line, first, end - first);
    } else if (json_array_size(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            append_value(g_string_append_c(line, i ? ',' : '['), json_array_get(value, i));
        g_string_append_c(line, ']');
    } else {
        json_dump_callback(value, append_text, line, JSON_COMPACT | JSON_ENCODE_ANY);
    }
}

void record__append(GString *line, enum record_type type, const void *entry)
{
    g_string_append(g_string_append(line, "{\"type\":\""), record__name(type));
    g_string_append_c(line, '"');
    for (const struct field *field = layout__of(type)->fields; field->name; field++) {
        json_auto_t *value = encode_field(field, (const char *)entry + field->offset);

        if (value) {
            g_string_append(g_string_append(line, ",\""), field->name);
            append_value(g_string_append(line, "\":"), value);
        }
    }
    g_string_append_c(line, '}');
}

static bool is_between(const json_t *value, json_int_t least, json_int_t most)
{
    return json_is_integer(value) && json_integer_value(value) >= least &&
           json_integer_value(value) <= most;
}

static bool decode_text(const json_t *value, char **text)
{
    const char *encoded = json_string_value(json_object_get(value, "base64"));
    gsize length = json_string_length(value);

    if (encoded) {
        g_autofree guchar *bytes = g_base64_decode(encoded, &length);

        *text = g_strndup((const char *)bytes, length);
    } else {
        *text = g_strdup(json_string_value(value));
    }
    return *text && length <= STORE_MAX_TEXT && strlen(*text) == length;
}

static bool decode_letters(const json_t *value, char *letters, size_t size)
{
    g_autofree char *text = NULL;

    return decode_text(value, &text) && g_strlcpy(letters, text, size) < size;
}

static bool decode_choice(const json_t *value, const char *const *choices, uint32_t *choice)
{
    for (*choice = 0; choices[*choice]; ++*choice) {
        if (g_strcmp0(json_string_value(value), choices[*choice]) == 0)
            return true;
    }
    return false;
}

static bool decode_amounts(const json_t *value, uint64_t *buckets, size_t count)
{
    if (!json_is_array(value) || json_array_size(value) > count)
        return false;
    for (size_t bucket = 0; bucket < json_array_size(value); bucket++) {
        if (!is_between(json_array_get(value, bucket), 0, INT64_MAX))
            return false;
        buckets[bucket] = json_integer_value(json_array_get(value, bucket));
    }
    return true;
}

static bool decode_field(const struct field *field, const json_t *value, void *place)
{
    json_int_t integer = json_integer_value(value);
    double real = json_number_value(value);

    switch (field->kind) {
    case FIELD_AMOUNT:
    case FIELD_SHORTEST:
    case FIELD_LONGEST:
        *(uint64_t *)place = integer;
        return is_between(value, 0, INT64_MAX);
    case FIELD_SIGNED:
        *(int64_t *)place = integer;
        return json_is_integer(value);
    case FIELD_ID:
        *(int *)place = (int)integer;
        return is_between(value, field->detail, INT32_MAX);
    case FIELD_COUNT:
        *(uint32_t *)place = (uint32_t)integer;
        return is_between(value, 1, UINT32_MAX);
    case FIELD_NUMBER:
        *(uint32_t *)place = (uint32_t)integer;
        return is_between(value, 0, UINT32_MAX);
    case FIELD_INDEX:
    case FIELD_OPTIONAL:
        *(uint32_t *)place = (uint32_t)integer;
        return is_between(value, 0, PROFILE_NONE - 1);
    case FIELD_REAL:
        *(double *)place = real;
        return json_is_number(value) && real >= 0 && real <= VARIANCE_MAX;
    case FIELD_FLAG:
        *(bool *)place = json_is_true(value);
        return json_is_boolean(value);
    case FIELD_TEXT:
        return decode_text(value, place);
    case FIELD_LETTERS:
        return decode_letters(value, place, field->detail);
    case FIELD_CHOICE:
        return decode_choice(value, field->choices, place);
    case FIELD_AMOUNTS:
        return decode_amounts(value, place, field->detail);
    }
    return false;
}

bool record__decode(enum record_type type, const json_t *record, void *entry, GError **error)
{
    for (const struct field *field = layout__of(type)->fields; field->name; field++) {
        const json_t *value = json_object_get(record, field->name);
        void *place = (char *)entry + field->offset;

        if (field->kind == FIELD_INDEX || field->kind == FIELD_OPTIONAL)
            *(uint32_t *)place = PROFILE_NONE;
        if (value ? !decode_field(field, value, place) : field->kind == FIELD_CHOICE)
            return error__fail(error, "a %s has no valid \"%s\"", layout__of(type)->name,
                               field->name);
    }
    return true;
}
