/* Stands in until src/server/console defines its files, which are linked first. */
#include "server/http/console_file.h"

const ConsoleFile *console_file(const char *path UNUSED)
{
    return NULL;
}
