#include "monitor/accounts.h"

#include "monitor/series.h"

#include <string.h>

struct marks {
    struct topic topic; /* its texts are its own */
    double values[];
};

struct account {
    int pid;
    uint64_t from_ns, seen_ns;
    GHashTable *marks; /* the set of struct marks */
};

struct accounts {
    GHashTable *all; /* the set of struct account */
};

/* Paths are long, and a process has few. */
static guint hash_topic(gconstpointer key)
{
    const struct topic *topic = key;

    return (g_str_hash(topic->routine) * 31 + strlen(topic->path)) * 31 + topic->kind;
}

static gboolean same_topic(gconstpointer left, gconstpointer right)
{
    const struct topic *one = left, *other = right;

    return one->kind == other->kind && g_str_equal(one->routine, other->routine) &&
           g_str_equal(one->path, other->path);
}

static void free_marks(gpointer data)
{
    struct marks *marks = data;

    g_free((char *)marks->topic.path);
    g_free((char *)marks->topic.routine);
    g_free(marks);
}

static guint hash_account(gconstpointer account)
{
    return ((const struct account *)account)->pid;
}

static gboolean same_account(gconstpointer left, gconstpointer right)
{
    const struct account *one = left, *other = right;

    return one->pid == other->pid && one->from_ns == other->from_ns;
}

static void free_account(gpointer account)
{
    g_hash_table_unref(((struct account *)account)->marks);
    g_free(account);
}

struct accounts *accounts__new(void)
{
    struct accounts *accounts = g_new(struct accounts, 1);

    accounts->all = g_hash_table_new_full(hash_account, same_account, free_account, NULL);
    return accounts;
}

void accounts__free(struct accounts *accounts)
{
    g_hash_table_unref(accounts->all);
    g_free(accounts);
}

struct account *accounts__open(struct accounts *accounts, const struct process *process,
                               uint64_t now_ns, bool *is_new)
{
    struct account key = {process->pid, process->from_ns, 0, NULL};
    struct account *account = g_hash_table_lookup(accounts->all, &key);

    *is_new = !account;
    if (!account && process->running) {
        key.marks = g_hash_table_new_full(hash_topic, same_topic, free_marks, NULL);
        account = g_memdup2(&key, sizeof(key));
        g_hash_table_add(accounts->all, account);
    }
    if (account)
        account->seen_ns = now_ns;
    return account;
}

void accounts__close(struct accounts *accounts, struct account *account)
{
    g_hash_table_remove(accounts->all, account);
}

static gboolean is_abandoned(gpointer account, gpointer value, gpointer now_ns)
{
    (void)value;
    return *(uint64_t *)now_ns - ((struct account *)account)->seen_ns > SERIES_KEEP_NS;
}

void accounts__expire(struct accounts *accounts, uint64_t now_ns)
{
    g_hash_table_foreach_remove(accounts->all, is_abandoned, &now_ns);
}

static double *marks_of(struct account *account, struct topic topic, unsigned count)
{
    struct marks *marks = g_hash_table_lookup(account->marks, &topic);

    if (!marks) {
        marks = g_malloc0(sizeof(*marks) + count * sizeof(double));
        marks->topic = (struct topic){topic.kind, g_strdup(topic.path), g_strdup(topic.routine)};
        g_hash_table_add(account->marks, marks);
    }
    return marks->values;
}

bool account__take_gains(struct account *account, struct topic topic, double *values,
                         unsigned count, double most)
{
    double unmarked[MAX_COLUMNS] = {0};
    double *marks = account ? marks_of(account, topic, count) : unmarked;
    bool gained = false;

    for (unsigned i = 0; i < count; i++) {
        double gain = CLAMP(values[i] - marks[i], 0, most);

        marks[i] = gain < most ? MAX(marks[i], values[i]) : marks[i] + most;
        values[i] = gain;
        gained |= gain > 0;
    }
    return gained;
}
