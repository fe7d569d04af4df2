/* pg_type: the types that clients can meet, each followed by its array. */
#include "commands/pg_catalog/objects.h"
#include "commands/pg_catalog/registry.h"
#include "types/nested.h"
#include "types/type_name.h"

#define ANYARRAY_OID 2277
#define ANYELEMENT_OID 2283
#define DEFAULT_COLLATION_OID 100
#define LENGTH_HEADER_SIZE 4

typedef struct PgType {
    TypeId type;
    const char *category;
    /* The rest is given only where it is not the type's own. */
    const char *name, *sql_name;
    uint32_t oid, array_oid, element_oid;
} PgType;

/* clang-format off */
static const PgType types[] = {
    {TYPE_BOOLEAN, "B"}, {TYPE_SMALLINT, "N"}, {TYPE_INTEGER, "N"}, {TYPE_BIGINT, "N"},
    {TYPE_DECIMAL, "N"}, {TYPE_REAL, "N"}, {TYPE_DOUBLE, "N"}, {TYPE_VARBINARY, "U"},
    {TYPE_DATE, "D"}, {TYPE_TIME, "D"}, {TYPE_TIMESTAMP, "D"}, {TYPE_TIMESTAMPTZ, "D"},
    {TYPE_INTERVAL, "T"}, {TYPE_UUID, "U"}, {TYPE_JSON, "U"}, {TYPE_OID, "N"}, {TYPE_CHAR, "Z"},
    {TYPE_REGCLASS, "N"}, {TYPE_REGNAMESPACE, "N"}, {TYPE_REGPROC, "N"}, {TYPE_REGROLE, "N"},
    {TYPE_REGTYPE, "N"},
    {TYPE_VARCHAR, "S", "varchar", "character varying", 1043, 1015},
    {TYPE_VARCHAR, "S", "text", "text", 25, 1009},
    {TYPE_VARCHAR, "S", "name", "name", 19, 1003, 18},
    {TYPE_VARCHAR, "S", "bpchar", "character", 1042, 1014},
    {TYPE_JSON, "U", "jsonb", "jsonb", 3802, 3807},
    {TYPE_VARBINARY, "A", "int2vector", "int2vector", 22, 0, 21},
    {TYPE_VARBINARY, "A", "oidvector", "oidvector", 30, 0, 26},
    {TYPE_VARBINARY, "P", "anyarray", "anyarray", ANYARRAY_OID},
    {TYPE_VARBINARY, "P", "anyelement", "anyelement", ANYELEMENT_OID},
    {TYPE_VARBINARY, "P", "trigger", "trigger", 2279},
    {TYPE_UNKNOWN, "X", "unknown", "unknown", 705},
};
/* clang-format on */

static PgType type_at(size_t index)
{
    PgType row = types[index];
    const TypeInfo *info = &type_infos[row.type];
    return row.name != NULL ? row
                            : (PgType){row.type,
                                       row.category,
                                       type_short_name(row.type),
                                       info->postgres_name,
                                       info->oid,
                                       type_array_oid(row.type)};
}

uint32_t pg_type_oid(TypeId type)
{
    switch ((int)type) {
    case TYPE_TEXTS:
        return type_array_oid(TYPE_VARCHAR);
    case TYPE_SAME_ARRAY:
    case TYPE_ELEMENTS:
    case TYPE_KEYS:
        return ANYARRAY_OID;
    default:
        return type > TYPE_COUNT && !type_is_nested(type) ? ANYELEMENT_OID : type_infos[type].oid;
    }
}

static const char *format_scalar(const PgType *row, int64_t modifier, Arena *arena)
{
    const char *name = row->sql_name;
    int size = (int)modifier - LENGTH_HEADER_SIZE;
    if (row->type == TYPE_DECIMAL && modifier >= LENGTH_HEADER_SIZE)
        return arena_printf(arena, "%s(%d,%d)", name, size >> 16, size & 0xFFFF);
    if (row->type == TYPE_VARCHAR && modifier >= LENGTH_HEADER_SIZE)
        return arena_printf(arena, "%s(%d)", name, size);
    if (row->type < TYPE_TIME || row->type > TYPE_TIMESTAMPTZ || modifier < 0)
        return name;
    int word = (int)strcspn(name, " ");
    return arena_printf(arena, "%.*s(%d)%s", word, name, (int)modifier, name + word);
}

const char *pg_type_format(uint32_t oid, int64_t modifier, Arena *arena)
{
    modifier = MAX(modifier, -1);
    for (size_t i = 0; oid != 0 && i < LENGTH_OF(types); i++) {
        PgType row = type_at(i);
        if (row.oid == oid)
            return format_scalar(&row, modifier, arena);
        if (row.array_oid == oid)
            return arena_printf(arena, "%s[]", format_scalar(&row, modifier, arena));
    }
    return NULL;
}

bool pg_type_find(const char *name, uint32_t *out, Error *err)
{
    for (size_t i = 0; i < LENGTH_OF(types); i++) {
        PgType row = type_at(i);
        bool is_array = name[0] == '_' && row.array_oid != 0;
        *out = is_array ? row.array_oid : row.oid;
        if (strcmp(name + is_array, row.name) == 0)
            return true;
    }
    Type type;
    if (!type_parse(name, &type, err))
        return false;
    *out = type_infos[type.id].oid;
    return true;
}

void put_type_storage(Filling *filling, int size, TypeId type)
{
    if (type_is_scalar_array(type))
        type = nested_part_type(type, 0).id;
    put_text(filling, size > 0 ? "p" : "x");
    put_integer(filling, type == TYPE_VARCHAR ? DEFAULT_COLLATION_OID : 0);
}

static void put_procedure(Filling *filling, bool applies, uint32_t oid, const char *name)
{
    put_value(filling, (Value){.bytes = object_id_make(applies ? oid : 0, applies ? name : NULL,
                                                       filling->arena)});
}

static void put_type(Filling *filling, const PgType *row, uint32_t owner, bool is_array)
{
    int size = is_array ? -1 : type_infos[row->type].wire_size;
    put_integer(filling, is_array ? row->array_oid : row->oid);
    put_text(filling, is_array ? arena_printf(filling->arena, "_%s", row->name) : row->name);
    put_integer(filling, owner);
    put_integer(filling, size);
    put_boolean(filling, size > 0 && size <= 8);
    put_text(filling, strchr("PX", row->category[0]) != NULL ? "p" : "b");
    put_text(filling, is_array ? "A" : row->category);
    put_text(filling, ",");
    put_integer(filling, is_array ? row->oid : row->element_oid);
    put_integer(filling, is_array ? 0 : row->array_oid);
    put_procedure(filling, is_array, ARRAY_IN_OID, "array_in");
    put_procedure(filling, is_array, ARRAY_RECV_OID, "array_recv");
    put_type_storage(filling, size, row->type);
}

static bool fill_types(Filling *filling, Error *err UNUSED)
{
    Viewer viewer = viewer_filling(filling);
    uint32_t owner = role_oid(&viewer, NULL);
    for (size_t i = 0; i < LENGTH_OF(types); i++) {
        PgType row = type_at(i);
        put_type(filling, &row, owner, false);
        if (row.array_oid != 0)
            put_type(filling, &row, owner, true);
    }
    return true;
}

/* clang-format off */
const PgTable pg_type_tables[] = {
    {"pg_type", 1247,
     "oid oid, typname name, typowner oid, typlen int2, typbyval bool, typtype char, "
     "typcategory char, typdelim char, typelem oid, typarray oid, typinput regproc, typreceive regproc, "
     "typstorage char, typcollation oid",
     "typnamespace oid=11, typispreferred bool=f, typisdefined bool=t, "
     "typrelid oid=0, typsubscript regproc=0, typoutput regproc=0, typsend regproc=0, "
     "typalign char=i, typnotnull bool=f, typbasetype oid=0, typtypmod int=-1, typndims int=0, "
     "typdefaultbin text, typdefault text, typacl aclitem[], tableoid oid=1247", fill_types},
    {0},
};
/* clang-format on */
