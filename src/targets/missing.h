/* Warnings about named targets that matched nothing. */
#pragma once

#include "targets/names.h"

/* The caller owns the array and its strings. */
GPtrArray *missing__warnings(const struct names *names);
