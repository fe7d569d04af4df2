/* Runs one saved definition, in a session of its own on the loop, and records it in the same change
 * to the catalog. A query that this makes is STOPPED there too, unless it replaces one that runs.
 */
#pragma once

#include "commands/saved/definitions.h"
#include "commands/saved/watcher.h"

/* `edited` is the record of what it changes, or NULL to create it. Waits for the outcome.
 * Thread: the watcher. */
MUST_CHECK bool saved_apply(SavedQueries *saved, const SavedDefinition *definition,
                            const SavedRecord *edited, Error *err);
