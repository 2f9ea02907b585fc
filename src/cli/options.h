/* The command line. */
#pragma once

#include "capture/capture.h"
#include "procs/invoker.h"
#include "report/report.h"
#include "targets/settings.h"

enum command {
    COMMAND_PROFILE,
    COMMAND_REPORT,
    COMMAND_LIST,
    COMMAND_DOCTOR,
    COMMAND_DIFF,
    COMMAND_TOP,
    COMMAND_MONITOR,
    COMMAND_ADVISE,
    COMMAND_SCALE,
};

enum hook_use {
    HOOK_AUTO,
    HOOK_ON,
    HOOK_OFF,
};

/* An option that was not given is 0 or NULL, unless it has a default. Each GPtrArray holds texts
 * and ends with NULL; while it is empty, its `pdata` may be NULL. */
struct options {
    enum command command;
    bool help, version, runs_command, whole_node;
    char **operands;     /* into argv: the command to run, profiles, or a library */
    GStringChunk *texts; /* values that came from a file */
    uint64_t given;      /* a bit for each option on the command line */

    /* What to capture */
    GArray *pids; /* int */
    GPtrArray *names, *groups, *files;
    const char *cgroup;
    GPtrArray *excluded_users, *excluded_jobs;

    /* How */
    const char *cost;
    double overhead_percent, duration_s, keep_libraries_s;
    enum returns returns;
    enum backend backend;
    enum hook_use hook;
    uint32_t table_rows, trace_mib;
    bool exact, trace;

    /* Reports */
    const char *output;
    struct report_options report;
    GPtrArray *rule_dirs;
    uint32_t launch; /* the MPI launch to report on, from 1 */

    /* top and monitor */
    uint32_t max_series;
    double interval_s;
    int view, sort; /* enum view, or -1; enum sort */
    const char *listen, *textfile, *job_dir, *config, *serve_as;

    /* scale, which takes `config` too */
    const char *threads, *sizes, *cores, *baseline;
    double timeout_s;
    uint32_t repeats;
    bool debug;
};

/* `options` must be cleared afterwards, also after an error. */
bool options__parse(struct options *options, int count, char **arguments, GError **error);
void options__clear(struct options *options);

/* Sets an option from a file, by its long name, unless the command line has given it. */
bool options__set(struct options *options, const char *name, const char *value, GError **error);

/* Merges the options with the invoker's variables, reading files with the invoker's rights. The
 * caller owns the result; NULL means an error. */
struct targets *options__targets(const struct options *options, const struct invoker *invoker,
                                 GError **error);

/* Sets the overhead and cost limits. */
bool options__limits(const struct options *options, char **environment,
                     struct capture_options *capture, GError **error);
