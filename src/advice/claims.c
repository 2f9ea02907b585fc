#include "advice/claims.h"

#include "profile/amount.h"

/* A rule may make these, and two more for each wait. */
#define MOST_CHARGES 1000000

struct account {
    uint64_t self_ns, claimed_ns;
};

struct charge {
    struct account *account; /* NULL if the profile has no such routine */
    uint32_t claim, wait;
    uint64_t ns;
};

struct claims {
    GHashTable *accounts; /* a routine's name -> struct account */
    struct account outside;
    GArray *waits;   /* uint64_t: how much of each is claimed */
    GArray *charges; /* struct charge: those of the rule that is running */
    uint32_t opened;
};

struct claims *claims__new(const struct summary *whole)
{
    struct claims *claims = g_new0(struct claims, 1);

    claims->accounts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    claims->outside.self_ns = whole->outside.ns;
    claims->waits = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    claims->charges = g_array_new(FALSE, FALSE, sizeof(struct charge));
    for (guint i = 0; i < whole->routines->len; i++) {
        const struct routine_summary *row = whole->routines->pdata[i];
        struct account *account = g_hash_table_lookup(claims->accounts, row->routine->name);

        if (!account) {
            account = g_new0(struct account, 1);
            g_hash_table_insert(claims->accounts, row->routine->name, account);
        }
        amount__add(&account->self_ns, row->run_self.ns);
    }
    return claims;
}

void claims__free(struct claims *claims)
{
    g_hash_table_unref(claims->accounts);
    g_array_unref(claims->waits);
    g_array_unref(claims->charges);
    g_free(claims);
}

void claims__expect_waits(struct claims *claims, uint32_t count)
{
    g_array_set_size(claims->waits, MAX(count, claims->waits->len));
}

uint32_t claims__waits(const struct claims *claims)
{
    return claims->waits->len;
}

struct claim claims__open(struct claims *claims)
{
    return (struct claim){.number = ++claims->opened};
}

bool claims__charge(struct claims *claims, struct claim *claim, const char *routine, uint32_t wait,
                    uint64_t ns)
{
    struct account *account =
        routine ? g_hash_table_lookup(claims->accounts, routine) : &claims->outside;
    struct charge charge = {account, claim->number, wait, 0};

    if (claims->charges->len >= MOST_CHARGES + 2 * (uint64_t)claims->waits->len)
        return false;
    if (wait != NO_WAIT) {
        charge.ns = amount__less(ns, g_array_index(claims->waits, uint64_t, wait));
        g_array_index(claims->waits, uint64_t, wait) += charge.ns;
    } else if (account) {
        charge.ns = MIN(ns, amount__less(account->self_ns, account->claimed_ns));
    }
    if (!charge.ns)
        return true;
    if (account)
        amount__add(&account->claimed_ns, charge.ns);
    amount__add(&claim->ns, charge.ns);
    claim->estimated |= wait == NO_WAIT;
    g_array_append_val(claims->charges, charge);
    return true;
}

uint64_t claims__claimed(const struct claims *claims, const char *routine)
{
    const struct account *account = g_hash_table_lookup(claims->accounts, routine);

    return account ? account->claimed_ns : 0;
}

void claims__settle(struct claims *claims, GHashTable *kept)
{
    for (guint i = 0; i < claims->charges->len; i++) {
        const struct charge *charge = &g_array_index(claims->charges, struct charge, i);

        if (g_hash_table_contains(kept, GUINT_TO_POINTER(charge->claim)))
            continue;
        if (charge->account)
            charge->account->claimed_ns = amount__less(charge->account->claimed_ns, charge->ns);
        if (charge->wait != NO_WAIT)
            g_array_index(claims->waits, uint64_t, charge->wait) -= charge->ns;
    }
    g_array_set_size(claims->charges, 0);
}
