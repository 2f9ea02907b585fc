/* Each returns the exit status, or sets `error`. */
#pragma once

#include "cli/options.h"

int command__attach(const struct options *options, const struct invoker *invoker, GError **error);
int command__run(const struct options *options, const struct invoker *invoker, GError **error);
int command__report(const struct options *options, const struct invoker *invoker, GError **error);
int command__list(const struct options *options, const struct invoker *invoker, GError **error);
int command__diff(const struct options *options, const struct invoker *invoker, GError **error);
int command__top(const struct options *options, const struct invoker *invoker, GError **error);
int command__monitor(struct options *options, const struct invoker *invoker, GError **error);
int command__advise(const struct options *options, const struct invoker *invoker, GError **error);
int command__scale(const struct options *options, const struct invoker *invoker, GError **error);
int command__doctor(const struct options *options);
int command__help(enum command command);
