#include "advice/draft.h"

#define LONGEST_TEXT 4096

char *draft__text(const char *text)
{
    return text ? g_strndup(text, strnlen(text, LONGEST_TEXT)) : NULL;
}

static void clear_site(void *data)
{
    struct finding_site *site = data;

    g_free(site->routine);
    g_free(site->where);
    g_free(site->function);
    g_free(site->source);
}

void finding__add_site(struct finding *finding, const char *routine, const char *where,
                       const struct place *place)
{
    struct finding_site site = {draft__text(routine), draft__text(where),
                                draft__text(place->function), draft__text(place->source),
                                place->line};

    g_array_append_val(finding->sites, site);
}

void finding__free(void *data)
{
    struct finding *finding = data;

    if (!finding)
        return;
    g_free(finding->rule);
    g_free(finding->title);
    g_free(finding->description);
    g_free(finding->evidence);
    g_free(finding->advice);
    g_array_unref(finding->ranks);
    g_array_unref(finding->sites);
    g_free(finding);
}

void draft__free(void *data)
{
    struct draft *draft = data;

    finding__free(draft->finding);
    g_clear_pointer(&draft->routines, g_array_unref);
    g_free(draft);
}

struct draft *draft__new(void)
{
    struct draft *draft = g_new0(struct draft, 1);

    draft->routines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    draft->finding = g_new0(struct finding, 1);
    draft->finding->ranks = g_array_new(FALSE, FALSE, sizeof(int));
    draft->finding->sites = g_array_new(FALSE, FALSE, sizeof(struct finding_site));
    g_array_set_clear_func(draft->finding->sites, clear_site);
    return draft;
}
