/* Verifies what the runtime keeps in a data folder: local topics, checkpoints and ledgers. */
#pragma once

#include "catalog/snapshot.h"
#include "state/inspection.h"

void runtime_inspect(Inspection *inspection, const CatalogSnapshot *snapshot);
