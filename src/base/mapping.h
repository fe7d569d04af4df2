/* The start of a file, as read-only memory that several holders share. It outlives the file's name.
 * The file must not be cut short meanwhile. Thread: any but loop. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

typedef struct Mapping Mapping;

/* Of `length` bytes, which is not 0; a shorter file is SQLSTATE_DATA_CORRUPTED. */
MUST_CHECK Mapping *mapping_open(const char *path, size_t length, Error *err);
Mapping *mapping_retain(Mapping *mapping);
/* Accepts NULL. */
void mapping_release(Mapping *mapping);
Slice mapping_bytes(const Mapping *mapping);
