/* The data folder's file "format", which has the version of each kind of file in it. It is read
 * before anything else, so that a folder from a newer release stays untouched. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define FORMAT_FILE "format"
/* Is there while a restore fills the folder. */
#define RESTORING_FILE "restoring"

/* Refuses a newer release's folder, and half a restore. A new or missing folder passes. */
MUST_CHECK bool folder_format_check(const char *folder, Arena *arena, Error *err);
/* Records this release's versions. Do it under the lock, before any other change. */
MUST_CHECK bool folder_format_record(const char *folder, Arena *arena, Error *err);
