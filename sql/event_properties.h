/* What a stream or changelog says of its records as events, and a query of tracing them. Thread:
 * any. */
#pragma once

#include "catalog/snapshot.h"

#define EVENT_TYPE_PROPERTY "event.type"
#define EVENT_SUBTYPE_PROPERTY "event.subtype"
#define KEEP_IDS_PROPERTY "event.keep.ids"
#define TRACE_PROPERTY "trace"

extern const PropertySpec event_properties[];
extern const PropertySpec trace_properties[]; /* Of a query. */

const char *event_type_of(const Relation *relation);
/* -1 if it names none. */
MUST_CHECK bool event_subtype_column(const Relation *relation, int *column, Error *err);
