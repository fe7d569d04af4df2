/* Roles and privileges, in PostgreSQL's forms. */
#include "commands/pg_catalog/objects.h"
#include "commands/pg_catalog/registry.h"
#include "functions/quote.h"
#include "types/nested.h"
#include "types/scan.h"

static const char acl_letters[PRIVILEGE_COUNT] = {
    [PRIVILEGE_SELECT] = 'r', [PRIVILEGE_INSERT] = 'a',   [PRIVILEGE_UPDATE] = 'w',
    [PRIVILEGE_DELETE] = 'd', [PRIVILEGE_TRUNCATE] = 'D', [PRIVILEGE_USAGE] = 'U',
    [PRIVILEGE_CREATE] = 'C', [PRIVILEGE_EXECUTE] = 'X',
};

static bool is_public(const char *role)
{
    return strcmp(role, PUBLIC_ROLE_NAME) == 0;
}

static bool is_listed(const RoleEntry *role)
{
    return role->kind != ROLE_TOKEN && !is_public(role->name);
}

uint32_t role_oid(const Viewer *viewer, const char *name)
{
    const RoleEntry *role = snapshot_role(viewer->snapshot, name ?: SUPERUSER_ROLE_NAME);
    return role == NULL ? 0 : oid_of(OID_ROLE, role->id);
}

const char *role_name(const Viewer *viewer, uint32_t oid)
{
    Securable role;
    int64_t id = oid_entry(OID_ROLE, oid);
    return id >= 0 && securable_find(viewer->snapshot, SECURABLE_ROLE, id, &role) ? role.name
                                                                                  : NULL;
}

bool viewer_sees_relation(const Viewer *viewer, const Relation *relation)
{
    return relation->schema == NULL ||
           actor_sees(viewer->actor, securable_of(SECURABLE_RELATION, relation));
}

bool viewer_sees_function(const Viewer *viewer, const FunctionEntry *function)
{
    return actor_sees(viewer->actor, securable_of(SECURABLE_FUNCTION, function));
}

/* What one role has from another. */
typedef struct AclItem {
    const char *grantee, *grantor;
    bool held[PRIVILEGE_COUNT], grantable[PRIVILEGE_COUNT];
} AclItem;

typedef List(AclItem) Acl;

static AclItem *acl_item(Acl *acl, const char *grantee, const char *grantor, Arena *arena)
{
    list_each (item, acl)
        if (strcmp(item->grantee, grantee) == 0 && strcmp(item->grantor, grantor) == 0)
            return item;
    list_push_in(arena, acl, ((AclItem){grantee, grantor}));
    return &acl->items[acl->count - 1];
}

static Value acl_item_text(const AclItem *item, Arena *arena)
{
    char letters[2 * PRIVILEGE_COUNT + 1] = "", *end = letters;
    for (Privilege privilege = 0; privilege < PRIVILEGE_COUNT; privilege++) {
        if (!item->held[privilege] || acl_letters[privilege] == '\0')
            continue;
        *end++ = acl_letters[privilege];
        if (item->grantable[privilege])
            *end++ = '*';
    }
    return text_value(arena_printf(arena, "%s=%s/%s",
                                   is_public(item->grantee) ? "" : quote_name(item->grantee, arena),
                                   letters, quote_name(item->grantor, arena)));
}

static Acl acl_of(const Viewer *viewer, Securable object)
{
    Acl acl = {0};
    list_each (entry, &viewer->snapshot->grants) {
        const GrantEntry *grant = *entry;
        if (grant->kind != object.kind || grant->object_id != object.id)
            continue;
        AclItem *item = acl_item(&acl, object.owner, object.owner, viewer->arena);
        for (Privilege privilege = 0; privilege < PRIVILEGE_COUNT; privilege++)
            item->held[privilege] = privilege_applies(privilege, object.kind);
        item = acl_item(&acl, grant->grantee, grant->grantor ?: object.owner, viewer->arena);
        item->held[grant->privilege] = true;
        item->grantable[grant->privilege] |= grant->grantable;
    }
    return acl;
}

void put_acl(Filling *filling, const Viewer *viewer, SecurableKind kind, const void *entry)
{
    Acl acl = entry != NULL && actor_sees(viewer->actor, securable_of(kind, entry))
                  ? acl_of(viewer, securable_of(kind, entry))
                  : (Acl){0};
    Values items = {0};
    list_each (item, &acl)
        list_push_in(filling->arena, &items, acl_item_text(item, filling->arena));
    if (items.count > 0)
        put_array(filling, nested_scalar_array(TYPE_VARCHAR), items.items, items.count);
    else
        put_null(filling);
}

static bool fill_roles(Filling *filling, Error *err UNUSED)
{
    const CatalogSnapshot *snapshot = viewer_filling(filling).snapshot;
    list_each (role, &snapshot->roles) {
        if (!is_listed(*role))
            continue;
        const Actor *actor = actor_create(snapshot, (*role)->name, NULL, filling->arena);
        put_integer(filling, oid_of(OID_ROLE, (*role)->id));
        put_text(filling, (*role)->name);
        put_boolean(filling, actor->is_superuser);
        put_boolean(filling, actor_holds(actor, PRIVILEGE_MANAGE_MEMBERS, ORGANIZATION));
        put_boolean(filling, actor_holds(actor, PRIVILEGE_CREATE_DATABASE, ORGANIZATION));
        put_boolean(filling, (*role)->kind == ROLE_USER);
    }
    return true;
}

static bool fill_members(Filling *filling, Error *err UNUSED)
{
    Viewer viewer = viewer_filling(filling);
    list_each (role, &viewer.snapshot->roles) {
        list_each (group, &(*role)->member_of) {
            if (!is_listed(*role) || is_public(*group))
                continue;
            put_integer(filling, role_oid(&viewer, *group));
            put_integer(filling, oid_of(OID_ROLE, (*role)->id));
            put_integer(filling, role_oid(&viewer, NULL));
        }
    }
    return true;
}

/* An argument that gives an object by its id or by its name. */
static bool read_object(const Viewer *viewer, Row *row, int arg, TypeId kind, uint32_t *out)
{
    TypeId type = row_type(row, arg);
    const Value *value = &row->args[arg];
    if (type == TYPE_VARCHAR) {
        const char *name = arena_text(viewer->arena, value->bytes);
        Slice text =
            kind == TYPE_REGCLASS ? value->bytes : slice_of(quote_name(name, viewer->arena));
        return object_find(viewer, kind, text, out, row->err);
    }
    if (type != kind && type != TYPE_OID && !type_is_integer(type))
        return error_set(row->err, SQLSTATE_DATATYPE_MISMATCH,
                         "argument %d must be a name or an oid", arg + 1);
    *out = type == kind && type != TYPE_OID ? object_id_number(value->bytes) : (uint32_t)value->i64;
    return true;
}

/* The role that is named first, or else the viewer's. */
static const Actor *read_actor(const Viewer *viewer, Row *row, bool is_named)
{
    uint32_t oid;
    if (!is_named)
        return viewer->actor;
    return read_object(viewer, row, 0, TYPE_REGROLE, &oid)
               ? actor_create(viewer->snapshot, role_name(viewer, oid) ?: PUBLIC_ROLE_NAME, NULL,
                              viewer->arena)
               : NULL;
}

bool answer_has_role(const Viewer *viewer, Row *row)
{
    int count = row->call->arg_count;
    const Actor *actor = read_actor(viewer, row, count == 3);
    uint32_t oid;
    if (actor == NULL || !read_object(viewer, row, count - 2, TYPE_REGROLE, &oid))
        return false;
    const char *role = role_name(viewer, oid);
    return row_boolean(row, actor->is_superuser || (role != NULL && actor_is(actor, role)));
}

static bool read_database(const Viewer *viewer, Row *row, int arg, uint32_t *out)
{
    if (row_type(row, arg) != TYPE_VARCHAR)
        return read_object(viewer, row, arg, TYPE_OID, out);
    const char *name = arena_text(viewer->arena, row->args[arg].bytes);
    const DatabaseEntry *database = snapshot_database(viewer->snapshot, name);
    *out = database == NULL ? 0 : oid_of(OID_DATABASE, database->id);
    return database != NULL ||
           error_set(row->err, SQLSTATE_UNDEFINED_DATABASE, "database \"%s\" does not exist", name);
}

/* `object` is NULL for what is built in, which everyone may read and nobody change. */
static bool holds(const Actor *actor, Privilege privilege, const Securable *object, bool to_grant)
{
    if (object == NULL)
        return !to_grant && (privilege == PRIVILEGE_SELECT || privilege == PRIVILEGE_USAGE);
    return to_grant ? actor_holds(actor, PRIVILEGE_OWNERSHIP, *object) ||
                          actor_grant_option(actor, privilege, *object) != NULL
                    : actor_holds(actor, privilege, *object);
}

static bool holds_any(const Actor *actor, const Securable *object, Row *row)
{
    /* PostgreSQL's privileges for what cannot be done here. */
    static const char vain[] = " REFERENCES TRIGGER TEMP TEMPORARY MAINTAIN ";
    Arena *arena = row->call->arena;
    char *rest = arena_upper(arena, arena_text(arena, row->args[row->call->arg_count - 1].bytes));
    bool any = false;
    while (rest != NULL) {
        char *name = arena_text(arena, slice_trim(slice_of(strsep(&rest, ","))));
        char *option = strstr(name, " WITH GRANT OPTION");
        if (option != NULL)
            *option = '\0';
        Privilege privilege;
        if (privilege_from_name(strcmp(name, "CONNECT") == 0 ? "USAGE" : name, &privilege))
            any |= holds(actor, privilege, object, option != NULL);
        else if (strstr(vain, arena_printf(arena, " %s ", name)) == NULL)
            return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                             "unrecognized privilege type: \"%s\"", name);
    }
    return row_boolean(row, any);
}

/* The argument is its name or its number. */
static bool has_column(const Class *class, const Row *row, int arg)
{
    const Value *column = &row->args[arg];
    if (type_is_integer(row_type(row, arg)))
        return column->i64 >= 1 && column->i64 <= class->column_count;
    for (int i = 0; i < class->column_count; i++)
        if (slice_equals(column->bytes, slice_of(class_column(class, i)->name)))
            return true;
    return false;
}

static bool check_column_argument(Row *row, int arg)
{
    TypeId type = row_type(row, arg);
    return type == TYPE_VARCHAR || type_is_integer(type) ||
           error_set(row->err, SQLSTATE_DATATYPE_MISMATCH, "argument %d must be a name or a number",
                     arg + 1);
}

static bool answer_missing_column(const Class *class, Row *row, int arg)
{
    return type_is_integer(row_type(row, arg))
               ? row_null(row)
               : error_set(row->err, SQLSTATE_UNDEFINED_COLUMN,
                           "column \"%.*s\" of relation \"%s\" does not exist",
                           SLICE_PRINTF(row->args[arg].bytes), class->name);
}

bool answer_privilege(const Viewer *viewer, Row *row)
{
    int arg = row->call->arg_count - (row->option == INQUIRY_COLUMN_PRIVILEGE ? 3 : 2);
    bool of_database = row->option == INQUIRY_DATABASE_PRIVILEGE;
    bool of_schema = row->option == INQUIRY_SCHEMA_PRIVILEGE;
    const Actor *actor = read_actor(viewer, row, arg > 0);
    uint32_t oid;
    if (actor == NULL ||
        !(of_database
              ? read_database(viewer, row, arg, &oid)
              : read_object(viewer, row, arg, of_schema ? TYPE_REGNAMESPACE : TYPE_REGCLASS, &oid)))
        return false;
    Securable object;
    if (of_database || of_schema) {
        if (of_schema && oid < FIRST_USER_OID && namespace_name(viewer, oid) != NULL)
            return holds_any(actor, NULL, row);
        return securable_find(viewer->snapshot, of_schema ? SECURABLE_SCHEMA : SECURABLE_DATABASE,
                              oid_entry(of_schema ? OID_SCHEMA : OID_DATABASE, oid), &object)
                   ? holds_any(actor, &object, row)
                   : row_null(row);
    }
    Class class = class_find(viewer, oid);
    const Relation *relation = class.relation;
    if (relation == NULL)
        return row_null(row);
    /* The columns of a relation that the viewer cannot see stay hidden. */
    if (row->option == INQUIRY_COLUMN_PRIVILEGE && viewer_sees_relation(viewer, relation)) {
        if (!check_column_argument(row, arg + 1))
            return false;
        if (!has_column(&class, row, arg + 1))
            return answer_missing_column(&class, row, arg + 1);
    }
    if (relation->schema == NULL)
        return holds_any(actor, NULL, row);
    object = securable_of(SECURABLE_RELATION, relation);
    return holds_any(actor, &object, row);
}

/* clang-format off */
const PgTable pg_role_tables[] = {
    {"pg_roles", 0,
     "oid oid, rolname name, rolsuper bool, rolcreaterole bool, rolcreatedb bool, rolcanlogin bool",
     "rolinherit bool=t, rolreplication bool=f, rolconnlimit int=-1, rolpassword text=********, "
     "rolvaliduntil timestamptz, rolbypassrls bool=f, rolconfig text[]", fill_roles},
    {"pg_auth_members", 1261, "roleid oid, member oid, grantor oid", "admin_option bool=f",
     fill_members},
    {0},
};
/* clang-format on */
