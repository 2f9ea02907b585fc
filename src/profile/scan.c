#include "profile/scan.h"

#include "profile/amount.h"

/* With this many, a number cannot overflow. */
#define MOST_DIGITS 18

/* Each of these moves `*at` past what it has taken. */

static bool take(const char **at, const char *expected)
{
    const char *next = *at;

    while (*expected && *next == *expected)
        next++, expected++;
    if (!*expected)
        *at = next;
    return !*expected;
}

static bool take_between(const char **at, const char *before, const char *text, const char *after)
{
    const char *next = *at;

    if (!take(&next, before) || !take(&next, text) || !take(&next, after))
        return false;
    *at = next;
    return true;
}

static bool take_amount(const char **at, uint64_t *amount)
{
    const char *start = *at;

    for (*amount = 0; g_ascii_isdigit(**at) && *at - start < MOST_DIGITS; ++*at)
        *amount = *amount * 10 + (**at - '0');
    return *at > start && (*start != '0' || *at == start + 1);
}

static bool take_amounts(const char **at, uint64_t *amounts, int most)
{
    for (int i = 0; i < most && take(at, i ? "," : "["); i++) {
        if (!take_amount(at, &amounts[i]))
            return false;
        if (take(at, "]"))
            return true;
    }
    return false;
}

static bool take_real(const char **at, double *real)
{
    const char *start = *at;
    uint64_t whole;
    char *end;

    if (!take_amount(at, &whole) || **at != '.' || !g_ascii_isdigit((*at)[1]))
        return false;
    if ((*at)[1] == '0' && ((*at)[2] == ',' || (*at)[2] == '}')) {
        *real = (double)whole;
        return take(at, ".0");
    }
    *real = g_ascii_strtod(start, &end);
    *at = end;
    return *real <= VARIANCE_MAX;
}

static bool take_id(const char **at, int *id, int least)
{
    bool negative = take(at, "-");
    uint64_t amount;

    if (!take_amount(at, &amount) || amount > INT32_MAX)
        return false;
    *id = negative ? -(int)amount : (int)amount;
    return *id >= least;
}

static bool take_letters(const char **at, char *letters, int size)
{
    if (!take(at, "\""))
        return false;
    for (int i = 0; i < size - 1 && g_ascii_isprint(**at) && **at != '"' && **at != '\\'; i++)
        letters[i] = *(*at)++;
    return take(at, "\"");
}

static bool take_choice(const char **at, const char *const *choices, uint32_t *choice)
{
    for (*choice = 0; choices[*choice]; ++*choice)
        if (take_between(at, "\"", choices[*choice], "\""))
            return true;
    return false;
}

static bool take_value(const char **at, const struct field *field, void *place)
{
    uint64_t index;

    switch (field->kind) {
    case FIELD_AMOUNT:
    case FIELD_SHORTEST:
    case FIELD_LONGEST:
        return take_amount(at, place);
    case FIELD_AMOUNTS:
        return take_amounts(at, place, field->detail);
    case FIELD_REAL:
        return take_real(at, place);
    case FIELD_ID:
        return take_id(at, place, field->detail);
    case FIELD_LETTERS:
        return take_letters(at, place, field->detail);
    case FIELD_CHOICE:
        return take_choice(at, field->choices, place);
    case FIELD_INDEX:
    case FIELD_OPTIONAL:
        if (!take_amount(at, &index) || index >= PROFILE_NONE)
            return false;
        *(uint32_t *)place = (uint32_t)index;
        return true;
    default:
        return false;
    }
}

static bool take_fields(const char **at, const struct layout *layout, char *entry)
{
    memset(entry, 0, layout->size);
    for (const struct field *field = layout->fields; field->name; field++) {
        if (take_between(at, ",\"", field->name, "\":")) {
            if (!take_value(at, field, entry + field->offset))
                return false;
        } else if (field->kind == FIELD_INDEX || field->kind == FIELD_OPTIONAL) {
            *(uint32_t *)(entry + field->offset) = PROFILE_NONE;
        } else if (field->kind == FIELD_CHOICE) {
            return false;
        }
    }
    return take(at, "}");
}

bool scan__record(const char *line, size_t length, enum record_type *type, union scanned *entry)
{
    const char *at = line;

    if (!take(&at, "{\"type\":\""))
        return false;
    for (*type = RECORD_TALLY; *type < RECORD_TYPES; ++*type) {
        const struct layout *layout = layout__of(*type);

        if (take_between(&at, "", layout->name, "\""))
            return layout->size <= sizeof(*entry) && take_fields(&at, layout, (char *)entry) &&
                   at == line + length;
    }
    return false;
}
