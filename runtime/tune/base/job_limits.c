#define _GNU_SOURCE 1 /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity */
#include "runtime/tune/base/job_limits.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

long usable_cores(void)
{
    cpu_set_t allowed[8]; /* each holds 1,024 */
    return sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed)
                                                              : sysconf(_SC_NPROCESSORS_ONLN);
}

double installed_memory_bytes(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

/* The number in a file, or 0 if it is missing or says "max". */
static double read_number(const char *path)
{
    char text[32] = "";
    FILE *file = fopen(path, "r");
    double number = file && fgets(text, sizeof text, file) ? strtod(text, NULL) : 0;
    if (file)
        fclose(file);
    return number;
}

/* The least of `bytes` and the limits of a control group and of those above it. In a container, the first
 * parts of the group's path may be missing, and the container's own limit is then at the top. */
static double least_limit(double bytes, const char *mount, const char *group, const char *limit_name)
{
    for (int length = (int)strlen(group); length >= 0; length--) {
        if (group[length] != '/' && group[length] != '\0')
            continue;
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s%.*s/%s", mount, length, group, limit_name);
        double limit = read_number(path);
        bytes = limit > 0 && limit < bytes ? limit : bytes;
    }
    return bytes;
}

/* Each line of /proc/self/cgroup is NUMBER:CONTROLLERS:GROUP, where version 2 has no controllers. */
double usable_memory_bytes(void)
{
    double bytes = installed_memory_bytes();
    FILE *groups = fopen("/proc/self/cgroup", "r");
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (group && *controllers == '\0') {
            bytes = least_limit(bytes, "/sys/fs/cgroup", group, "memory.max");
            bytes = least_limit(bytes, "/sys/fs/cgroup", group, "memory.high");
        } else if (group && strstr(controllers, "memory")) {
            bytes = least_limit(bytes, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
        }
    }
    if (groups)
        fclose(groups);
    return bytes;
}
