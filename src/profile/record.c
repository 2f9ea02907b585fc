#include "profile/record.h"

#include "profile/amount.h"

#include <string.h>

#define LEAST_WITH_EXPONENT 1e17 /* as Jansson writes reals */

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

/* Jansson takes several times as long over a whole record, and the monitor saves every job at each
 * interval. So it gets only the values that need escaping or rounding. */

static inline void append(GString *line, const char *text, size_t length)
{
    if (line->len + length >= line->allocated_len) {
        g_string_append_len(line, text, (gssize)length);
        return;
    }
    *(char *)mempcpy(line->str + line->len, text, length) = '\0';
    line->len += length;
}

#define APPEND(line, literal) append(line, literal, sizeof(literal) - 1)

static int append_dumped(const char *text, size_t length, void *line)
{
    append(line, text, length);
    return 0;
}

/* Takes over `value`. */
static void append_json(GString *line, json_t *value)
{
    json_dump_callback(value, append_dumped, line, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

static void append_amount(GString *line, uint64_t amount)
{
    char digits[sizeof("9223372036854775807")], *end = digits + sizeof(digits), *first = end;

    amount = MIN(amount, AMOUNT_MAX);
    do
        *--first = (char)('0' + amount % 10);
    while (amount /= 10);
    append(line, first, end - first);
}

static void append_signed(GString *line, int64_t number)
{
    if (number == INT64_MIN) {
        append_json(line, json_integer(number));
        return;
    }
    if (number < 0)
        APPEND(line, "-");
    append_amount(line, ABS(number));
}

static void append_real(GString *line, double real)
{
    /* Rounding is slow, and one number of flops is mostly written several times in a row. */
    static __thread double last;
    static __thread char digits[G_ASCII_DTOSTR_BUF_SIZE];
    static __thread size_t length;

    if (real < LEAST_WITH_EXPONENT && real == (double)(uint64_t)real) {
        append_amount(line, (uint64_t)real);
        APPEND(line, ".0");
        return;
    }
    if (real != last) {
        json_auto_t *value = json_real(MIN(real, VARIANCE_MAX));

        length = json_dumpb(value, digits, sizeof(digits), JSON_ENCODE_ANY);
        last = real;
    }
    append(line, digits, length);
}

/* JSON strings are Unicode, but paths and process names are any bytes. */
static void append_text(GString *line, const char *text, size_t limit)
{
    size_t length = strnlen(text, limit), plain = 0;

    while (plain < length && g_ascii_isprint(text[plain]) && text[plain] != '"' &&
           text[plain] != '\\')
        plain++;
    if (plain == length) {
        APPEND(line, "\"");
        append(line, text, length);
        APPEND(line, "\"");
    } else if (g_utf8_validate_len(text, length, NULL)) {
        append_json(line, json_stringn(text, length));
    } else {
        g_autofree char *encoded = g_base64_encode((const guchar *)text, length);

        append_json(line, json_pack("{ss}", "base64", encoded));
    }
}

static int count_used(const uint64_t *amounts, int count)
{
    while (count > 0 && !amounts[count - 1])
        count--;
    return count;
}

static void append_amounts(GString *line, const uint64_t *amounts, int count)
{
    for (int i = 0; i < count; i++) {
        append(line, i ? "," : "[", 1);
        append_amount(line, amounts[i]);
    }
    APPEND(line, "]");
}

/* Whether it holds what a reader assumes anyway. */
static bool is_default(const struct field *field, const void *place)
{
    switch (field->kind) {
    case FIELD_AMOUNT:
    case FIELD_SHORTEST:
    case FIELD_LONGEST:
        return !*(const uint64_t *)place;
    case FIELD_COUNT:
        return *(const uint32_t *)place <= 1;
    case FIELD_NUMBER:
        return !*(const uint32_t *)place;
    case FIELD_INDEX:
    case FIELD_OPTIONAL:
        return *(const uint32_t *)place == PROFILE_NONE;
    case FIELD_REAL:
        return !(*(const double *)place > 0);
    case FIELD_FLAG:
        return !*(const bool *)place;
    case FIELD_TEXT:
        return !*(char *const *)place;
    case FIELD_LETTERS:
        return !*(const char *)place;
    case FIELD_AMOUNTS:
        return !count_used(place, field->detail);
    case FIELD_SIGNED:
    case FIELD_ID:
    case FIELD_CHOICE:
        break;
    }
    return false;
}

/* Values are kept within what a reader accepts. */
static void append_value(GString *line, const struct field *field, const void *place)
{
    switch (field->kind) {
    case FIELD_AMOUNT:
    case FIELD_SHORTEST:
    case FIELD_LONGEST:
        append_amount(line, *(const uint64_t *)place);
        break;
    case FIELD_SIGNED:
        append_signed(line, *(const int64_t *)place);
        break;
    case FIELD_ID:
        append_signed(line, MAX(*(const int *)place, field->detail));
        break;
    case FIELD_COUNT:
    case FIELD_NUMBER:
    case FIELD_INDEX:
    case FIELD_OPTIONAL:
        append_amount(line, *(const uint32_t *)place);
        break;
    case FIELD_REAL:
        append_real(line, *(const double *)place);
        break;
    case FIELD_FLAG:
        APPEND(line, "true");
        break;
    case FIELD_TEXT:
        append_text(line, *(char *const *)place, STORE_MAX_TEXT);
        break;
    case FIELD_LETTERS:
        append_text(line, place, field->detail - 1);
        break;
    case FIELD_CHOICE:
        append_text(line, field->choices[*(const uint32_t *)place], STORE_MAX_TEXT);
        break;
    case FIELD_AMOUNTS:
        append_amounts(line, place, count_used(place, field->detail));
        break;
    }
}

void record__append(GString *line, enum record_type type, const void *entry)
{
    APPEND(line, "{\"type\":");
    append_text(line, record__name(type), STORE_MAX_TEXT);
    for (const struct field *field = layout__of(type)->fields; field->name; field++) {
        const void *place = (const char *)entry + field->offset;

        if (is_default(field, place))
            continue;
        APPEND(line, ",\"");
        append(line, field->name, strlen(field->name));
        APPEND(line, "\":");
        append_value(line, field, place);
    }
    APPEND(line, "}");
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
