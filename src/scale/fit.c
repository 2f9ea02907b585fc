#include "scale/fit.h"

#include <glib.h>
#include <math.h>

#define CONFIDENCE 0.95
#define BISECTIONS 50
#define TOLERATED_MISFIT 0.05

/* The share of the distribution within sqrt(degrees) * tan(angle) of 0: Abramowitz and Stegun,
 * 26.7.3 and 26.7.4. */
static double student_share(double angle, size_t degrees)
{
    bool odd = degrees % 2;
    double term = odd ? cos(angle) : 1, sum = 0;

    for (size_t power = odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (power + 1.0) / (power + 2.0);
    }
    return odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

double fit__student(size_t degrees_of_freedom)
{
    double low = 0, high = G_PI_2;

    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;

        *(student_share(middle, degrees_of_freedom) < CONFIDENCE ? &low : &high) = middle;
    }
    return degrees_of_freedom ? sqrt(degrees_of_freedom) * tan(low) : NAN;
}

struct scatter fit__scatter(const double *values, size_t count)
{
    struct scatter scatter = {count, NAN, NAN, NAN, NAN, NAN, NAN};
    double sum = 0, logarithms = 0, squares = 0;

    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        logarithms += log(values[i]);
        scatter.min = fmin(scatter.min, values[i]);
        scatter.max = fmax(scatter.max, values[i]);
    }
    if (count) {
        scatter.mean = sum / count;
        scatter.geometric_mean = exp(logarithms / count);
    }
    for (size_t i = 0; i < count; i++)
        squares += pow(values[i] - scatter.mean, 2);
    if (count > 1) {
        scatter.deviation = sqrt(squares / (count - 1));
        scatter.error = fit__student(count - 1) * scatter.deviation / sqrt(count);
    }
    return scatter;
}

/* The times of all runs at the x of runs[index]. */
static struct scatter scatter_at(const struct observation *runs, size_t count, size_t index)
{
    g_autofree double *times = g_new(double, count);
    size_t found = 0;

    for (size_t i = 0; i < count; i++)
        if (runs[i].x == runs[index].x)
            times[found++] = runs[i].seconds;
    return fit__scatter(times, found);
}

static bool is_first_at_its_x(const struct observation *runs, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (runs[i].x == runs[index].x)
            return false;
    return true;
}

static struct fit empty_fit(const struct observation *runs, size_t count)
{
    struct fit fit = {{NAN, NAN, NAN}, NAN, NAN, NAN, false, 0};

    for (size_t i = 0; i < count; i++)
        fit.points += is_first_at_its_x(runs, i);
    return fit;
}

struct weighted {
    double x, y, weight;
};

/* y = intercept + slope * x. The variances are scaled by t squared, and so give 95% intervals. */
struct line {
    double intercept, slope;
    double intercept_variance, slope_variance, covariance;
};

static struct line least_squares(const struct weighted *data, size_t count)
{
    double weight = 0, x = 0, y = 0, xx = 0, xy = 0, residuals = 0;

    for (size_t i = 0; i < count; i++)
        weight += data[i].weight;
    for (size_t i = 0; i < count; i++) {
        x += data[i].weight * data[i].x / weight;
        y += data[i].weight * data[i].y / weight;
    }
    for (size_t i = 0; i < count; i++) {
        xx += data[i].weight * (data[i].x - x) * (data[i].x - x);
        xy += data[i].weight * (data[i].x - x) * (data[i].y - y);
    }

    double slope = xy / xx, intercept = y - slope * x;
    for (size_t i = 0; i < count; i++)
        residuals += data[i].weight * pow(data[i].y - intercept - slope * data[i].x, 2);

    double variance = count > 2 ? pow(fit__student(count - 2), 2) * residuals / (count - 2) : NAN;
    return (struct line){intercept, slope, variance * (1 / weight + x * x / xx), variance / xx,
                         -variance * x / xx};
}

static void judge(struct fit *fit, const struct observation *runs, size_t count,
                  double (*model)(const struct fit *fit, double x))
{
    for (size_t i = 0; i < count; i++) {
        if (!is_first_at_its_x(runs, i))
            continue;

        struct scatter times = scatter_at(runs, count, i);
        double distance = fabs(times.mean - model(fit, runs[i].x));

        fit->misfit = fmax(fit->misfit, distance / times.mean);
        fit->rejected |=
            fit->points > 2 && distance > fmax(times.error, TOLERATED_MISFIT * times.mean);
    }
}

/* 1 + slope / intercept. The interval of a ratio is Fieller's, and has no ends if the intercept
 * may be 0. */
static struct interval serial_fraction(struct line line)
{
    double a = line.intercept * line.intercept - line.intercept_variance;
    double b = line.intercept * line.slope - line.covariance;
    double c = line.slope * line.slope - line.slope_variance;
    double value = 1 + line.slope / line.intercept, root = sqrt(fmax(b * b - a * c, 0));

    if (isnan(a))
        return (struct interval){value, NAN, NAN};
    if (a <= 0)
        return (struct interval){value, -INFINITY, INFINITY};
    return (struct interval){value, 1 + (b - root) / a, 1 + (b + root) / a};
}

static double amdahl_time(const struct fit *fit, double threads)
{
    return fit->scale / fit__amdahl_speedup(fit->unclamped, threads);
}

static double as_fraction(double value)
{
    return CLAMP(value, 0, 1); /* NAN passes */
}

/* The law is a line in 1 - 1/threads. Noise grows with the time, so errors count relative to it. */
struct fit fit__amdahl(const struct observation *runs, size_t count)
{
    g_autofree struct weighted *data = g_new(struct weighted, count);
    struct fit fit = empty_fit(runs, count);

    if (fit.points < 2)
        return fit;
    for (size_t i = 0; i < count; i++) {
        bool as_before = i && runs[i].x == runs[i - 1].x;
        double weight = as_before ? data[i - 1].weight : pow(scatter_at(runs, count, i).mean, -2);

        data[i] = (struct weighted){1 - 1 / runs[i].x, runs[i].seconds, weight};
    }

    struct line line = least_squares(data, count);
    struct interval serial = serial_fraction(line);

    if (line.intercept <= 0)
        return fit;
    fit.unclamped = serial.value;
    fit.scale = line.intercept;
    fit.result = (struct interval){as_fraction(serial.value), as_fraction(serial.low),
                                   as_fraction(serial.high)};
    judge(&fit, runs, count, amdahl_time);
    return fit;
}

static double power_time(const struct fit *fit, double size)
{
    return fit->scale * pow(size, fit->result.value);
}

struct fit fit__power(const struct observation *runs, size_t count)
{
    g_autofree struct weighted *data = g_new(struct weighted, count);
    struct fit fit = empty_fit(runs, count);

    if (fit.points < 2)
        return fit;
    for (size_t i = 0; i < count; i++)
        data[i] = (struct weighted){log(runs[i].x), log(runs[i].seconds), 1};

    struct line line = least_squares(data, count);
    double error = sqrt(line.slope_variance);

    fit.unclamped = line.slope;
    fit.scale = exp(line.intercept);
    fit.result = (struct interval){line.slope, line.slope - error, line.slope + error};
    judge(&fit, runs, count, power_time);
    return fit;
}

double fit__amdahl_speedup(double serial, double threads)
{
    return 1 / (serial + (1 - serial) / threads);
}

double fit__gustafson_speedup(double serial, double threads)
{
    return serial + (1 - serial) * threads;
}
