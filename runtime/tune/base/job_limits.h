/* How much of the host this process may use. A scheduler or a container may give a job only part of it. */
#ifndef HONE_TUNE_JOB_LIMITS_H
#define HONE_TUNE_JOB_LIMITS_H

long usable_cores(void);
double installed_memory_bytes(void);
double usable_memory_bytes(void);

#endif
