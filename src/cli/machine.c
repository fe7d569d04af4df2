#include "cli/machine.h"

#include <limits.h>
#include <link.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define GROUP_ROOT "/sys/fs/cgroup"

/* A limit file holds a number, a quota and its period, or "max". Kernel files have no size, so
 * file.h cannot read them. */
static double read_limit(const char *group, const char *name)
{
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, GROUP_ROOT "%s/%s", group, name);
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return INFINITY;
    char line[64];
    if (fgets(line, sizeof line, file) == NULL)
        line[0] = '\0';
    fclose(file);
    char *rest;
    double amount = strtod(line, &rest);
    return amount > 0 ? amount / MAX(strtod(rest, NULL), 1) : INFINITY;
}

/* The tightest limit on our version 2 group and those above it. */
static double group_limit(const char *name)
{
    static const char prefix[] = "0::";
    char line[PATH_MAX] = "";
    char *group = NULL;
    FILE *file = fopen("/proc/self/cgroup", "re");
    while (file != NULL && group == NULL && fgets(line, sizeof line, file) != NULL)
        if (strncmp(line, prefix, strlen(prefix)) == 0)
            group = line + strlen(prefix);
    if (file != NULL)
        fclose(file);

    double limit = INFINITY;
    for (char *end = group == NULL ? NULL : strchrnul(group, '\n'); end != NULL;
         end = strrchr(group, '/')) {
        *end = '\0';
        limit = fmin(limit, read_limit(group, name));
    }
    return limit;
}

int machine_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmin((double)cores, ceil(group_limit("cpu.max")));
}

size_t machine_memory(void)
{
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double version_1 = read_limit("/memory", "memory.limit_in_bytes");
    struct rlimit data;
    getrlimit(RLIMIT_DATA, &data);
    return (size_t)fmin(fmin(installed, (double)data.rlim_cur),
                        fmin(group_limit("memory.max"), version_1));
}

static int unmap_library(struct dl_phdr_info *library, size_t size UNUSED, void *context UNUSED)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; *library->dlpi_name != '\0' && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        uintptr_t from = roundup(start, page), to = (start + segment->p_filesz) / page * page;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) == 0 && from < to)
            (void)madvise((void *)from, to - from, MADV_DONTNEED);
    }
    return 0;
}

void machine_release_library_pages(void)
{
    dl_iterate_phdr(unmap_library, NULL);
}
