/* The rank and job of a process, as launchers and schedulers put them in its environment. */
#pragma once

/* -1 if there is none. */
int labels__rank(char **environment);

/* The caller owns the result; NULL if there is none. */
char *labels__job(char **environment);
