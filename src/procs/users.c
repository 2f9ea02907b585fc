#include "procs/users.h"

#include "base/clock.h"

#include <pwd.h>

#define ENTRY_BYTES 16384
/* A directory service that gave no name may have been down. */
#define RETRY_US (300 * G_TIME_SPAN_SECOND)

static GMutex lock;
static GCond answered;
static GHashTable *names; /* uid -> name; NULL until there is one */
static GQueue questions;  /* the one being asked stays at the head */

static char *look_up(uid_t uid)
{
    g_autofree char *room = g_malloc(ENTRY_BYTES);
    struct passwd entry, *found = NULL;

    getpwuid_r(uid, &entry, room, ENTRY_BYTES, &found);
    return found ? g_strdup(found->pw_name) : NULL;
}

static void *answer_questions(void *unused)
{
    g_mutex_lock(&lock);
    while (questions.length) {
        void *uid = g_queue_peek_head(&questions);

        g_mutex_unlock(&lock);
        char *name = look_up(GPOINTER_TO_UINT(uid));
        g_mutex_lock(&lock);
        g_hash_table_insert(names, uid, name);
        g_queue_pop_head(&questions);
    }
    g_cond_broadcast(&answered);
    g_mutex_unlock(&lock);
    return unused;
}

static gboolean has_no_name(void *uid, void *name, void *unused)
{
    (void)unused;
    return !name && !g_queue_find(&questions, uid);
}

void users__ask(int64_t uid)
{
    static gint64 retry_us;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (!names)
        names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (g_get_monotonic_time() > retry_us) {
        g_hash_table_foreach_remove(names, has_no_name, NULL);
        retry_us = g_get_monotonic_time() + RETRY_US;
    }
    if (g_hash_table_contains(names, GUINT_TO_POINTER(uid)))
        return;
    g_hash_table_insert(names, GUINT_TO_POINTER(uid), NULL);
    g_queue_push_tail(&questions, GUINT_TO_POINTER(uid));
    if (questions.length > 1)
        return;

    GThread *thread = g_thread_try_new("peak-users", answer_questions, NULL, NULL);
    if (thread)
        g_thread_unref(thread);
    else
        g_queue_clear(&questions);
}

void users__wait(uint64_t until_ns)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    while (questions.length && g_cond_wait_until(&answered, &lock, until_ns / MICROSECOND))
        continue;
}

char *users__name(int64_t uid)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const char *name = names ? g_hash_table_lookup(names, GUINT_TO_POINTER(uid)) : NULL;

    return name ? g_strdup(name) : g_strdup_printf("%" G_GINT64_FORMAT, uid);
}

int64_t users__find(const char *text)
{
    const struct passwd *entry = getpwnam(text);
    gint64 uid = -1;

    if (entry)
        return entry->pw_uid;
    g_ascii_string_to_signed(text, 10, 0, G_MAXUINT32 - 1, &uid, NULL);
    return uid;
}
