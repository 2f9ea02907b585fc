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

struct options {
    enum command command;
    bool help, version;
    char **operands; /* into argv: the command to run, profiles, or a library */
    bool runs_command;
    GArray *pids; /* int */
    GPtrArray *names, *groups, *files;
    const char *cost; /* NULL if not given */
    double overhead_percent, duration_s;
    bool exact;
    enum returns returns;
    enum backend backend;
    enum hook_use hook;
    uint32_t table_rows;
    const char *output;
    struct report_options report;
    uint32_t launch; /* the MPI launch to report on, from 1; 0 for all of the profile */
    bool whole_node;
    const char *cgroup;
    GPtrArray *excluded_users, *excluded_jobs; /* char *, ended by NULL */
    double keep_libraries_s;
    double interval_s;       /* 0 if not given */
    const char *view, *sort; /* top's; each NULL if not given, like the monitor's below */
    const char *listen, *textfile, *job_dir, *config, *serve_as;
    uint32_t max_series; /* 0 if not given */
    bool trace;
    uint32_t trace_mib;          /* 0 if not given */
    GPtrArray *rule_dirs;        /* char *, ended by NULL */
    const char *threads, *sizes; /* scale's; each NULL or 0 if not given */
    const char *cores, *baseline;
    uint32_t repeats;
    double timeout_s;
    bool debug;
    GStringChunk *texts; /* values that came from a file */
    uint64_t given;      /* a bit for each option on the command line */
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
