#include "targets/hints.h"

#include "targets/cxx.h"
#include "targets/groups.h"
#include "targets/symbol.h"

#include <stdint.h>
#include <string.h>

#define FOLDED_SIZE 64

/* A name in lower case without underscores. */
struct folded {
    char text[FOLDED_SIZE];
    int length;
    uint64_t letters; /* a set, which rules out most pairs before any edit is counted */
};

struct wanted {
    struct folded name;
    struct hint hint;
    int spelling; /* of the hint, to choose between equally close ones */
};

struct hints {
    GHashTable *wanted; /* folded text -> struct wanted */
    GPtrArray *fuzzy;   /* the first of those */
};

static void free_wanted(void *data)
{
    struct wanted *wanted = data;

    g_free(wanted->hint.symbol);
    g_free(wanted);
}

struct hints *hints__new(void)
{
    struct hints *hints = g_new(struct hints, 1);

    hints->wanted = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_wanted);
    hints->fuzzy = g_ptr_array_new();
    return hints;
}

void hints__free(struct hints *hints)
{
    g_hash_table_unref(hints->wanted);
    g_ptr_array_unref(hints->fuzzy);
    g_free(hints);
}

static bool fold(const char *text, size_t length, struct folded *folded)
{
    folded->length = 0;
    folded->letters = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '_')
            continue;
        if (folded->length == FOLDED_SIZE - 1)
            return false;
        char letter = g_ascii_isupper(text[i]) ? text[i] - 'A' + 'a' : text[i];
        folded->text[folded->length++] = letter;
        folded->letters |= UINT64_C(1)
                           << (g_ascii_islower(letter) ? letter - 'a' : 32 + (letter & 31));
    }
    folded->text[folded->length] = '\0';
    return folded->length > 0;
}

/* Folds the name that the source code gives: without C++ scope, Fortran module or version. */
static bool fold_symbol(const char *symbol, struct folded *folded)
{
    /* As gfortran and Intel's compilers write it. */
    static const char *const module_marks[] = {"_MOD_", "_mp_"};

    if (symbol__is_mangled(symbol)) {
        size_t length;
        const char *identifier = symbol__identifier(symbol, &length);
        return fold(identifier, length, folded);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(module_marks); i++) {
        const char *mark = strstr(symbol, module_marks[i]);
        if (mark)
            symbol = mark + strlen(module_marks[i]);
    }
    return fold(symbol, strchrnul(symbol, '@') - symbol, folded);
}

static bool fold_name(const char *name, struct folded *folded)
{
    g_autofree char *unqualified = cxx__unqualified(name);

    return fold_symbol(unqualified, folded);
}

void hints__want(struct hints *hints, const char *name)
{
    struct folded folded;

    if (!fold_name(name, &folded) || g_hash_table_contains(hints->wanted, folded.text))
        return;

    struct wanted *wanted = g_new0(struct wanted, 1);
    wanted->name = folded;
    wanted->hint.distance = INT_MAX;
    g_hash_table_insert(hints->wanted, wanted->name.text, wanted);
    if (hints->fuzzy->len < HINTS_MAX_FUZZY)
        g_ptr_array_add(hints->fuzzy, wanted);
}

/* Whether at most `edits` insertions, deletions, replacements and swaps turn one into the other. */
static bool within(const char *one, const char *other, int edits)
{
    while (*one && *one == *other)
        one++, other++;
    if (!*one || !*other)
        return strlen(one) + strlen(other) <= (size_t)edits;
    if (edits-- == 0)
        return false;
    if (one[0] == other[1] && one[1] == other[0] && within(one + 2, other + 2, edits))
        return true;
    return within(one + 1, other + 1, edits) || within(one + 1, other, edits) ||
           within(one, other + 1, edits);
}

static void offer(struct wanted *wanted, const char *symbol, int distance)
{
    struct group_member member;

    if (!wanted || distance > wanted->hint.distance)
        return;
    int spelling = groups__find(symbol, &member) ? member.spelling : INT_MAX;
    if (distance == wanted->hint.distance && spelling >= wanted->spelling)
        return;
    g_free(wanted->hint.symbol);
    wanted->hint = (struct hint){symbol__demangle(symbol) ?: g_strdup(symbol), distance};
    wanted->spelling = spelling;
}

static void offer_if_close(struct wanted *wanted, const char *symbol, const struct folded *folded)
{
    /* Nearly every short name is an edit away from some other. */
    int allowed = MIN(wanted->name.length / 4, 2);

    if (wanted->hint.distance < HINT_ONE_EDIT ||
        ABS(wanted->name.length - folded->length) > allowed ||
        __builtin_popcountll(wanted->name.letters ^ folded->letters) > 2 * allowed)
        return;
    for (int edits = 1; edits <= allowed; edits++) {
        if (within(wanted->name.text, folded->text, edits)) {
            offer(wanted, symbol, HINT_ONE_EDIT + edits - 1);
            return;
        }
    }
}

void hints__see(struct hints *hints, const char *symbol)
{
    struct group_member member;
    struct folded folded;

    if (!fold_symbol(symbol, &folded))
        return;
    offer(g_hash_table_lookup(hints->wanted, folded.text), symbol, HINT_SAME_LETTERS);
    for (unsigned i = 0; i < hints->fuzzy->len; i++)
        offer_if_close(hints->fuzzy->pdata[i], symbol, &folded);
    if (groups__find(symbol, &member) && g_strrstr(symbol, member.family) &&
        fold_symbol(member.family, &folded))
        offer(g_hash_table_lookup(hints->wanted, folded.text), symbol, HINT_SAME_ROUTINE);
}

const struct hint *hints__best(const struct hints *hints, const char *name)
{
    struct folded folded;

    if (!fold_name(name, &folded))
        return NULL;
    const struct wanted *wanted = g_hash_table_lookup(hints->wanted, folded.text);
    return wanted && wanted->hint.symbol ? &wanted->hint : NULL;
}
