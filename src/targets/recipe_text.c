#include "targets/recipe_text.h"

#include "operations.h"

#include <string.h>

/* Clearing this bit makes a letter a capital. */
#define LOWER_CASE 0x20

/* CBLAS's enumerations; the first two are LAPACKE's too. None is the code of a capital. */
static const struct {
    unsigned char value;
    char letter;
    const char *option; /* that a formula may test */
} enumerators[] = {
    {101, 'R', NULL}, {102, 'C', NULL}, {111, 'N', NULL},   {112, 'T', NULL},
    {113, 'C', NULL}, {114, 'R', NULL}, {121, 'U', NULL},   {122, 'L', NULL},
    {131, 'N', NULL}, {132, 'U', NULL}, {141, 'L', "side"}, {142, 'R', "side"},
};

struct compiler {
    const struct calling *calling;
    struct signature *signature;
    unsigned argument, fields, sizes, options, queries, terms;
    unsigned integer_bytes;
    bool has_descriptor;
};

char recipe_text__letter(unsigned char value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(enumerators); i++)
        if (enumerators[i].value == value)
            return enumerators[i].letter;
    return g_ascii_isupper(value) ? (char)value : '?';
}

static bool in_fortran(const struct compiler *compiler)
{
    return compiler->calling->convention == CONVENTION_FORTRAN;
}

static void add_field(struct compiler *compiler, unsigned slot, unsigned bytes, bool by_reference)
{
    struct signature *signature = compiler->signature;

    g_assert(compiler->fields < RECIPE_FIELDS && compiler->argument < 32);
    *(by_reference ? &signature->pointees : &signature->values) |= 1U << compiler->argument;
    signature->recipe.fields[compiler->fields++] =
        (struct field){compiler->argument++, by_reference, bytes, slot};
}

static void add_option(struct compiler *compiler, const char *name, bool is_letter,
                       bool by_reference)
{
    unsigned index = compiler->options++;

    g_assert(index < RECIPE_OPTIONS);
    compiler->signature->options[index] = g_intern_string(name);
    compiler->signature->recipe.option_mask |= (uint64_t)(is_letter ? 0xff - LOWER_CASE : 0xff)
                                               << 8 * index;
    add_field(compiler, SLOT_OPTIONS + index, 1, by_reference);
}

static void add_size(struct compiler *compiler, const char *word, bool by_reference)
{
    bool is_bandwidth = *word == '~';
    const char *name = word + is_bandwidth;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    struct recipe *recipe = &compiler->signature->recipe;

    g_assert(compiler->sizes < RECIPE_SIZES);
    if (strcmp(name, "KL") == 0 || strcmp(name, "ILO") == 0)
        recipe->pair = compiler->sizes;
    recipe->bandwidths |= is_bandwidth << compiler->sizes;
    compiler->signature->sizes[compiler->sizes] = g_intern_string(lower);
    add_field(compiler, SLOT_SIZES + compiler->sizes++, compiler->integer_bytes, by_reference);
}

/* It is read first, since without a group the routine touches none of its arrays. */
static void add_group_count(struct compiler *compiler, bool by_reference)
{
    struct field *fields = compiler->signature->recipe.fields;

    add_field(compiler, SLOT_GROUPS, compiler->integer_bytes, by_reference);

    struct field count = fields[compiler->fields - 1];
    memmove(fields + 1, fields, (compiler->fields - 1) * sizeof(*fields));
    fields[0] = count;
}

/* The array, two indices and a descriptor. Any descriptor of a call names its grid. */
static void add_distributed_matrix(struct compiler *compiler)
{
    compiler->argument += 3;
    if (compiler->has_descriptor) {
        compiler->argument++;
        return;
    }
    compiler->has_descriptor = true;
    compiler->signature->recipe.action = RECIPE_GRID;
    add_field(compiler, SLOT_OBJECT, sizeof(void *), false);
}

/* A guru planner's lengths have two strides each: in C as structs, in Fortran as three arrays. */
static void add_lengths(struct compiler *compiler, unsigned slot, bool with_strides)
{
    struct recipe *recipe = &compiler->signature->recipe;

    add_field(compiler, slot, sizeof(void *), false);
    recipe->length_bytes = compiler->integer_bytes;
    recipe->length_stride = recipe->length_bytes * (with_strides && !in_fortran(compiler) ? 3 : 1);
    compiler->argument += with_strides && in_fortran(compiler) ? 2 : 0;
}

static bool add_fftw_argument(struct compiler *compiler, const char *word)
{
    bool by_reference = in_fortran(compiler);

    if (strcmp(word, "plan") == 0)
        add_field(compiler, SLOT_OBJECT, sizeof(void *), by_reference);
    else if (strcmp(word, "fft_rank") == 0)
        add_field(compiler, SLOT_RANK, sizeof(int32_t), by_reference);
    else if (strcmp(word, "howmany_rank") == 0)
        add_field(compiler, SLOT_BATCH_RANK, sizeof(int32_t), by_reference);
    else if (strcmp(word, "howmany") == 0)
        add_field(compiler, SLOT_BATCH, compiler->integer_bytes, by_reference);
    else if (strcmp(word, "lengths") == 0 || strcmp(word, "dims") == 0)
        add_lengths(compiler, SLOT_LENGTHS, word[0] == 'd');
    else if (strcmp(word, "howmany_dims") == 0)
        add_lengths(compiler, SLOT_BATCH_LENGTHS, true);
    else
        return false;
    return true;
}

static void add_argument(struct compiler *compiler, const char *word)
{
    enum convention convention = compiler->calling->convention;
    bool by_reference = *word == '*' || in_fortran(compiler);

    word += *word == '*';
    if (strcmp(word, "layout") == 0) {
        if (!in_fortran(compiler))
            add_option(compiler, word, false, false);
    } else if (*word == '\'') {
        add_option(compiler, word + 1, convention != CONVENTION_CBLAS, by_reference);
    } else if (g_ascii_isupper(*word) || *word == '~') {
        add_size(compiler, word, by_reference);
    } else if (*word == '?' && (convention != CONVENTION_LAPACKE || strcmp(word, "?tsize") == 0)) {
        g_assert(compiler->queries < RECIPE_QUERIES);
        add_field(compiler, SLOT_QUERIES + compiler->queries++, compiler->integer_bytes,
                  by_reference);
    } else if (strcmp(word, "groups") == 0) {
        add_group_count(compiler, by_reference);
    } else if (*word == '@') {
        add_distributed_matrix(compiler);
    } else if (!add_fftw_argument(compiler, word)) {
        /* C passes a real number in a floating-point register. */
        compiler->argument += *word != '$' || by_reference;
    }
}

static unsigned index_of(const char *const *names, unsigned count, const char *name)
{
    for (unsigned i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    g_error("a formula uses %s, which is no argument", name);
}

/* As "side=L". */
static void add_test(const struct compiler *compiler, char *word, struct formula *formula)
{
    char *equals = strchr(word, '=');
    uint64_t value = (unsigned char)equals[1];

    *equals = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(enumerators); i++)
        if (compiler->calling->convention == CONVENTION_CBLAS &&
            enumerators[i].letter == equals[1] && g_strcmp0(enumerators[i].option, word) == 0)
            value = enumerators[i].value;

    unsigned shift = 8 * index_of(compiler->signature->options, compiler->options, word);
    formula->tested |= (uint64_t)0xff << shift;
    formula->expected |= value << shift;
}

static bool add_comparison(const char *word, struct formula *formula)
{
    bool is_equal = strcmp(word, "m==n") == 0, is_less = strcmp(word, "m<n") == 0;

    if (!is_equal && !is_less && strcmp(word, "m>=n") != 0)
        return false;
    formula->tested |= ROWS_FEWER | (is_equal ? ROWS_MORE : 0);
    formula->expected |= is_less ? ROWS_FEWER : 0;
    return true;
}

static unsigned factor_named(const struct compiler *compiler, const char *name)
{
    static const char *const derived[FACTOR_ONE] = {
        [FACTOR_MIN] = "min", [FACTOR_MAX] = "max", [FACTOR_SPAN] = "span", [FACTOR_FILL] = "fill"};

    for (unsigned factor = FACTOR_MIN; factor < FACTOR_ONE; factor++)
        if (strcmp(name, derived[factor]) == 0)
            return factor;
    return index_of(compiler->signature->sizes, compiler->sizes, name);
}

/* As "n" or "min^2". */
static void add_factor(const struct compiler *compiler, char *word, struct term *term)
{
    char *caret = strchrnul(word, '^');
    int power = *caret ? g_ascii_digit_value(caret[1]) : 1;

    *caret = '\0';

    unsigned factor = factor_named(compiler, word);
    while (power--) {
        __u8 *unused = memchr(term->factors, FACTOR_ONE, TERM_FACTORS);

        g_assert(unused);
        *unused = factor;
    }
}

/* As "2" or "4/3". */
static void scale_term(const char *word, struct term *term)
{
    char *rest;
    long parts = term->coefficient * strtol(word, &rest, 10);
    long divisor = *rest == '/' ? strtol(rest + 1, NULL, 10) : 1;

    g_assert(parts % divisor == 0);
    term->coefficient = (__s16)(parts / divisor);
}

static struct term *start_term(struct compiler *compiler, struct formula *formula, char sign)
{
    g_assert(compiler->terms < RECIPE_TERMS && formula->terms < FORMULA_TERMS);
    if (!formula->terms++)
        formula->first_term = compiler->terms;

    struct term *term = &compiler->signature->recipe.terms[compiler->terms++];

    term->coefficient = sign == '-' ? -TERM_PARTS : TERM_PARTS;
    memset(term->factors, FACTOR_ONE, TERM_FACTORS);
    return term;
}

/* A formula that is left blank always holds, and with no terms it stands for unknown work. */
static void add_formula(struct compiler *compiler, char **words)
{
    struct recipe *recipe = &compiler->signature->recipe;
    struct formula *formula = recipe->formulas;
    struct term *term = NULL;

    for (char *word; (word = *words); words++) {
        if (*word == '?' || strcmp(word, "unknown") == 0 || add_comparison(word, formula))
            continue;
        if (strchr(word, '=')) {
            add_test(compiler, word, formula);
        } else if (*word == ':') {
            formula++;
            g_assert(formula < recipe->formulas + RECIPE_FORMULAS);
            term = NULL;
        } else if (*word == '+' || *word == '-') {
            term = start_term(compiler, formula, *word);
        } else {
            term = term ?: start_term(compiler, formula, '+');
            if (g_ascii_isdigit(*word))
                scale_term(word, term);
            else
                add_factor(compiler, word, term);
        }
    }
    compiler->signature->unit = 1;
    compiler->signature->parts = (double)TERM_PARTS * (compiler->has_descriptor ? GRID_PARTS : 1);
}

static enum recipe_action action_of(const char *word)
{
    if (strcmp(word, "plan") == 0)
        return RECIPE_PLAN;
    if (strcmp(word, "execute") == 0)
        return RECIPE_EXECUTE;
    return strcmp(word, "destroy") == 0 ? RECIPE_DESTROY : RECIPE_FORMULA;
}

void recipe_text__compile(const char *arguments, const char *flops, const struct calling *calling,
                          struct signature *signature)
{
    g_auto(GStrv) list = g_strsplit(arguments, " ", 0);
    g_auto(GStrv) words = g_strsplit(flops, " ", 0);
    struct recipe *recipe = &signature->recipe;
    enum recipe_action action = action_of(words[0]);
    bool wide =
        action == RECIPE_FORMULA ? calling->wide : g_strv_contains((const char **)words, "wide");
    struct compiler compiler = {calling, signature, .argument = calling->result_first,
                                .integer_bytes = wide ? sizeof(int64_t) : sizeof(int32_t)};

    recipe->action = action;
    /* Fortran gets its plan through a first argument. */
    if (action == RECIPE_PLAN && in_fortran(&compiler))
        add_field(&compiler, SLOT_OBJECT, sizeof(void *), false);
    for (char **word = list; *word; word++)
        add_argument(&compiler, *word);
    if (action == RECIPE_FORMULA) {
        add_formula(&compiler, words);
        return;
    }
    recipe->rank = compiler.sizes;
    recipe->is_shared = g_strv_contains((const char **)words, "shared");
    signature->unit = 2.5;
    signature->parts = 1 << LOG2_FRACTION_BITS;
}
