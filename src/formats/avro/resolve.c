#include "formats/avro/reading.h"

/* Work is counted in comparisons of names. */
#define WORK_PER_READING 128

static bool is_promoted(AvroKind from, AvroKind to)
{
    return (from >= AVRO_INT && from < to && to <= AVRO_DOUBLE) ||
           (from == AVRO_BYTES && to == AVRO_STRING) || (from == AVRO_STRING && to == AVRO_BYTES);
}

static bool is_named_as(const AvroType *written, const AvroType *reader)
{
    return strcmp(written->name, reader->name) == 0 ||
           avro_name_find(&reader->aliases, written->name) >= 0;
}

const AvroType *avro_counterpart(const AvroType *written, const AvroType *reader)
{
    if (reader == NULL)
        return NULL;
    reader = avro_without_null(reader);
    if (reader->kind != AVRO_UNION)
        return reader->kind == written->kind || is_promoted(written->kind, reader->kind) ? reader
                                                                                         : NULL;
    const AvroType *promoted = NULL;
    list_each (branch, &reader->branches) {
        if ((*branch)->kind == written->kind && is_named_as(written, *branch))
            return *branch;
        if (promoted == NULL && is_promoted(written->kind, (*branch)->kind))
            promoted = *branch;
    }
    return promoted;
}

static bool spend(Resolver *resolver, size_t work)
{
    resolver->work += (int64_t)work;
    return resolver->work <= MAX_RESOLVING_WORK;
}

static FieldReading resolve_field(Resolver *resolver, const AvroType *written,
                                  const AvroType *reader, const Column *columns, int slot)
{
    FieldReading field = {.written = written, .slot = slot};
    if (slot < 0)
        return field;
    const AvroField *readers = avro_field_find(reader, columns[slot].name);
    if (written == NULL && readers != NULL && readers->default_value.data != NULL) {
        field.default_value = readers->default_value;
        written = readers->type;
    }
    if (written != NULL)
        field.reading = avro_resolve(resolver, written, readers != NULL ? readers->type : NULL,
                                     columns[slot].type);
    return field;
}

bool avro_resolve_fields(Resolver *resolver, const AvroType *written, const AvroType *reader,
                         const Column *columns, int count, FieldReadings *out)
{
    size_t names = written->fields.count + (reader != NULL ? reader->fields.count : 0) + 1;
    if (!spend(resolver, names * ((size_t)count + WORK_PER_READING)))
        return false;
    Arena *arena = resolver->arena;
    const int *slots = avro_match_fields(written, reader, columns, count, arena);
    bool *found = ARENA_ARRAY(arena, bool, count), found_any = false;
    for (size_t i = 0; i < written->fields.count; i++) {
        if (slots[i] >= 0)
            found[slots[i]] = found_any = true;
        FieldReading field =
            resolve_field(resolver, written->fields.items[i].type, reader, columns, slots[i]);
        list_push_in(arena, out, field);
    }
    for (int slot = 0; slot < count && spend(resolver, WORK_PER_READING); slot++) {
        if (!found[slot]) {
            FieldReading field = resolve_field(resolver, NULL, reader, columns, slot);
            list_push_in(arena, out, field);
        }
    }
    return found_any;
}

/* The writer's enum, with the reader's default in place of the symbols that the reader lacks. */
static const AvroType *resolve_enum(Resolver *resolver, const AvroType *written,
                                    const AvroType *reader)
{
    if (reader == NULL || reader->default_symbol == NULL ||
        !spend(resolver, written->symbols.count * (reader->symbols.count + 8)))
        return written;
    AvroType *resolved = arena_copy(resolver->arena, written, sizeof *written);
    resolved->symbols = (AvroNames){0};
    list_each (symbol, &written->symbols) {
        bool known = avro_name_find(&reader->symbols, *symbol) >= 0;
        list_push_in(resolver->arena, &resolved->symbols, known ? *symbol : reader->default_symbol);
    }
    return resolved;
}

static ReadingKind resolve_scalar(Resolver *resolver, const AvroType *reader, Reading *reading)
{
    const AvroType *written = reading->written;
    /* A logical type that only the reader names applies too: a long that became a timestamp. */
    if (reader != NULL && reader->meaning.form == FORM_COUNT && written->meaning.form == FORM_PLAIN)
        reading->meaning = avro_meaning_for(reader, reading->type.id);
    if (written->kind == AVRO_ENUM)
        reading->written = resolve_enum(resolver, written, reader);
    return conversion_check(reading->meaning.type.id, reading->type, &(Error){0}) ? READ_SCALAR
                                                                                  : READ_REFUSED;
}

static void add_part(Resolver *resolver, Reading *reading, const Reading *part)
{
    list_push_in(resolver->arena, &reading->parts, part);
}

static ReadingKind resolve_plain(Resolver *resolver, const AvroType *reader, bool among_others,
                                 Reading *reading)
{
    const AvroType *written = reading->written;
    TypeId type = reading->type.id;
    reading->meaning = avro_meaning_for(written, type);
    if (reading->meaning.type.id != TYPE_UNKNOWN)
        return resolve_scalar(resolver, reader, reading);
    if (type == TYPE_JSON || type == TYPE_VARCHAR)
        return READ_JSON;
    if (written->kind == AVRO_RECORD && nested_kind(type) == NESTED_STRUCT) {
        const NestedType *nested = nested_type(type);
        bool matched = avro_resolve_fields(resolver, written, reader, nested->parts,
                                           nested->part_count, &reading->fields);
        /* A branch that is news to the column must not pass for a STRUCT of NULLs. */
        return matched || !among_others ? READ_STRUCT : READ_REFUSED;
    }
    bool is_map = written->kind == AVRO_MAP;
    if (written->item == NULL || nested_kind(type) != (is_map ? NESTED_MAP : NESTED_ARRAY))
        return READ_REFUSED;
    add_part(resolver, reading,
             avro_resolve(resolver, written->item, reader != NULL ? reader->item : NULL,
                          nested_part_type(type, is_map)));
    return is_map ? READ_MAP : READ_ARRAY;
}

static bool has_choices(const AvroType *type)
{
    return type != NULL && avro_without_null(type)->kind == AVRO_UNION;
}

static const Reading *resolve_branch(Resolver *resolver, const AvroType *written,
                                     const AvroType *reader, bool among_others, Type type)
{
    Reading *reading = ARENA_NEW(resolver->arena, Reading);
    *reading = (Reading){READ_NULL, written, type};
    if (written->kind == AVRO_NULL ||
        !spend(resolver, WORK_PER_READING + (reader != NULL ? reader->branches.count : 0)))
        return reading;
    among_others |= has_choices(reader);
    reader = avro_counterpart(written, reader);
    reading->slot = among_others && nested_kind(type.id) == NESTED_STRUCT
                        ? nested_find_field(type.id, slice_of((reader ? reader : written)->name))
                        : -1;
    if (reading->slot < 0) {
        reading->kind = resolve_plain(resolver, reader, among_others, reading);
        return reading;
    }
    reading->kind = READ_MEMBER;
    add_part(resolver, reading,
             avro_resolve(resolver, written, reader, nested_part_type(type.id, reading->slot)));
    return reading;
}

const Reading *avro_resolve(Resolver *resolver, const AvroType *written, const AvroType *reader,
                            Type type)
{
    if (written->kind != AVRO_UNION)
        return resolve_branch(resolver, written, reader, false, type);
    Reading *reading = ARENA_NEW(resolver->arena, Reading);
    *reading = (Reading){READ_UNION, written, type};
    bool among_others = has_choices(written);
    for (size_t i = 0; i < written->branches.count && spend(resolver, WORK_PER_READING); i++)
        add_part(resolver, reading,
                 resolve_branch(resolver, written->branches.items[i], reader, among_others, type));
    return reading;
}
