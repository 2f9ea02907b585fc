/* libwork.so: functions that take as long as they are told to. Each returns the seconds that it
 * took by its own clock. */
#pragma once

double work_spin(double seconds);

/* Spins, then calls work_spin twice. Adds the time of those two calls to *callees. */
double work_outer(double own_seconds, double callee_seconds, double *callees);

/* Spins at each of `depth` levels. */
double work_recurse(int depth, double seconds);

/* Leaves by a jump to work_spin, not by a return. */
double work_tail(double seconds);

/* As work_spin, under the name of a BLAS routine, so that it is probed as one. */
double dasum_(double seconds);

long work_add(long a, long b);

/* Writes the file `holding`, and returns once `path` exists. */
void work_hold(const char *path);
