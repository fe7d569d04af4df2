/* pg_class, and the tables of what belongs to a relation. */
#include "base/secrecy.h"
#include "commands/pg_catalog/objects.h"
#include "commands/pg_catalog/registry.h"
#include "types/nested.h"
#include "types/type_name.h"

#define BTREE_OID 403
#define PG_CLASS_OID 1259
#define PG_PROC_OID 1255

/* Clients know no streams, so those are tables whose access method says what they are. */
static const struct {
    const char *relkind;
    uint32_t access_method; /* In pg_am. */
} kinds[] = {
    [RELATION_STREAM] = {"r", 3},
    [RELATION_CHANGELOG] = {"r", 4},
    [RELATION_MATERIALIZED_VIEW] = {"m", 2},
    [RELATION_TABLE] = {"r", 2},
    [RELATION_VIEW] = {"v"},
    [RELATION_SYSTEM] = {"v"},
    [RELATION_REMOTE_TABLE] = {"r", 2},
};

static bool has_index(const Viewer *viewer, const Relation *relation)
{
    if (relation_shows_key(relation))
        return true;
    list_each (index, &viewer->snapshot->indexes)
        if ((*index)->relation == relation)
            return true;
    return false;
}

static void put_options(Filling *filling, const Class *class)
{
    const Properties *properties = &class->relation->properties;
    if (class->is_index || properties->count == 0) {
        put_null(filling);
        return;
    }
    Properties shown = properties_masked(properties, filling->arena);
    Value *options = ARENA_ARRAY(filling->arena, Value, shown.count);
    for (size_t i = 0; i < shown.count; i++)
        options[i] = text_value(
            arena_printf(filling->arena, "%s=%s", shown.items[i].name, shown.items[i].value));
    put_array(filling, nested_scalar_array(TYPE_VARCHAR), options, shown.count);
}

static void put_class(Filling *filling, const Viewer *viewer, const Class *class)
{
    const Relation *relation = class->relation;
    bool is_stored = relation->schema != NULL && !class->is_index;
    put_integer(filling, class->oid);
    put_text(filling, class->name);
    put_integer(filling, namespace_oid(viewer, relation_schema_name(relation)));
    put_integer(filling, role_oid(viewer, relation->owner));
    put_integer(filling, class->is_index ? BTREE_OID : kinds[relation->kind].access_method);
    put_boolean(filling, is_stored && has_index(viewer, relation));
    put_text(filling, class->is_index ? "i" : is_stored ? kinds[relation->kind].relkind : "v");
    put_integer(filling, class->column_count);
    put_acl(filling, viewer, SECURABLE_RELATION, is_stored ? relation : NULL);
    put_options(filling, class);
}

static const char *default_of(const Class *class, int column)
{
    const Relation *relation = class->relation;
    return class->is_index || relation->defaults == NULL ? NULL : relation->defaults[column];
}

static void put_attributes(Filling *filling, const Viewer *viewer UNUSED, const Class *class)
{
    for (int i = 0; i < class->column_count; i++) {
        const Column *column = class_column(class, i);
        const TypeInfo *type = &type_infos[column->type.id];
        put_integer(filling, class->oid);
        put_text(filling, column->name);
        put_integer(filling, type->oid);
        put_integer(filling, type->wire_size);
        put_integer(filling, i + 1);
        put_integer(filling, type_is_scalar_array(column->type.id));
        put_integer(filling, type_wire_modifier(column->type));
        put_boolean(filling, column->not_null && !class->is_index);
        put_boolean(filling, default_of(class, i) != NULL);
        put_type_storage(filling, type->wire_size, column->type.id);
    }
}

static void put_defaults(Filling *filling, const Viewer *viewer UNUSED, const Class *class)
{
    for (int i = 0; i < class->column_count; i++) {
        if (default_of(class, i) == NULL)
            continue;
        put_integer(filling, class->oid);
        put_integer(filling, i + 1);
        put_text(filling, default_of(class, i));
    }
}

static void put_column_numbers(Filling *filling, TypeId type, const Class *index)
{
    Value *numbers = ARENA_ARRAY(filling->arena, Value, index->column_count);
    for (int i = 0; i < index->column_count; i++)
        numbers[i].i64 = index->columns[i] + 1;
    put_array(filling, type, numbers, index->column_count);
}

static void put_index(Filling *filling, const Viewer *viewer UNUSED, const Class *class)
{
    if (!class->is_index)
        return;
    const Value *zeros = ARENA_ARRAY(filling->arena, Value, class->column_count);
    put_integer(filling, class->oid);
    put_integer(filling, oid_of(OID_RELATION, class->relation->id));
    put_integer(filling, class->column_count);
    put_integer(filling, class->column_count);
    put_boolean(filling, class->is_key);
    put_boolean(filling, class->is_key);
    put_column_numbers(filling, nested_vector(TYPE_SMALLINT), class);
    put_array(filling, nested_vector(TYPE_OID), zeros, class->column_count);
    put_array(filling, nested_vector(TYPE_OID), zeros, class->column_count);
    put_array(filling, nested_vector(TYPE_SMALLINT), zeros, class->column_count);
}

static void put_constraint(Filling *filling, const Viewer *viewer, const Class *class)
{
    if (!class->is_key)
        return;
    put_integer(filling, class->oid);
    put_text(filling, class->name);
    put_integer(filling, namespace_oid(viewer, class->relation->schema->name));
    put_integer(filling, oid_of(OID_RELATION, class->relation->id));
    put_integer(filling, class->oid);
    put_column_numbers(filling, nested_scalar_array(TYPE_SMALLINT), class);
}

static void put_comment(Filling *filling, uint32_t oid, uint32_t catalog, int column,
                        const char *comment)
{
    if (comment == NULL)
        return;
    put_integer(filling, oid);
    put_integer(filling, catalog);
    put_integer(filling, column);
    put_text(filling, comment);
}

static void put_comments(Filling *filling, const Viewer *viewer UNUSED, const Class *class)
{
    const Relation *relation = class->relation;
    if (class->is_index)
        return;
    put_comment(filling, class->oid, PG_CLASS_OID, 0, relation->description);
    for (int i = 0; relation->column_descriptions != NULL && i < class->column_count; i++)
        put_comment(filling, class->oid, PG_CLASS_OID, i + 1, relation->column_descriptions[i]);
}

static bool fill_each(Filling *filling, void (*put)(Filling *, const Viewer *, const Class *))
{
    Viewer viewer = viewer_filling(filling);
    Classes classes = classes_list(&viewer);
    list_each (class, &classes)
        put(filling, &viewer, class);
    return true;
}

#define FILL(name, put)                                          \
    static bool fill_##name(Filling *filling, Error *err UNUSED) \
    {                                                            \
        return fill_each(filling, put);                          \
    }

FILL(classes, put_class)
FILL(attributes, put_attributes)
FILL(defaults, put_defaults)
FILL(indexes, put_index)
FILL(constraints, put_constraint)

static bool fill_comments(Filling *filling, Error *err UNUSED)
{
    Viewer viewer = viewer_filling(filling);
    Procedures procedures = procedures_list(&viewer);
    list_each (procedure, &procedures)
        put_comment(filling, procedure->oid, PG_PROC_OID, 0, procedure->description);
    return fill_each(filling, put_comments);
}

/* clang-format off */
const PgTable pg_relation_tables[] = {
    {"pg_class", PG_CLASS_OID,
     "oid oid, relname name, relnamespace oid, relowner oid, relam oid, relhasindex bool, "
     "relkind char, relnatts int2, relacl aclitem[], reloptions text[]",
     "reltype oid=0, reloftype oid=0, relfilenode oid=0, reltablespace oid=0, relpages int=0, "
     "reltuples real=-1, relallvisible int=0, reltoastrelid oid=0, relisshared bool=f, "
     "relpersistence char=p, relchecks int2=0, relhasrules bool=f, relhastriggers bool=f, "
     "relhassubclass bool=f, relrowsecurity bool=f, relforcerowsecurity bool=f, "
     "relispopulated bool=t, relreplident char=d, relispartition bool=f, relrewrite oid=0, "
     "relpartbound text, tableoid oid=1259", fill_classes},
    {"pg_attribute", 1249,
     "attrelid oid, attname name, atttypid oid, attlen int2, attnum int2, attndims int, "
     "atttypmod int, attnotnull bool, atthasdef bool, attstorage char, attcollation oid",
     "attstattarget int=-1, attcompression char=, atthasmissing bool=f, attidentity char=, "
     "attgenerated char=, attisdropped bool=f, attislocal bool=t, attinhcount int=0, "
     "attacl aclitem[], attoptions text[], attfdwoptions text[], attmissingval text[]",
     fill_attributes},
    {"pg_attrdef", 2604, "adrelid oid, adnum int2, adbin text", "oid oid", fill_defaults},
    {"pg_index", 2610,
     "indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool, "
     "indisprimary bool, indkey int2vector, indcollation oidvector, indclass oidvector, "
     "indoption int2vector",
     "indnullsnotdistinct bool=f, indisexclusion bool=f, indimmediate bool=t, "
     "indisclustered bool=f, indisvalid bool=t, indcheckxmin bool=f, indisready bool=t, "
     "indislive bool=t, indisreplident bool=f, indexprs text, indpred text", fill_indexes},
    {"pg_constraint", 2606,
     "oid oid, conname name, connamespace oid, conrelid oid, conindid oid, conkey int2[]",
     "contype char=p, condeferrable bool=f, condeferred bool=f, convalidated bool=t, "
     "contypid oid=0, conparentid oid=0, confrelid oid=0, confupdtype char= , confdeltype char= , "
     "confmatchtype char= , conislocal bool=t, coninhcount int=0, connoinherit bool=t, "
     "confkey int2[], conpfeqop oid[], conexclop oid[], conbin text, tableoid oid=2606",
     fill_constraints},
    {"pg_description", 2609, "objoid oid, classoid oid, objsubid int, description text", NULL,
     fill_comments},
    {0},
};
/* clang-format on */
