/* A relation without a query may only ever be read, so it registers no schema when it is created.
 * The first statement that writes to it does, and stores that with the relation. Thread: loop. */
#pragma once

#include "commands/command.h"

/* Settles the schemas of the analysis's `awaits_schemas`. Once that is DONE the execution has
 * neither tasks nor an analysis, and begins again. */
Progress first_write_prepare(Execution *execution, Error *err);
/* Stores what schema_errand_complete() gave. Thread: catalog. */
MUST_CHECK bool first_write_store(Task *task, const Relation *awaiting, Properties fixed,
                                  Error *err);
