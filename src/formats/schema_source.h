/* Where Avro and Protobuf find schemas: a store's schema registry, and descriptor sources. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "base/mailbox.h"
#include "base/properties.h"

#include <stdatomic.h>

typedef enum SchemaLanguage {
    SCHEMA_AVRO,
    SCHEMA_PROTOBUF,
    SCHEMA_JSON,
} SchemaLanguage;

/* Immutable, and alive as long as its registry. */
typedef struct RegisteredSchema {
    int32_t id;
    SchemaLanguage language;
    Slice text;             /* Avro: JSON. Protobuf: a serialized FileDescriptorProto. */
    List(Slice) references; /* The same for all that it refers to, each after what it needs. */
} RegisteredSchema;

/* A client of one Confluent Schema Registry, with a cache of its own. */
typedef struct SchemaRegistry SchemaRegistry;

extern const PropertySpec schema_registry_properties[];

/* Contacts nobody. `on_news` runs on any thread when a schema that was pending has come, or has
 * failed to. All requests fail soon after *stop is set. Thread: any. */
MUST_CHECK SchemaRegistry *schema_registry_create(const Properties *properties, Callback on_news,
                                                  const atomic_bool *stop, Error *err);
/* Takes new addresses and credentials, and keeps the cache. Thread: any. */
MUST_CHECK bool schema_registry_update(SchemaRegistry *registry, const Properties *properties,
                                       Error *err);
/* Accepts NULL. Waits for its fetches, so set *stop first. Thread: any. */
void schema_registry_destroy(SchemaRegistry *registry);

/* These never wait. A miss starts a fetch and fails with SQLSTATE_PENDING. An id that the
 * registry does not know is SQLSTATE_UNDEFINED_OBJECT, and is the only failure to blame on a
 * record; a registry that is away or refuses us is a transient error. Thread: any. */
MUST_CHECK const RegisteredSchema *schema_registry_by_id(SchemaRegistry *registry, int32_t id,
                                                         Error *err);
MUST_CHECK const RegisteredSchema *schema_registry_by_guid(SchemaRegistry *registry,
                                                           const uint8_t guid[16], Error *err);

/* These wait for the registry, 30 seconds at most. Thread: any but loop, catalog and worker. */
MUST_CHECK bool schema_registry_check(SchemaRegistry *registry, Error *err);
/* Sets *out to NULL if there is no such subject. */
MUST_CHECK bool schema_registry_latest(SchemaRegistry *registry, const char *subject,
                                       const RegisteredSchema **out, Error *err);
MUST_CHECK const RegisteredSchema *schema_registry_register(SchemaRegistry *registry,
                                                            const char *subject,
                                                            SchemaLanguage language, Slice text,
                                                            Error *err);
