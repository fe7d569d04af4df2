/* What the parts of the POSTGRESQL store share. A topic is a table, named "schema.table". */
#pragma once

#include "stores/postgres/connection.h"

/* So many writes can be under way at once, and as many look-ups. */
#define PG_LINE_COUNT 4

/* A connection with a thread of its own. Both are made when they are first needed. */
typedef struct PgLine {
    Mailbox *mailbox;
    PgConnection connection;
    int load; /* Calls that are posted or running. */
} PgLine;

struct PgStore {
    Store base;
    const StoreEnvironment *environment;
    char *name;
    atomic_bool is_closing;

    pthread_mutex_t lock; /* Guards the rest, but for each line's connection. */
    PgSettings settings;
    uint64_t settings_version;
    PgLine writers[PG_LINE_COUNT], readers[PG_LINE_COUNT];
};

typedef struct PgTopic {
    Topic base;
    /* How many large writes go by before COPY is tried again, and how many did last time. */
    atomic_int copy_pause, last_copy_pause;
} PgTopic;

/* postgres_store.c. Makes the call on the least busy of the lines. Thread: any. */
void pg_post(PgStore *store, PgLine lines[PG_LINE_COUNT],
             void (*run)(PgConnection *connection, void *context), void *context);

/* sink.c and fetch.c: see StoreClass and TableClass. */
void pg_append(Store *store, Append *append);
void pg_fetch(Topic *topic, RowFetch *fetch);

/* entities.c */
extern const EntityClass pg_entity_class;
extern const TableClass pg_table_class;
