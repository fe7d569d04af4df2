/* What can be granted, and on what. */
#pragma once

#include "base/common.h"

typedef enum SecurableKind {
    SECURABLE_ORGANIZATION, /* The whole server. Its id is 0. */
    SECURABLE_DATABASE,
    SECURABLE_SCHEMA,
    SECURABLE_STORE,
    SECURABLE_REGISTRY,
    SECURABLE_DESCRIPTOR_SOURCE,
    SECURABLE_RELATION,
    SECURABLE_FUNCTION,
    /* These only have owners. */
    SECURABLE_DOMAIN,
    SECURABLE_TOPIC,
    SECURABLE_QUERY,
    SECURABLE_ROLE,
    SECURABLE_KIND_COUNT,
} SecurableKind;

typedef enum Privilege {
    PRIVILEGE_SELECT,
    PRIVILEGE_INSERT,
    PRIVILEGE_UPDATE,
    PRIVILEGE_DELETE,
    PRIVILEGE_TRUNCATE,
    PRIVILEGE_USAGE,
    PRIVILEGE_CREATE,
    PRIVILEGE_EXECUTE,
    PRIVILEGE_CREATE_DATABASE,
    PRIVILEGE_CREATE_STORE,
    PRIVILEGE_CREATE_SCHEMA_REGISTRY,
    PRIVILEGE_CREATE_DESCRIPTOR_SOURCE,
    PRIVILEGE_CREATE_FUNCTION,
    PRIVILEGE_CREATE_PROCESSOR,
    PRIVILEGE_CREATE_QUERY,
    PRIVILEGE_MANAGE_MEMBERS,
    PRIVILEGE_MANAGE_GRANTS,
    PRIVILEGE_OWNERSHIP, /* Never in a grant. It includes the others. */
    PRIVILEGE_COUNT,
} Privilege;

/* As GRANT spells them, in upper case. Looking one up ignores case. */
const char *privilege_name(Privilege privilege);
MUST_CHECK bool privilege_from_name(const char *name, Privilege *out);
/* Whether it can be granted on objects of that kind. */
bool privilege_applies(Privilege privilege, SecurableKind kind);

/* As GRANT spells them, in lower case. */
const char *securable_kind_name(SecurableKind kind);
MUST_CHECK bool securable_kind_from_name(const char *name, SecurableKind *out);
