/* A job's profile in the job directory. It is its user's, who can change it at any time. */
#pragma once

#include "profile/profile.h"

#include <sys/types.h>

struct job_file {
    const char *directory; /* from folder__check */
    const char *job, *host;
    uid_t uid;
};

/* JOB@UID@HOST.peak, with %XX for odd bytes. The caller owns the result. */
char *job_file__name(const struct job_file *file);

/* The file's time of modification keeps `until_ns`, since a profile has whole seconds only. */
bool job_file__save(const struct job_file *file, const struct profile *profile, uint64_t until_ns,
                    GError **error);

struct saved_job {
    struct profile *profile; /* the caller's; NULL if there is none */
    uint64_t until_ns;
    size_t weight; /* about the most memory that it takes */
};

/* Whatever has the file's name but is not a profile of this job and user, of at most `max_weight`,
 * is renamed and counts as none. After an error it is not known whether there is one. */
bool job_file__load(const struct job_file *file, size_t max_weight, struct saved_job *saved,
                    GError **error);
