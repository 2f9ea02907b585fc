#include "scale/analysis.h"

#include <math.h>
#include <unistd.h>

#define NOISY_DEVIATION 0.05
#define WIDE_INTERVAL 0.2 /* of a serial fraction */
#define SHORT_RUN_S 0.05
#define CLAMP_TOLERANCE 0.02

static struct scatter scatter_of(const struct study *study, unsigned threads, uint64_t size,
                                 enum resource resource)
{
    g_autoptr(GArray) values = study__values(study, threads, size, resource);

    return fit__scatter((double *)values->data, values->len);
}

static struct point point_at(const struct study *study, unsigned threads, uint64_t size)
{
    struct point point = {threads, size, scatter_of(study, threads, size, RESOURCE_WALL),
                          .is_fitted = threads <= study->cores};

    for (int i = 0; i < RESOURCES; i++)
        point.used[i] = scatter_of(study, threads, size, i).mean;
    point.speedup = scatter_of(study, 1, size, RESOURCE_WALL).mean / point.wall.mean;
    point.efficiency = point.speedup / threads;
    return point;
}

static struct bins histogram_of(const struct study *study, const struct point *point)
{
    g_autoptr(GArray) times = study__values(study, point->threads, point->size, RESOURCE_WALL);
    double range = point->wall.max - point->wall.min;
    struct bins bins = {.from_s = point->wall.min};

    if (!times->len)
        return bins;
    bins.count = range > 0 ? MIN(ceil(log2(times->len)) + 1, MOST_BINS) : 1; /* Sturges' rule */
    bins.width_s = range / bins.count;
    for (guint i = 0; i < times->len; i++) {
        double beyond = g_array_index(times, double, i) - bins.from_s;

        bins.runs[beyond > 0 ? MIN((unsigned)(beyond / bins.width_s), bins.count - 1) : 0]++;
    }
    return bins;
}

/* Fills `points`, and returns the runs (struct observation) to be fitted, which the caller owns. */
static GArray *vary(const struct study *study, bool by_size, GArray *points)
{
    const GArray *values = by_size ? study->design->sizes : study->design->threads;
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct observation));

    for (guint i = 0; i < values->len; i++) {
        uint64_t value = g_array_index(values, uint64_t, i);
        struct point point =
            by_size ? point_at(study, study->threads, value) : point_at(study, value, study->size);
        g_autoptr(GArray) times = study__values(study, point.threads, point.size, RESOURCE_WALL);

        if (!times->len || !value)
            continue;
        g_array_append_val(points, point);
        for (guint j = 0; point.is_fitted && j < times->len; j++)
            g_array_append_vals(runs, &(struct observation){value, g_array_index(times, double, j)},
                                1);
    }
    return runs;
}

static void judge_noise(struct analysis *analysis, struct study *study)
{
    const struct scatter *runs = &analysis->stability.wall;
    double deviation = runs->deviation / runs->mean;

    for (guint i = 0; i < analysis->by_threads->len; i++) {
        const struct point *point = &g_array_index(analysis->by_threads, struct point, i);

        if (point->is_fitted)
            deviation = fmax(deviation, point->wall.deviation / point->wall.mean);
    }
    analysis->is_noisy = deviation > NOISY_DEVIATION;
    if (analysis->is_noisy)
        study__warn(study,
                    "The times are too noisy for firm conclusions: the same run deviates by as "
                    "much as %.0f%%, and only far larger differences mean anything. Use an idle "
                    "machine, longer runs, and OMP_PROC_BIND=true.",
                    100 * deviation);
    else if (isnan(deviation))
        study__warn(study, "No run was repeated, so the noise is not known, and nor is how far "
                           "the figures can be trusted.");
    if (analysis->widest && analysis->widest->wall.mean < SHORT_RUN_S)
        study__warn(study, "The runs are so short that starting the program is much of their "
                           "time. Use a larger problem.");
}

static void judge_amdahl(const struct fit *fit, struct study *study)
{
    if (fit->points == 2)
        study__warn(study, "The serial fraction rests on only two thread counts, which any program "
                           "fits. Its interval covers the noise, but not whether Amdahl's law "
                           "holds beyond them.");
    if (fit->result.high - fit->result.low > WIDE_INTERVAL)
        study__warn(study, "The serial fraction could be anywhere from %.0f%% to %.0f%%.",
                    100 * fit->result.low, 100 * fit->result.high);
    if (fit->rejected)
        study__warn(study,
                    "The times stray from Amdahl's law by up to %.0f%%, so the serial fraction and "
                    "the limits describe them only roughly.",
                    100 * fit->misfit);
    if (fit->unclamped < -CLAMP_TOLERANCE)
        study__warn(study, "The speed-up is more than linear, as when more cores bring more cache. "
                           "The serial fraction is given as 0.");
    if (fit->unclamped > 1 + CLAMP_TOLERANCE)
        study__warn(study, "More threads make it slower. The serial fraction is given as 1.");
}

static void judge_cores(struct study *study)
{
    const struct machine *machine = study->machine;

    if (machine->load >= sysconf(_SC_NPROCESSORS_ONLN) - MIN(study->threads, machine->cpus) + 1)
        study__warn(study,
                    "The machine had a load of %.1f when the study began. Other work "
                    "takes cores from the threads, and makes them seem to scale badly.",
                    machine->load);
    if (study->cores > machine->cores)
        study__warn(study,
                    "Up to %u threads are fitted, as was asked, though we have only %u of this "
                    "machine's cores.",
                    study->cores, machine->cores);
    else if (study->threads > machine->physical_cores)
        study__warn(study, "The threads share one core's hardware, so they cannot scale fully.");
}

static void note_omissions(const struct analysis *analysis, struct study *study)
{
    const char *why = study->interruption ? "the study was interrupted" : "its runs failed";
    bool has_levels = false;

    for (int i = 0; i < LEVELS; i++)
        has_levels |= study->levels[i]->len > 0;
    if (study->design->sizes->len < 2)
        study__omit(study, SECTION_SIZES, "it takes several sizes; give --sizes or a range");
    if (study->design->threads->len < 2)
        study__omit(study, SECTION_THREADS, "it takes more than one core, or --threads");
    if (study->profiled_threads && !study->parts->len)
        study__omit(study, SECTION_PARTS,
                    "the program ran no library routine, and no parallel region that has a symbol");

    const struct {
        const char *section;
        bool is_there;
    } sections[] = {
        {SECTION_STABILITY, analysis->stability.wall.count},
        {SECTION_SIZES, analysis->by_size->len > 1},
        {SECTION_THREADS, analysis->by_threads->len > 1},
        {SECTION_PARTS, study->parts->len},
        {SECTION_HOT, study->hot},
        {SECTION_COUNTERS, study->counters},
        {SECTION_LEVELS, has_levels},
        {SECTION_LOOPS, study->loops},
        {SECTION_SPEED, !isnan(study->speed.gflops)},
        {SECTION_HPCC, study->hpcc.ranks || study->design->baseline != BASELINE_FULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (!sections[i].is_there)
            study__omit(study, sections[i].section, "%s", why);
}

struct analysis *analysis__new(struct study *study)
{
    struct analysis *analysis = g_new(struct analysis, 1);

    *analysis = (struct analysis){
        .study = study,
        .stability =
            point_at(study, study->threads, g_array_index(study->design->sizes, uint64_t, 0)),
        .by_size = g_array_new(FALSE, FALSE, sizeof(struct point)),
        .by_threads = g_array_new(FALSE, FALSE, sizeof(struct point)),
    };

    g_autoptr(GArray) sized = vary(study, true, analysis->by_size);
    g_autoptr(GArray) threaded = vary(study, false, analysis->by_threads);
    analysis->histogram = histogram_of(study, &analysis->stability);
    analysis->growth = fit__power((struct observation *)sized->data, sized->len);
    analysis->amdahl = fit__amdahl((struct observation *)threaded->data, threaded->len);
    for (guint i = 0; i < analysis->by_threads->len; i++) {
        const struct point *point = &g_array_index(analysis->by_threads, struct point, i);

        if (point->is_fitted && point->threads > 1 && !isnan(point->speedup))
            analysis->widest = point;
    }
    judge_noise(analysis, study);
    judge_amdahl(&analysis->amdahl, study);
    judge_cores(study);
    note_omissions(analysis, study);
    verdict__reach(analysis);
    return analysis;
}

void analysis__free(struct analysis *analysis)
{
    g_array_unref(analysis->by_size);
    g_array_unref(analysis->by_threads);
    g_ptr_array_unref(analysis->limits);
    g_free(analysis->verdict);
    g_free(analysis);
}
