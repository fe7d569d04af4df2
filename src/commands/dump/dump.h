/* A catalog as the SQL that recreates it when a superuser runs it on a new server. Thread: any. */
#pragma once

#include "base/buffer.h"
#include "catalog/snapshot.h"

/* `fresh` is the catalog that a new server has. */
MUST_CHECK bool dump_catalog(const CatalogSnapshot *snapshot, const CatalogSnapshot *fresh,
                             Buffer *out, Error *err);
