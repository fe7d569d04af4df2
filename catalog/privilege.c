#include "catalog/privilege.h"

#include <string.h>
#include <strings.h>

#define ON(kind) (1U << SECURABLE_##kind)

static const struct {
    const char *name;
    unsigned kinds;
} privileges[PRIVILEGE_COUNT] = {
    [PRIVILEGE_SELECT] = {"SELECT", ON(RELATION)},
    [PRIVILEGE_INSERT] = {"INSERT", ON(RELATION)},
    [PRIVILEGE_UPDATE] = {"UPDATE", ON(RELATION)},
    [PRIVILEGE_DELETE] = {"DELETE", ON(RELATION)},
    [PRIVILEGE_TRUNCATE] = {"TRUNCATE", ON(RELATION)},
    [PRIVILEGE_USAGE] = {"USAGE", ON(DATABASE) | ON(SCHEMA) | ON(STORE) | ON(REGISTRY) |
                                      ON(DESCRIPTOR_SOURCE)},
    [PRIVILEGE_CREATE] = {"CREATE", ON(DATABASE) | ON(SCHEMA)},
    [PRIVILEGE_EXECUTE] = {"EXECUTE", ON(FUNCTION)},
    [PRIVILEGE_CREATE_DATABASE] = {"CREATE_DATABASE", ON(ORGANIZATION)},
    [PRIVILEGE_CREATE_STORE] = {"CREATE_STORE", ON(ORGANIZATION)},
    [PRIVILEGE_CREATE_SCHEMA_REGISTRY] = {"CREATE_SCHEMA_REGISTRY", ON(ORGANIZATION)},
    [PRIVILEGE_CREATE_DESCRIPTOR_SOURCE] = {"CREATE_DESCRIPTOR_SOURCE", ON(ORGANIZATION)},
    [PRIVILEGE_CREATE_FUNCTION] = {"CREATE_FUNCTION", ON(ORGANIZATION)},
    [PRIVILEGE_CREATE_PROCESSOR] = {"CREATE_PROCESSOR", ON(ORGANIZATION)},
    [PRIVILEGE_CREATE_QUERY] = {"CREATE_QUERY", ON(ORGANIZATION)},
    [PRIVILEGE_MANAGE_MEMBERS] = {"MANAGE_MEMBERS", ON(ORGANIZATION)},
    [PRIVILEGE_MANAGE_GRANTS] = {"MANAGE_GRANTS", ON(ORGANIZATION)},
    [PRIVILEGE_OWNERSHIP] = {"OWNERSHIP"},
};

static const char *const kind_names[SECURABLE_KIND_COUNT] = {
    [SECURABLE_ORGANIZATION] = "organization",
    [SECURABLE_DATABASE] = "database",
    [SECURABLE_SCHEMA] = "schema",
    [SECURABLE_STORE] = "store",
    [SECURABLE_REGISTRY] = "schema_registry",
    [SECURABLE_DESCRIPTOR_SOURCE] = "descriptor_source",
    [SECURABLE_RELATION] = "relation",
    [SECURABLE_FUNCTION] = "function",
    [SECURABLE_DOMAIN] = "domain",
    [SECURABLE_TOPIC] = "entity",
    [SECURABLE_QUERY] = "query",
    [SECURABLE_ROLE] = "role",
};

const char *privilege_name(Privilege privilege)
{
    return privileges[privilege].name;
}

bool privilege_from_name(const char *name, Privilege *out)
{
    for (*out = 0; *out < PRIVILEGE_COUNT; (*out)++)
        if (strcasecmp(privileges[*out].name, name) == 0)
            return true;
    return false;
}

bool privilege_applies(Privilege privilege, SecurableKind kind)
{
    return (privileges[privilege].kinds >> kind) & 1;
}

const char *securable_kind_name(SecurableKind kind)
{
    return kind_names[kind];
}

bool securable_kind_from_name(const char *name, SecurableKind *out)
{
    for (*out = 0; *out < SECURABLE_KIND_COUNT; (*out)++)
        if (strcmp(kind_names[*out], name) == 0)
            return true;
    return false;
}
