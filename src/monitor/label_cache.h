/* The labels of what one snapshot names. Its processes mostly share them, so each is made once. */
#pragma once

#include "profile/profile.h"

/* Whose work it is. */
struct origin {
    const char *job; /* NULL outside any */
    int64_t uid;
    char *user_labels, *job_labels, *program_labels;
};

struct label_cache;

struct label_cache *label_cache__new(void);
void label_cache__free(struct label_cache *cache);

/* Each result belongs to the cache. What is passed must outlive it. */
const struct origin *label_cache__of_process(struct label_cache *cache,
                                             const struct process *process);
const char *label_cache__of_library(struct label_cache *cache, const char *path,
                                    const char *implementation);
const char *label_cache__of_routine(struct label_cache *cache, const struct routine *routine);
