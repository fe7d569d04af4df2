/* The console's files, which are embedded in the program. src/server/console defines them. */
#pragma once

#include "base/slice.h"

#define SIGN_IN_PATH "/login"

typedef struct ConsoleFile {
    const char *path; /* As in a URL: "/" for the console's page, SIGN_IN_PATH, "/app.js". */
    const char *content_type;
    Slice content;
    bool is_public; /* The sign-in page needs it, so it is served without a login. */
} ConsoleFile;

/* NULL if there is none. `path` has no query. Thread: loop. */
const ConsoleFile *console_file(const char *path);
