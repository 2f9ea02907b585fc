#include "targets/groups.h"

#include "targets/stem.h"
#include "targets/symbol.h"

#include <string.h>

/* Longer than any stem with all its prefixes and suffixes. */
#define SPELLING_SIZE 64

#define STEMS(name) static const char *const name[]

STEMS(blas) = {
#include "groups/blas.inc"
    NULL};
STEMS(cblas) = {
#include "groups/cblas.inc"
    NULL};
STEMS(lapack) = {
#include "groups/lapack.inc"
    NULL};
STEMS(lapacke) = {
#include "groups/lapacke.inc"
    NULL};
STEMS(fftw) = {
#include "groups/fftw.inc"
    NULL};
STEMS(fftw_fortran) = {
#include "groups/fftw_fortran.inc"
    NULL};
STEMS(pblas) = {
#include "groups/pblas.inc"
    NULL};
STEMS(scalapack) = {
#include "groups/scalapack.inc"
    NULL};
STEMS(scalapack_c) = {
#include "groups/scalapack_c.inc"
    NULL};
STEMS(mpi) = {
#include "groups/mpi.inc"
    NULL};

/* A list of stems, and how their symbols are usually written. A list with a prefix repeats stems of
 * another: it only says which wrappers to name when a group is spelled out. */
struct interface {
    enum group group;
    const char *const *stems;
    const char *prefix, *suffix;
};

static const struct interface interfaces[] = {
    {GROUP_BLAS, blas, "", "_"},
    {GROUP_BLAS, cblas, "cblas_", ""},
    {GROUP_LAPACK, lapack, "", "_"},
    {GROUP_LAPACK, lapacke, "LAPACKE_", ""},
    {GROUP_LAPACK, lapacke, "LAPACKE_", "_work"},
    {GROUP_FFTW, fftw, "", ""},
    {GROUP_FFTW, fftw_fortran, "", "_"},
    {GROUP_PBLAS, pblas, "", "_"},
    {GROUP_SCALAPACK, scalapack, "", "_"},
    {GROUP_SCALAPACK, scalapack_c, "", ""},
    {GROUP_MPI, mpi, "", ""},
};

/* C layers over a group's Fortran routines. `twin` ends a second name for the same routine. */
static const struct wrapper {
    const char *prefix, *twin;
    enum group group;
    enum convention convention, twin_convention;
} wrappers[] = {
    {"cblas_", "_sub", GROUP_BLAS, CONVENTION_CBLAS, CONVENTION_CBLAS},
    {"LAPACKE_", "_work", GROUP_LAPACK, CONVENTION_LAPACKE, CONVENTION_LAPACKE_WORK},
    {"clapack_", "", GROUP_LAPACK, CONVENTION_OTHER, CONVENTION_OTHER}, /* ATLAS */
};

/* What compilers and 64-bit-integer builds append; the first that fits is taken. */
static const struct ending {
    const char *text;
    int rank;
} endings[] = {{"_64_", 4}, {"64_", 5}, {"_64", 6}, {"__", 3}, {"_", 1}, {"", 2}};

/* Added to an ending's rank, so that the plainest alias has the lowest sum. */
enum {
    RANK_CAPITALS = 8,
    RANK_TWIN = 16,
    RANK_WRAPPER = 32,
    RANK_VENDOR = 64,
    RANK_CLONE = 128,
};

/* One way in which a symbol names a routine of a group. */
struct spelling {
    const char *stem;
    const struct interface *interface;
    int rank;
    enum convention convention;
    bool is_wide;
};

static const char *const group_names[GROUP_COUNT] = {"BLAS",  "LAPACK",    "FFTW",
                                                     "PBLAS", "ScaLAPACK", "MPI"};

static void *index_stems(void *unused G_GNUC_UNUSED)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < G_N_ELEMENTS(interfaces); i++) {
        if (*interfaces[i].prefix)
            continue;
        for (const char *const *stem = interfaces[i].stems; *stem; stem++)
            g_hash_table_insert(index, (void *)*stem, (void *)&interfaces[i]);
    }
    return index;
}

static bool look_up(const char *stem, struct spelling *spelling)
{
    static GOnce once = G_ONCE_INIT;
    void *key, *value;

    if (!g_hash_table_lookup_extended(g_once(&once, index_stems, NULL), stem, &key, &value))
        return false;
    spelling->stem = key;
    spelling->interface = value;
    return true;
}

static bool cut_prefix(char **text, const char *prefix)
{
    if (**text != *prefix || !g_str_has_prefix(*text, prefix))
        return false;
    *text += strlen(prefix);
    return true;
}

static bool cut_suffix(char *text, const char *suffix)
{
    if (!g_str_has_suffix(text, suffix))
        return false;
    text[strlen(text) - strlen(suffix)] = '\0';
    return true;
}

static bool lower_if_capitals(char *text)
{
    for (const char *at = text; *at; at++) {
        if (g_ascii_islower(*at))
            return false;
    }
    for (char *at = text; *at; at++)
        *at = g_ascii_tolower(*at);
    return true;
}

static bool find_stem(char *stem, const struct ending *ending, struct spelling *spelling)
{
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        if (!cut_prefix(&stem, wrappers[i].prefix))
            continue;
        spelling->rank += RANK_WRAPPER + (*ending->text ? ending->rank : 0);
        spelling->convention = wrappers[i].convention;
        if (cut_suffix(stem, wrappers[i].twin)) {
            spelling->rank += RANK_TWIN;
            spelling->convention = wrappers[i].twin_convention;
        }
        return look_up(stem, spelling) && spelling->interface->group == wrappers[i].group;
    }
    if (lower_if_capitals(stem))
        spelling->rank += RANK_CAPITALS;
    if (!look_up(stem, spelling))
        return false;
    spelling->convention = *spelling->interface->suffix ? CONVENTION_FORTRAN : CONVENTION_C;
    if (strcmp(ending->text, spelling->interface->suffix) != 0)
        spelling->rank += ending->rank;
    return true;
}

static bool read_spelling(const char *symbol, struct spelling *spelling)
{
    char buffer[SPELLING_SIZE], *stem = buffer;
    const struct ending *ending = endings;

    /* Most symbols of a large file are mangled or reserved. */
    if (*symbol == '_')
        return false;
    size_t length = symbol__function_length(symbol);
    if (length == 0 || length >= sizeof(buffer))
        return false;
    memcpy(buffer, symbol, length);
    buffer[length] = '\0';

    spelling->rank = symbol[length] ? RANK_CLONE : 0;
    if (cut_prefix(&stem, "scipy_"))
        spelling->rank += RANK_VENDOR;
    /* The profiling interface's name for the same routine. */
    if (g_str_has_prefix(stem, "PMPI_") && cut_prefix(&stem, "P"))
        spelling->rank += RANK_TWIN;
    while (!cut_suffix(stem, ending->text))
        ending++;
    spelling->is_wide = strchr(ending->text, '6') != NULL;
    return find_stem(stem, ending, spelling);
}

/* One family has one address, so that callers may compare pointers. */
static const char *family_of(const struct spelling *spelling)
{
    const char *family = stem__family(spelling->interface->group, spelling->stem);
    struct spelling head;

    return look_up(family, &head) ? head.stem : family;
}

bool groups__find(const char *symbol, struct group_member *member)
{
    struct spelling spelling;

    if (!read_spelling(symbol, &spelling))
        return false;
    enum group group = spelling.interface->group;
    *member = (struct group_member){
        .group = group_names[group],
        .family = family_of(&spelling),
        .spelling = spelling.rank,
        .likely_hot = stem__likely_hot(group, spelling.stem),
        .calls_back = stem__calls_back(group, spelling.stem),
        .stem = spelling.stem,
        .convention = spelling.convention,
        .is_wide = spelling.is_wide,
        .is_clone = spelling.rank >= RANK_CLONE,
    };
    return true;
}

enum group groups__of_symbol(const char *symbol)
{
    struct spelling spelling;

    return read_spelling(symbol, &spelling) ? spelling.interface->group : GROUP_NONE;
}

const char *groups__name(enum group group)
{
    return group_names[group];
}

enum group groups__by_name(const char *name)
{
    if (g_ascii_strcasecmp(name, "CBLAS") == 0)
        return GROUP_BLAS;
    if (g_ascii_strcasecmp(name, "LAPACKE") == 0)
        return GROUP_LAPACK;
    for (enum group group = 0; group < GROUP_COUNT; group++) {
        if (g_ascii_strcasecmp(name, group_names[group]) == 0)
            return group;
    }
    return GROUP_NONE;
}

void groups__list(enum group group, GPtrArray *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(interfaces); i++) {
        const struct interface *list = &interfaces[i];

        if (list->group != group)
            continue;
        for (const char *const *stem = list->stems; *stem; stem++)
            g_ptr_array_add(names, g_strconcat(list->prefix, *stem, list->suffix, NULL));
    }
}
