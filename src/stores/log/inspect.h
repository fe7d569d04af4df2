/* Verifies the LOCAL store's files. */
#pragma once

#include "state/inspection.h"
#include "stores/store.h"

/* Reads every byte of these topics, of which it needs the id, name and properties. */
void log_inspect(Inspection *inspection, const TopicSpec *topics, size_t count);
int log_format_version(void);
