#include "report/labels.h"

#include "base/text.h"

#define LONGEST_SUBJECT 200

/* How many bytes of a long text to show, without cutting a character in two. */
static int shown_length(const char *text)
{
    int length = strnlen(text, LONGEST_SUBJECT);

    while (length > LONGEST_SUBJECT - 3 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

/* `field` is the offset of a text in struct run. */
static char *list_texts(const struct profile *profile, size_t field, const char *separator)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; i < profile->runs->len; i++) {
        char *value = G_STRUCT_MEMBER(char *, profile->runs->pdata[i], field);

        if (value && g_hash_table_add(seen, value) && g_hash_table_size(seen) <= 3)
            g_string_append_printf(text, "%s%.*s%s", text->len ? separator : "",
                                   shown_length(value), value,
                                   strlen(value) > LONGEST_SUBJECT ? "..." : "");
    }
    if (g_hash_table_size(seen) > 3)
        g_string_append_printf(text, " and %u more", g_hash_table_size(seen) - 3);
    return g_string_free(text, FALSE);
}

char *labels__of_subjects(const struct profile *profile)
{
    return list_texts(profile, offsetof(struct run, subject), "; ");
}

char *labels__of_hosts(const struct profile *profile)
{
    return list_texts(profile, offsetof(struct run, host), ", ");
}

char *labels__of_targets(const struct profile *profile)
{
    return list_texts(profile, offsetof(struct run, targets), "; ");
}

bool labels__need_host(const struct profile *profile)
{
    struct run *const *runs = (struct run *const *)profile->runs->pdata;

    for (unsigned i = 1; i < profile->runs->len; i++)
        if (g_strcmp0(runs[i]->host, runs[0]->host))
            return true;
    return false;
}

char *labels__of_process(const struct process *process, bool with_host)
{
    if (!process || !process->pid)
        return g_strdup("");
    if (process->rank >= 0)
        return g_strdup_printf("rank %d", process->rank);
    if (with_host && process->host)
        return g_strdup_printf("pid %d on %.*s", process->pid, (int)strcspn(process->host, "."),
                               process->host);
    return g_strdup_printf("pid %d", process->pid);
}

char *labels__of_spellings(const GPtrArray *rows)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; i < rows->len; i++) {
        char *name = ((const struct routine_summary *)rows->pdata[i])->routine->name;

        if (g_hash_table_add(seen, name))
            text__add_item(text, name);
    }
    return g_string_free(text, FALSE);
}
