/* The programs here run the steps that their arguments name, in order: `job dot=100 pause=start`
 * calls step_dot("100") and then step_pause("start"). A library that was loaded may add steps. */
#pragma once

#ifdef __cplusplus
#define EXPORT extern "C"
#else
#define EXPORT
#endif

#define STEP(name)                                                                                 \
    EXPORT void step_##name(const char *argument);                                                 \
    EXPORT void step_##name(const char *argument __attribute__((unused)))

/* The arguments after the current step; a step that runs them elsewhere takes them from here. */
extern char **remaining_steps;

/* Runs them and exits. */
EXPORT __attribute__((noreturn)) void run_remaining_steps(void);

/* Looks in the program and then in the libraries that it loaded. Exits if the symbol is missing. */
EXPORT void *find_symbol(const char *name);

/* Exits with a message unless `condition` holds. */
EXPORT void require(int condition, const char *what);

EXPORT int number(const char *text);
EXPORT double seconds_now(void);

struct stopwatch {
    double wall, processor;
};

EXPORT struct stopwatch stopwatch__start(void);

/* Appends both times to a file, since they differ between runs and must stay out of the output. */
EXPORT void stopwatch__record(struct stopwatch start, const char *file);

/* One call of ddot_, whose result is 70. */
EXPORT double small_dot(void);
