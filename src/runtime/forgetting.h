/* Terminated queries are remembered for a while, to be looked at or resumed from. Then the catalog
 * and the runtime forget them, or each that ever ran would cost memory, and time in every round. */
#pragma once

#include "runtime/runtime.h"

/* Removes the oldest from the catalog, within its open change. Thread: catalog. */
MUST_CHECK bool forgetting_remove_entries(Runtime *runtime, Error *err);
/* Lets go of the queries that the snapshot no longer has. Thread: stepper. */
void forgetting_release_queries(Runtime *runtime, const CatalogSnapshot *snapshot);
