#include "targets/signature.h"

#include "targets/recipe_text.h"
#include "targets/stem.h"

#include <string.h>

/* A complex multiplication and addition are eight real operations where real ones are two. */
#define COMPLEX_FACTOR 4

static const struct line {
    const char *names, *arguments, *flops;
} lines[] = {
#include "signatures.inc"
};

static const char *const transforms[] = {
    [TRANSFORM_C2C] = "dft",
    [TRANSFORM_R2C] = "dft_r2c",
    [TRANSFORM_C2R] = "dft_c2r",
    [TRANSFORM_R2R] = "r2r",
};

/* One name on a line. */
struct listing {
    const struct line *line;
    enum transform transform;
    bool is_complex;
};

struct table {
    GHashTable *listings;   /* name -> struct listing */
    GHashTable *signatures; /* those made so far, by all that tells them apart */
};

/* A choice of letters stands for each, and is the precision if it holds both "c" and "z". */
static void add_names(GHashTable *listings, const char *pattern, struct listing listing)
{
    const char *open = strchr(pattern, '['), *kind = strstr(pattern, "KIND");

    for (const char *letter = open ? open + 1 : "]"; *letter != ']'; letter++) {
        g_autofree char *name = g_strdup_printf("%.*s%c%s", (int)(open - pattern), pattern, *letter,
                                                strchr(open, ']') + 1);
        struct listing chosen = listing;

        chosen.is_complex |= *letter == 'z' || g_str_has_prefix(letter, "cz");
        add_names(listings, name, chosen);
    }
    for (size_t i = 0; kind && i < G_N_ELEMENTS(transforms); i++) {
        g_autofree char *name = g_strdup_printf("%.*s%s%s", (int)(kind - pattern), pattern,
                                                transforms[i], kind + strlen("KIND"));

        listing.transform = i;
        add_names(listings, name, listing);
    }
    if (!open && !kind &&
        !g_hash_table_insert(listings, g_strdup(pattern), g_memdup2(&listing, sizeof(listing))))
        g_error("%s has two signatures", pattern);
}

static void *read_table(void *unused G_GNUC_UNUSED)
{
    struct table *table = g_new(struct table, 1);

    table->listings = g_hash_table_new(g_str_hash, g_str_equal);
    table->signatures = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_auto(GStrv) patterns = g_strsplit(lines[i].names, " ", 0);

        for (char **pattern = patterns; *pattern; pattern++)
            add_names(table->listings, *pattern, (struct listing){.line = &lines[i]});
    }
    return table;
}

static struct table *the_table(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, read_table, NULL);
}

static bool is_fftw(const struct group_member *member)
{
    return g_strcmp0(member->group, groups__name(GROUP_FFTW)) == 0;
}

static const struct listing *find_listing(const struct group_member *member)
{
    if (!member->group || member->convention == CONVENTION_OTHER)
        return NULL;
    if (!is_fftw(member))
        return g_hash_table_lookup(the_table()->listings, member->stem);

    /* The bindings for Fortran 2003 differ from C's only in their communicator. */
    g_autofree char *name = g_strconcat("fftw", strchr(member->stem, '_'), NULL);
    if (g_str_has_suffix(name, "_f03"))
        *strrchr(name, '_') = '\0';
    return g_hash_table_lookup(the_table()->listings, name);
}

bool signature__has_sizes(const struct signature *signature)
{
    return signature->recipe.action == RECIPE_FORMULA ? signature->sizes[0] != NULL
                                                      : signature->recipe.action != RECIPE_DESTROY;
}

/* Why the table's way of reading cannot be followed in this file; RECIPE_FORMULA if it can. */
static enum recipe_action obstacle(const struct group_member *member, unsigned dialect,
                                   const struct line *line, bool returns_complex)
{
    if (member->is_clone)
        return RECIPE_OPAQUE;
    /* Only a vector can be long enough for the width of integers to matter. */
    if (dialect & DIALECT_DISPATCHER && strcmp(line->arguments, "N") == 0)
        return RECIPE_DEFER;
    if (returns_complex && dialect & DIALECT_RESULT_UNSURE)
        return RECIPE_OPAQUE;
    /* MKL does not say how wide the integers in the arrays of its Fortran planners are. */
    if (is_fftw(member) && member->convention == CONVENTION_FORTRAN && dialect & DIALECT_WIDE &&
        g_str_has_prefix(line->arguments, "fft_rank"))
        return RECIPE_OPAQUE;
    return RECIPE_FORMULA;
}

static struct signature *new_signature(const struct listing *listing, const struct calling *calling,
                                       enum recipe_action instead, unsigned precision)
{
    struct signature *signature = g_new0(struct signature, 1);

    recipe_text__compile(listing->line->arguments, listing->line->flops, calling, signature);
    signature->unit *= listing->is_complex ? COMPLEX_FACTOR : 1;
    signature->recipe.transform = listing->transform;
    signature->recipe.precision = precision;
    if (instead != RECIPE_FORMULA) {
        signature->values = signature->pointees = 0;
        memset(signature->recipe.fields, 0, sizeof(signature->recipe.fields));
        /* Without its plan, this makes all plans unknown. */
        if (signature->recipe.action != RECIPE_DESTROY)
            signature->recipe.action = instead;
    }
    return signature;
}

const struct signature *signature__find(const struct group_member *member, unsigned dialect)
{
    const struct listing *listing = find_listing(member);

    if (!listing)
        return NULL;

    bool returns_complex = member->convention == CONVENTION_FORTRAN && listing->is_complex &&
                           g_str_has_prefix(member->stem + 1, "dot");
    struct calling calling = {member->convention, member->is_wide || dialect & DIALECT_WIDE,
                              returns_complex && dialect & DIALECT_RESULT_FIRST};
    enum recipe_action instead = obstacle(member, dialect, listing->line, returns_complex);
    unsigned precision = is_fftw(member) ? stem__fftw_precision(member->stem) : 0;
    GHashTable *signatures = the_table()->signatures;
    g_autofree char *key = g_strdup_printf(
        "%td %d %d %d %d %d %d %u", listing->line - lines, listing->transform, listing->is_complex,
        calling.convention, calling.wide, calling.result_first, instead, precision);
    struct signature *signature = g_hash_table_lookup(signatures, key);

    if (!signature && g_hash_table_size(signatures) + 1 < MAX_RECIPES) {
        signature = new_signature(listing, &calling, instead, precision);
        g_hash_table_insert(signatures, g_steal_pointer(&key), signature);
        signature->number = g_hash_table_size(signatures);
    }
    return signature;
}

unsigned signature__dialect(const char *file_name)
{
    /* Wheels add a hash after a hyphen. */
    g_autofree char *stem = g_strndup(file_name, strcspn(file_name, ".-"));
    bool is_library = g_str_has_prefix(stem, "lib");
    bool wide = strstr(stem, "ilp64") || strstr(stem, "blas64") || strstr(stem, "lapack64") ||
                strstr(stem, "lapacke64") || strstr(stem, "blis64");

    return (is_library && wide ? DIALECT_WIDE : 0) |
           (g_str_has_prefix(stem, "libmkl_intel_") ? DIALECT_RESULT_FIRST : 0) |
           (strcmp(stem, "libmkl_rt") == 0 ? DIALECT_DISPATCHER : 0);
}
