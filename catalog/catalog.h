/* The catalog: SQLite behind one thread, which publishes a snapshot after each change. */
#pragma once

#include "base/mailbox.h"
#include "catalog/snapshot.h"

typedef struct Catalog Catalog;

/* Opens the catalog in the data folder, migrating it or, the first time, making database
 * "millrace", schema "public", store "local" and the first roles. Refuses one from a newer release.
 * Thread: any. */
MUST_CHECK Catalog *catalog_open(const char *data_dir, Error *err);
/* Finishes the work that was posted. Thread: any but catalog. */
void catalog_close(Catalog *catalog);

/* A UUID that the data folder got at its first start; copies share it. Thread: any. */
const char *catalog_folder_id(const Catalog *catalog);
/* Random text of the same age, which is shown nowhere. Thread: any. */
const char *catalog_folder_secret(const Catalog *catalog);
/* Where to post work for the catalog thread. Thread: any. */
Mailbox *catalog_mailbox(Catalog *catalog);
/* The newest snapshot (on the loop, the last published), for the caller to release. Thread: any. */
const CatalogSnapshot *catalog_snapshot(Catalog *catalog);

/* Durably records, with an event, a transition that the runtime has made; `error` may be NULL.
 * Without effect if the query is gone or `run` is no longer its own: a statement overtook the
 * report. Thread: catalog. */
MUST_CHECK bool catalog_report_query(Catalog *catalog, const char *id, int64_t run,
                                     QueryState state, const char *error, Error *err);
/* Records an event that is no transition, such as what a processor has written to standard error.
 * However many there are, they push out no other kind of event. Thread: catalog. */
MUST_CHECK bool catalog_remark_on_query(Catalog *catalog, const char *id, const char *message,
                                        Error *err);
