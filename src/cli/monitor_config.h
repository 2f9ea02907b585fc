/* The monitor's configuration file: lines of `name = value`, where the names are long options. */
#pragma once

#include "cli/options.h"

/* Reads options.config into the options that the command line has not given. */
bool monitor_config__read(struct options *options, GError **error);
