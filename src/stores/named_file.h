/* Files that a statement names, such as a certificate. Thread: any but loop. */
#pragma once

#include "base/error.h"

/* The path, which the caller frees, of a regular file inside the files folder. `files_dir` is NULL
 * if the server has none. */
MUST_CHECK char *named_file_find(const char *files_dir, const char *name, Error *err);
