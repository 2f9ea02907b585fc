/* A profile's figures as the quantities that tables and charts take. */
#pragma once

#include "profile/mpi_summary.h"
#include "profile/work.h"
#include "web/quantity.h"

struct quantity quantity__time(struct figure figure);
struct quantity quantity__share(struct figure figure, uint64_t whole_ns);
struct quantity quantity__span(uint64_t ns); /* of an observation, which is unknown if 0 */
struct quantity quantity__count(uint64_t count, bool complete);
struct quantity quantity__measure(struct measure measure, enum unit unit);
struct quantity quantity__traffic(struct mpi_count count, enum unit unit);
