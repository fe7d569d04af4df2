/* The contents of a WITH (...) list, and the tables that say which properties an object takes.
 * Values are kept as text, however they were spelled. Thread: any. */
#pragma once

#include "base/error.h"
#include "base/list.h"

typedef struct Property {
    const char *name;
    const char *value; /* "true" for a name that stood alone. */
    int position;      /* In the statement; 0 once stored. */
} Property;

typedef List(Property) Properties;

typedef enum PropertyKind {
    PROPERTY_TEXT,
    PROPERTY_INTEGER,
    PROPERTY_BOOLEAN,
    PROPERTY_CHOICE,
    PROPERTY_IGNORED, /* Accepted with a notice, so that scripts for DeltaStream run. */
} PropertyKind;

/* A table of these ends with a zeroed row. */
typedef struct PropertySpec {
    const char *name; /* One that ends in a dot stands for every name that it begins. */
    PropertyKind kind;
    int64_t min, max;           /* INTEGER. */
    const char *const *choices; /* CHOICE: ends with NULL; case is ignored. */
    const char *summary;
    bool is_secret; /* Its value is stored encrypted, and never shown. */
} PropertySpec;

/* `tables` ends with NULL, and earlier tables win. Returns NULL for an unknown name. */
const PropertySpec *property_spec_find(const PropertySpec *const *tables, const char *name);
/* Refuses unknown names (suggesting the nearest), repeated names and values of the wrong kind. */
MUST_CHECK bool properties_check(const Properties *properties, const PropertySpec *const *tables,
                                 Error *err);

/* Getters for checked properties. Each returns `fallback` if the name is absent. */
const char *properties_text(const Properties *properties, const char *name, const char *fallback);
int64_t properties_integer(const Properties *properties, const char *name, int64_t fallback);
bool properties_boolean(const Properties *properties, const char *name, bool fallback);
int properties_choice(const Properties *properties, const char *name, const char *const *choices,
                      int fallback);

/* These add or replace, copying the text into the arena that holds the list. */
void properties_set(Properties *properties, Arena *arena, const char *name, const char *value);
void properties_merge(Properties *properties, Arena *arena, const Properties *overrides);
