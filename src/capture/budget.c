#include "capture/budget.h"

#include "base/clock.h"
#include "capture/mpi.h"
#include "capture/policy.h"
#include "profile/amount.h"

#define TRIAL_NS (2 * SECOND)

/* Near a cost limit, a routine that costs less than this share of its time is left for the final
 * stop. */
#define NEAR_LIMIT_RATE 0.01

struct budget {
    struct scope *scope;
    struct sampler *sampler;
    struct kernel *kernel;
    double rate;
    uint64_t cost_limit_ns;
    int over_limit; /* the process for whose sake everything is detached, or 0 */
    bool suspended, stopped;
    bool resuming, answered;
    GPtrArray *rearming; /* struct family: their gaps are open until their probes are back */
    uint64_t next_trial_ns, sheddings;
    double debt_ns; /* what threads that have ended cost beyond the rate */
};

struct budget *budget__new(struct scope *scope, struct sampler *sampler, double rate,
                           uint64_t cost_limit_ns)
{
    struct budget *budget = g_new0(struct budget, 1);
    struct control *control = scope->collector.kernel->control;

    budget->scope = scope;
    budget->sampler = sampler;
    budget->kernel = scope->collector.kernel;
    budget->rate = rate;
    budget->rearming = g_ptr_array_new();
    control->rate_ppm = rate ? MAX(rate * 1e6, 1) : 0;
    control->allowance_ns = ALLOWANCE_NS;
    budget->cost_limit_ns = cost_limit_ns;
    return budget;
}

void budget__start(struct budget *budget)
{
    kernel__set_switch(budget->kernel, SWITCH_RECORDING);
    budget->kernel->control->cost_limit_ns = budget->cost_limit_ns;
}

void budget__free(struct budget *budget)
{
    if (budget)
        g_ptr_array_unref(budget->rearming);
    g_free(budget);
}

static void shed(struct budget *budget, struct family *family, int pid, bool for_its_life)
{
    struct scope *scope = budget->scope;
    uint64_t now = clock__now();

    if (family->shed)
        return;
    if (!family->shed_ns)
        g_ptr_array_add(scope->shed_families, family);
    if (!family->on_trial)
        family->hot_since_ns = now;
    family->shed = family->muted = true;
    family->on_trial = false;
    family->shed_ns = now;
    for (unsigned i = 0; i < family->routines->len; i++)
        kernel__set_cut(budget->kernel,
                        ((struct target_routine *)family->routines->pdata[i])->number,
                        family->sheddings, now);
    family->sheddings++;
    budget->sheddings++;
    family->sampled_ns = 0;
    family->hot_pid = pid;
    family->shed_for = for_its_life ? pid : 0;
    budget->kernel->control->sample_timed_calls = true;
    budget->answered = true;
    g_ptr_array_remove(budget->rearming, family);
    outages__open(scope->outages, family, GAP_SHED, now);
    mpi__on_gap(scope->collector.mpi, family, true);
    probes__shed(scope->probes, family);
}

static void rearm(struct budget *budget, struct family *family)
{
    family->shed = false;
    family->on_trial = budget->rate > 0;
    family->rearmed_ns = clock__now();
    g_ptr_array_add(budget->rearming, family);
    probes__rearm(budget->scope->probes, family);
}

struct survey {
    const struct catalog *catalog;
    const struct event *request;
    GArray *loads;
    GHashTable *files; /* a set: those that the thread or its process uses */
    uint64_t cost_ns, shed_cost_ns;
};

static void add_load(void *context, uint32_t number, const struct row *row)
{
    struct survey *survey = context;
    const struct target_routine *routine = catalog__routine(survey->catalog, number);
    bool whole_life = survey->request->kind == EVENT_NEAR_LIMIT;
    struct load *load = NULL;

    if (routine)
        g_hash_table_add(survey->files, routine->file);
    if (!routine || (!whole_life && row->window != survey->request->window))
        return;
    if (routine->family->shed) {
        survey->shed_cost_ns += row->window_cost_ns;
        return;
    }
    for (unsigned i = 0; !load && i < survey->loads->len; i++)
        if (g_array_index(survey->loads, struct load, i).family == routine->family)
            load = &g_array_index(survey->loads, struct load, i);
    if (!load) {
        g_array_set_size(survey->loads, survey->loads->len + 1);
        load = &g_array_index(survey->loads, struct load, survey->loads->len - 1);
        load->family = routine->family;
    }
    load->cost_ns += whole_life ? row->cost_ns : row->window_cost_ns;
    load->explained_ns += whole_life ? row->self_ns : row->window_explained_ns;
    survey->cost_ns += whole_life ? row->cost_ns : row->window_cost_ns;
}

/* Processes that use other files than this one keep their probes. */
static void shed_on_node(struct budget *budget, const struct family *hot, int pid,
                         GHashTable *files)
{
    const struct tracked *process = scope__find(budget->scope, pid);

    for (unsigned i = 0; process && i < process->uses->len; i++)
        g_hash_table_add(files, g_array_index(process->uses, struct use, i).file);
    for (struct family *family = hot->first; family; family = family->next) {
        struct family *part = family__narrow(family, files);

        if (part)
            shed(budget, part, pid, false);
    }
}

static void answer_request(struct budget *budget, const struct event *request)
{
    g_autoptr(GArray) loads = g_array_new(FALSE, TRUE, sizeof(struct load));
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    struct survey survey = {budget->scope->collector.catalog, request, loads, files, 0, 0};
    struct load *all;

    collect__peek(budget->kernel, &request->thread, add_load, &survey);
    all = (void *)loads->data;
    budget->answered = true;
    if (request->kind == EVENT_NEAR_LIMIT)
        policy__choose(all, loads->len, 0, NEAR_LIMIT_RATE);
    else if (policy__has_more_to_shed(survey.cost_ns, survey.shed_cost_ns))
        policy__choose(all, loads->len, request->window_ns * budget->rate, budget->rate);
    for (unsigned i = 0; i < loads->len; i++)
        if (all[i].shed && budget->scope->node)
            shed_on_node(budget, all[i].family, request->pid, files);
        else if (all[i].shed)
            shed(budget, all[i].family, request->pid, request->kind == EVENT_NEAR_LIMIT);
}

static void stop(struct budget *budget, enum gap_reason reason, uint64_t since_ns)
{
    outages__open(budget->scope->outages, NULL, reason, since_ns);
    mpi__on_gap(budget->scope->collector.mpi, NULL, true);
    if (budget->stopped)
        return;
    budget->stopped = true;
    budget->resuming = false;
    budget->kernel->stopped_ns = clock__now();
    kernel__set_cut(budget->kernel, 0, budget->kernel->control->stops++,
                    budget->kernel->stopped_ns);
    probes__pause(budget->scope->probes, true);
    sampler__run(budget->sampler, false);
}

static void resume_if_free(struct budget *budget)
{
    if (!budget->stopped || budget->suspended || budget->over_limit)
        return;
    budget->stopped = false;
    budget->resuming = true;
    probes__pause(budget->scope->probes, false);
}

static void check_switch(struct budget *budget)
{
    struct kill_switch flipped = kernel__read_switch(budget->kernel);

    if (flipped.state != SWITCH_COST_LIMIT && flipped.state != SWITCH_STALLED)
        return;
    kernel__set_switch(budget->kernel, SWITCH_PAUSED);
    if (flipped.state == SWITCH_STALLED) {
        outages__open(budget->scope->outages, NULL, GAP_SUSPENDED, flipped.time_ns);
        mpi__on_gap(budget->scope->collector.mpi, NULL, true);
        budget->resuming = true;
        return;
    }
    stop(budget, GAP_COST_LIMIT, flipped.time_ns);
    budget->over_limit = scope__find(budget->scope, flipped.pid) ? flipped.pid : 0;
    resume_if_free(budget);
}

/* The limit is per process, so what was given up for one comes back when it ends. */
static void on_process_exit(struct budget *budget, int pid)
{
    const GPtrArray *families = budget->scope->shed_families;

    if (!g_hash_table_size(budget->scope->processes))
        return;
    for (unsigned i = 0; i < families->len; i++) {
        struct family *family = families->pdata[i];

        if (family->shed && family->shed_for == pid)
            rearm(budget, family);
        else if (family->shed && family->hot_pid == pid)
            family->hot_since_ns = family->shed_ns; /* its next trial need not wait */
    }
    if (budget->over_limit == pid)
        budget->over_limit = 0;
    resume_if_free(budget);
}

/* A job of many brief threads or processes would be starting up for ever. */
static void on_thread_end(struct budget *budget, const struct event *event)
{
    uint64_t lived_ns = amount__less(event->time_ns, event->thread.start_ns);

    budget->debt_ns = MAX(budget->debt_ns + event->thread.cost_ns - budget->rate * lived_ns, 0);
    budget->kernel->control->allowance_ns = budget->debt_ns > ALL_ALLOWANCES_NS ? 0 : ALLOWANCE_NS;
}

void budget__on_event(struct budget *budget, const struct event *event)
{
    if (event->kind == EVENT_OVER_RATE || event->kind == EVENT_NEAR_LIMIT) {
        answer_request(budget, event);
    } else if (event->kind == EVENT_SHED) {
        struct target_routine *routine =
            catalog__routine(budget->scope->collector.catalog, event->routine);

        if (routine && event->time_ns > routine->family->rearmed_ns)
            shed(budget, routine->family, event->pid, false);
    } else if (event->kind == EVENT_SWITCH) {
        check_switch(budget);
    } else if (event->kind == EVENT_THREAD_END) {
        on_thread_end(budget, event);
    } else if (event->kind == EVENT_EXIT) {
        on_process_exit(budget, event->pid);
    }
}

void budget__settle(struct budget *budget)
{
    if (budget->answered)
        budget->kernel->control->window++;
    budget->answered = false;
}

void budget__on_armed(struct budget *budget)
{
    if (budget->stopped)
        return;
    for (unsigned i = 0; i < budget->rearming->len; i++) {
        struct family *family = budget->rearming->pdata[i];

        family->muted = false;
        budget->kernel->control->window++;
        probes__publish(budget->scope->probes, family);
        outages__close(budget->scope->outages, family, clock__now());
        mpi__on_gap(budget->scope->collector.mpi, family, false);
    }
    g_ptr_array_set_size(budget->rearming, 0);
    if (!budget->resuming)
        return;
    budget->resuming = false;
    kernel__set_switch(budget->kernel, SWITCH_RECORDING);
    sampler__run(budget->sampler, true);
    outages__close(budget->scope->outages, NULL, clock__now());
    mpi__on_gap(budget->scope->collector.mpi, NULL, false);
}

/* Of the families that are due, the one in which samples found the most time. */
static struct family *next_for_trial(const GPtrArray *families, uint64_t now)
{
    struct family *best = NULL;
    double best_claim = 0;

    for (unsigned i = 0; i < families->len; i++) {
        struct family *family = families->pdata[i];
        uint64_t waited_ns = now - family->shed_ns;
        double claim = family->sampled_ns + waited_ns / 20.0;

        if (family->shed && !family->shed_for && claim > best_claim &&
            waited_ns >= policy__back_off(family->shed_ns - family->hot_since_ns)) {
            best = family;
            best_claim = claim;
        }
    }
    return best;
}

void budget__tick(struct budget *budget)
{
    const GPtrArray *families = budget->scope->shed_families;
    uint64_t now = clock__now();

    check_switch(budget); /* in case the news of it was lost */
    for (unsigned i = 0; i < families->len; i++) {
        struct family *family = families->pdata[i];

        if (family->on_trial && now > family->rearmed_ns + TRIAL_NS) {
            family->on_trial = false;
            probes__publish(budget->scope->probes, family);
        }
    }

    struct family *family = next_for_trial(families, now);
    if (!family || !budget->rate || budget->stopped || now < budget->next_trial_ns)
        return;
    budget->next_trial_ns = now + policy__trial_spacing(budget->rate);
    rearm(budget, family);
}

void budget__suspend(struct budget *budget, bool suspended)
{
    budget->suspended = suspended;
    if (suspended) {
        uint64_t now = clock__now();

        check_switch(budget);
        kernel__set_switch(budget->kernel, SWITCH_PAUSED);
        stop(budget, GAP_SUSPENDED, now);
        probes__let_go(budget->scope->probes);
    }
    resume_if_free(budget);
}

void budget__finish(struct budget *budget)
{
    check_switch(budget);
}

bool budget__is_stopped(const struct budget *budget)
{
    return budget->stopped;
}

void budget__add_health(const struct budget *budget, struct health *health)
{
    const GPtrArray *families = budget->scope->shed_families;

    health->sheddings = budget->sheddings;
    for (unsigned i = 0; i < families->len; i++) {
        const struct family *family = families->pdata[i];

        health->shed_routines += family->shed && family->routines->len;
    }
}
