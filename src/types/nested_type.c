/* The registry of nested types. A row of type_infos is written once, under the lock, before anyone
 * learns its id; so reading needs no lock. Types are never removed, hence the limits. */
#include "base/buffer.h"
#include "base/hash.h"
#include "types/nested.h"
#include "types/scan.h"
#include "types/type_name.h"

#include <pthread.h>

#define MAX_NAME_SIZE (256 * KIB)
#define MAX_REGISTRY_SIZE (256 * MIB)
#define SLOT_COUNT (2 * TYPE_CAPACITY)
#define ESSENTIAL_COUNT (TYPE_COUNT + 2) /* The arrays of scalars, and the vectors. */
#define INT2VECTOR_OID 22
#define OIDVECTOR_OID 30

static struct {
    pthread_mutex_t lock;
    Arena arena;
    TypeId slots[SLOT_COUNT]; /* A hash table by name. */
    unsigned count;
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void append_field_name(Buffer *out, const char *name)
{
    bool plain = name[0] != '\0' && !char_is_digit(name[0]) &&
                 name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0';
    if (plain) {
        buffer_printf(out, "%s ", name);
        return;
    }
    buffer_append_byte(out, '"');
    for (; *name != '\0'; name++)
        buffer_append(out, *name == '"' ? "\"\"" : name, *name == '"' ? 2 : 1);
    buffer_append_text(out, "\" ");
}

static void append_name(Buffer *out, const NestedType *type, Arena *scratch)
{
    static const char *const openings[] = {
        [NESTED_ARRAY] = "ARRAY<", [NESTED_MAP] = "MAP<", [NESTED_STRUCT] = "STRUCT<"};
    buffer_append_text(out, openings[type->kind]);
    for (int i = 0; i < type->part_count && out->length <= MAX_NAME_SIZE; i++) {
        buffer_append_text(out, i > 0 ? ", " : "");
        if (type->kind == NESTED_STRUCT)
            append_field_name(out, type->parts[i].name);
        buffer_append_text(out, type_to_name(type->parts[i].type, scratch));
    }
    buffer_append_byte(out, '>');
}

static TypeId add_type(NestedType type, const char *name)
{
    Arena *arena = &registry.arena;
    Column *parts = arena_copy(arena, type.parts, type.part_count * sizeof *parts);
    for (int i = 0; i < type.part_count; i++)
        parts[i].name = arena_strdup(arena, parts[i].name);
    type.parts = parts;
    TypeInfo info = {.name = arena_strdup(arena, name),
                     .oid = type_infos[TYPE_JSON].oid,
                     .wire_size = -1,
                     .physical = PHYSICAL_BYTES,
                     .width = sizeof(Slice),
                     .nested = arena_copy(arena, &type, sizeof type)};
    info.postgres_name = info.name;
    if (type.is_vector) {
        bool of_oids = parts[0].type.id == TYPE_OID;
        info.postgres_name = of_oids ? "oidvector" : "int2vector";
        info.oid = of_oids ? OIDVECTOR_OID : INT2VECTOR_OID;
    } else if (type.kind == NESTED_ARRAY && type.depth == 1) {
        info.postgres_name =
            arena_printf(arena, "%s[]", type_infos[parts[0].type.id].postgres_name);
        info.oid = type_array_oid(parts[0].type.id);
    }
    TypeId id = TYPE_FIRST_NESTED + registry.count++;
    type_infos[id] = info;
    return id;
}

/* TYPE_UNKNOWN if the registry is full. */
static TypeId find_or_add(const NestedType *type, const char *name, bool is_essential)
{
    size_t at = hash_bytes(slice_of(name)) % SLOT_COUNT;
    pthread_mutex_lock(&registry.lock);
    while (registry.slots[at] != TYPE_UNKNOWN &&
           strcmp(type_infos[registry.slots[at]].name, name) != 0)
        at = (at + 1) % SLOT_COUNT;
    bool has_room = TYPE_FIRST_NESTED + registry.count + ESSENTIAL_COUNT < TYPE_CAPACITY &&
                    registry.arena.size < MAX_REGISTRY_SIZE;
    if (registry.slots[at] == TYPE_UNKNOWN && (has_room || is_essential))
        registry.slots[at] = add_type(*type, name);
    TypeId id = registry.slots[at];
    pthread_mutex_unlock(&registry.lock);
    return id;
}

static bool intern(const NestedType *type, Arena *scratch, Type *out, Error *err)
{
    Buffer name = {0};
    append_name(&name, type, scratch);
    bool fits = name.length <= MAX_NAME_SIZE;
    bool is_essential =
        type->kind == NESTED_ARRAY && type->depth == 1 && !type->parts->type.modified;
    *out = (Type){fits ? find_or_add(type, buffer_text(&name), is_essential) : TYPE_UNKNOWN};
    buffer_deinit(&name);
    if (!fits)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                         "the name of a type is longer than the limit of %zu KiB",
                         MAX_NAME_SIZE / KIB);
    if (out->id != TYPE_UNKNOWN)
        return true;
    error_set(err, SQLSTATE_LIMIT_EXCEEDED, "too many different ARRAY, MAP and STRUCT types");
    return error_hint(err, "restart the server to forget those that are no longer used");
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const Column *)left)->name, ((const Column *)right)->name);
}

static bool check_fields(const Column *fields, int count, Arena *scratch, Error *err)
{
    if (count < 1 || count > MAX_COLUMNS)
        return error_set(err, SQLSTATE_TOO_MANY_COLUMNS, "a STRUCT must have from 1 to %d fields",
                         MAX_COLUMNS);
    Column *sorted = arena_copy(scratch, fields, count * sizeof *fields);
    qsort(sorted, count, sizeof *sorted, compare_names);
    for (int i = 1; i < count; i++) {
        if (compare_names(&sorted[i - 1], &sorted[i]) == 0)
            return error_set(err, SQLSTATE_DUPLICATE_COLUMN,
                             "field \"%s\" specified more than once", sorted[i].name);
    }
    return true;
}

static bool check_type(const NestedType *type, Arena *scratch, Error *err)
{
    if (type->depth > NESTED_MAX_DEPTH)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "types cannot be nested more than %d deep",
                         NESTED_MAX_DEPTH);
    if (type->kind == NESTED_STRUCT)
        return check_fields(type->parts, type->part_count, scratch, err);
    TypeId key = type->parts[0].type.id;
    return type->kind == NESTED_ARRAY || !(type_is_nested(key) || key == TYPE_JSON) ||
           error_set(err, SQLSTATE_NOT_SUPPORTED, "the key of a MAP cannot be of type %s",
                     type_infos[key].postgres_name);
}

bool nested_type_create(NestedKind kind, const Column *parts, int count, Type *out, Error *err)
{
    Arena scratch = {0};
    Column *settled = ARENA_ARRAY(&scratch, Column, count);
    NestedType type = {.kind = kind, .depth = 1, .parts = settled, .part_count = count};
    for (int i = 0; i < count; i++) {
        Type part = parts[i].type.id == TYPE_UNKNOWN ? (Type){TYPE_VARCHAR} : parts[i].type;
        settled[i] = (Column){kind == NESTED_STRUCT ? parts[i].name : NULL, part};
        type.holds_json |= type_holds_json(part.id);
        if (type_is_nested(part.id))
            type.depth = MAX(type.depth, nested_type(part.id)->depth + 1);
    }
    bool ok = check_type(&type, &scratch, err) && intern(&type, &scratch, out, err);
    arena_deinit(&scratch);
    return ok;
}

bool nested_array_type(Type element, Type *out, Error *err)
{
    return nested_type_create(NESTED_ARRAY, &(Column){.type = element}, 1, out, err);
}

bool nested_map_type(Type key, Type value, Type *out, Error *err)
{
    return nested_type_create(NESTED_MAP, (Column[]){{.type = key}, {.type = value}}, 2, out, err);
}

bool nested_struct_type(const Column *fields, int count, Type *out, Error *err)
{
    return nested_type_create(NESTED_STRUCT, fields, count, out, err);
}

TypeId nested_scalar_array(TypeId element)
{
    Type array;
    Error err;
    bool exists = nested_array_type((Type){element}, &array, &err);
    INVARIANT(exists);
    return array.id;
}

TypeId nested_vector(TypeId element)
{
    NestedType type = {NESTED_ARRAY, 1, .is_vector = true, &(Column){.type = {element}}, 1};
    return find_or_add(&type, element == TYPE_OID ? "OIDVECTOR" : "INT2VECTOR", true);
}

bool type_is_for_catalog(TypeId type)
{
    if (!type_is_nested(type))
        return type >= TYPE_OID;
    const NestedType *nested = nested_type(type);
    for (int i = 0; i < nested->part_count; i++)
        if (type_is_for_catalog(nested->parts[i].type.id))
            return true;
    return nested->is_vector;
}

int nested_find_field(TypeId type, Slice name)
{
    const NestedType *nested = nested_type(type);
    int found = -1;
    for (int i = nested->part_count - 1; i >= 0; i--) {
        Slice field = slice_of(nested->parts[i].name);
        if (slice_equals(field, name))
            return i;
        if (field.length == name.length && strncasecmp(field.data, name.data, name.length) == 0)
            found = i;
    }
    return found;
}
