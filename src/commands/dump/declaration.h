/* For a relation whose AS SELECT no longer runs: the CREATE that declares its columns instead. */
#pragma once

#include "commands/dump/script.h"

/* A materialized view comes out as a table. */
const char *declaration_of(Script *script, const Relation *relation);
