/* What a source does besides in a remote store. The calls that are not part of source_refresh() do
 * nothing in any other. */
#pragma once

#include "runtime/source.h"

/* The part of source_refresh() that finds whether records have been lost. */
MUST_CHECK bool remote_source_follow(Source *source, Error *err);
/* Has what lies ahead of it fetched, and learns how much is ready. Call it after source_refresh()
 * in every round in which it may read. One that leaves off soon holds no memory. */
MUST_CHECK bool remote_source_lease(Source *source, bool with_headers, Error *err);
void remote_source_release(Source *source);
/* Shows its committed positions to outside monitors, if they are news. */
void remote_source_announce(Source *source, const char *query_name, const char *query_id);
