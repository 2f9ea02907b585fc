/* hotspot.cfg: an INI file as Python's ConfigParser reads it. */
#pragma once

#include "scale/design.h"

#define CONFIG_NAME "hotspot.cfg"
#define CONFIG_MOST_KIB 1024

struct config;

/* Every section is checked, and an error names the line. The caller owns the result; NULL means an
 * error. `path` is for messages only in the second. */
struct config *config__read(const char *path, GError **error);
struct config *config__parse(const char *path, const char *text, size_t length, GError **error);
void config__free(struct config *config);

/* The program that the file names: by a key, or by being the only one to have a section. It is the
 * config's own, and NULL if there is none. */
const char *config__program(const struct config *config);

/* Sets the keys of [default], then of [hotspot], then of the section of design->program. Fails if
 * none of them sets anything. */
bool config__apply(const struct config *config, struct design *design, GError **error);

/* Puts the file, and the line of `key` if it has one, before the error. Returns false. */
bool config__blame(const struct config *config, const char *key, GError **error);
