/* What the statements on entities share. The catalog knows all the topics of the local store and of
 * a BLACKHOLE. Other stores are asked, in an errand, and the catalog has only those of their topics
 * that relations are on or that these statements made or changed. */
#pragma once

#include "commands/task.h"
#include "runtime/stores.h"
#include "runtime/topics.h"

typedef struct NamedEntity {
    const char *name;
    const StoreEntry *store;
    const StoreClass *class;
    const TopicEntry *topic; /* NULL if the catalog does not have it. */
} NamedEntity;

/* The one that the task's statement names, which need not exist. Thread, for these five: any. */
MUST_CHECK bool entity_resolve(const Task *task, NamedEntity *out, Error *err);
MUST_CHECK bool entity_refuse_missing(const NamedEntity *entity, Error *err);
/* The catalog's entry, or one made up. */
TopicEntry entity_topic(const NamedEntity *entity);
/* A relation that is on it, or on a folder that holds it; else NULL. */
const Relation *entity_user(const CatalogSnapshot *snapshot, const NamedEntity *entity);
/* Whether the statement's store has to be asked. */
bool entity_needs_errand(const Analysis *analysis);

/* Runs the errand if the store has to be asked, and else is DONE. Thread: loop. */
Progress entity_ask_store(Execution *execution, TaskWork errand, Error *err);
/* Finds that the entity exists, and opens it. Call it until it no longer says WAITING; the caller
 * releases *open, whatever it says. The entity borrows from the execution. Thread: loop. */
Progress entity_open(Execution *execution, NamedEntity *entity, OpenTopic **open, Error *err);
