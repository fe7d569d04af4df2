#include "formats/avro/schema.h"

#include <strings.h>

const char *const avro_kind_names[] = {
    "null",   "boolean", "int",  "long",  "float", "double", "bytes",
    "string", "record",  "enum", "fixed", "array", "map",    "union",
};

int avro_name_find(const AvroNames *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return (int)i;
    return -1;
}

int avro_null_branch(const AvroType *type)
{
    for (size_t i = 0; i < type->branches.count; i++)
        if (type->branches.items[i]->kind == AVRO_NULL)
            return (int)i;
    return -1;
}

const AvroType *avro_without_null(const AvroType *type)
{
    int null_branch = avro_null_branch(type);
    if (type->branches.count == 1)
        return type->branches.items[0];
    return type->branches.count == 2 && null_branch >= 0 ? type->branches.items[1 - null_branch]
                                                         : type;
}

const AvroField *avro_field_find(const AvroType *record, const char *name)
{
    const AvroField *found = NULL;
    for (size_t i = 0; record != NULL && i < record->fields.count; i++) {
        const AvroField *field = &record->fields.items[i];
        if (strcmp(field->name, name) == 0)
            return field;
        if (found == NULL && strcasecmp(field->name, name) == 0)
            found = field;
    }
    return found;
}

/* From the best. */
typedef enum Likeness {
    SAME_NAME,
    READERS_ALIAS,
    WRITERS_ALIAS,
    OTHER_CASE,
    LIKENESS_COUNT,
} Likeness;

static bool is_like(Likeness likeness, const AvroField *field, const char *name,
                    const AvroField *readers)
{
    switch (likeness) {
    case SAME_NAME:
        return strcmp(field->name, name) == 0;
    case READERS_ALIAS:
        return readers != NULL && avro_name_find(&readers->aliases, field->name) >= 0;
    case WRITERS_ALIAS:
        return avro_name_find(&field->aliases, readers != NULL ? readers->name : name) >= 0;
    default:
        return strcasecmp(field->name, name) == 0;
    }
}

int *avro_match_fields(const AvroType *record, const AvroType *reader, const Column *columns,
                       int count, Arena *arena)
{
    size_t field_count = record->fields.count;
    int *matches = memset(ARENA_ARRAY(arena, int, field_count), -1, field_count * sizeof(int));
    bool *matched = ARENA_ARRAY(arena, bool, count);
    for (Likeness likeness = SAME_NAME; likeness < LIKENESS_COUNT; likeness++) {
        for (int column = 0; column < count; column++) {
            const char *name = columns[column].name;
            const AvroField *readers = matched[column] ? NULL : avro_field_find(reader, name);
            for (size_t i = 0; i < field_count && !matched[column]; i++) {
                if (matches[i] < 0 && is_like(likeness, &record->fields.items[i], name, readers)) {
                    matches[i] = column;
                    matched[column] = true;
                }
            }
        }
    }
    return matches;
}

bool avro_holds_records(const AvroType *type)
{
    list_each (branch, &type->branches)
        if (avro_holds_records(*branch))
            return true;
    return type->kind == AVRO_RECORD && !avro_is_scalar(type);
}
