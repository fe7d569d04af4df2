#include "server/console/embedded.h"

#include <string.h>

const ConsoleFile *console_file(const char *path)
{
    for (size_t i = 0; i < embedded_file_count; i++)
        if (strcmp(embedded_files[i].path, path) == 0)
            return &embedded_files[i];
    return NULL;
}
