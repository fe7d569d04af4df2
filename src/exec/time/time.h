/* The operators that depend on time passing. Thread: worker. */
#pragma once

#include "exec/operator.h"
#include "sql/time/plan.h"

extern const OperatorClass session_class, expire_class, arrival_stamp_class, closed_windows_class;

/* Asks for a step when the first of these timers is due by the wall clock. They may be NULL. */
void time_wake_for(Operator *self, Shard *timers);
