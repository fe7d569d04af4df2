#include "formats/avro/writing.h"

#include "formats/avro/wire.h"
#include "types/nested.h"
#include "types/type_name.h"

#define MAX_PLAN_SIZE (128 * MIB)

static bool plan(const AvroType *type, TypeId from, Arena *arena, Writing *out, Error *err);

/* A field without a default may still be left out, if it can be null. */
static bool plan_default(const AvroField *field, Arena *arena, Writing *out, Error *err)
{
    out->kind = WRITE_DEFAULT;
    out->default_value = field->default_value;
    int null_branch = avro_null_branch(field->type);
    if (out->default_value.data != NULL || field->type->kind == AVRO_NULL)
        return true;
    if (null_branch < 0)
        return error_set(err, SQLSTATE_DATATYPE_MISMATCH,
                         "Avro field \"%s\" has no column, and no default", field->name);
    Buffer tag = {0};
    avro_write_long(null_branch, &tag);
    out->default_value = arena_slice(arena, buffer_slice(&tag));
    buffer_deinit(&tag);
    return true;
}

static bool check_all_written(const Writing *writing, const Column *columns, int count, Error *err)
{
    bool written[MAX_COLUMNS] = {0};
    list_each (part, &writing->parts)
        if (part->slot >= 0)
            written[part->slot] = true;
    for (int i = 0; i < count; i++)
        if (!written[i])
            return error_set(
                err, SQLSTATE_DATATYPE_MISMATCH, "Avro %s \"%s\" has no place for \"%s\"",
                avro_kind_names[writing->type->kind], writing->type->name, columns[i].name);
    return true;
}

static bool plan_record(const Column *columns, int count, Arena *arena, Writing *out, Error *err)
{
    const AvroType *record = out->type;
    const int *slots = avro_match_fields(record, NULL, columns, count, arena);
    out->kind = WRITE_RECORD;
    for (size_t i = 0; i < record->fields.count; i++) {
        const AvroField *field = &record->fields.items[i];
        Writing part = {.name = field->name, .slot = slots[i]};
        if (part.slot < 0 && !plan_default(field, arena, &part, err))
            return false;
        if (part.slot >= 0 && !plan(field->type, columns[part.slot].type.id, arena, &part, err))
            return error_prefix(err, "field \"%s\"", field->name);
        list_push_in(arena, &out->parts, part);
    }
    return check_all_written(out, columns, count, err);
}

static bool refuse_type(const Writing *writing, Arena *arena, Error *err)
{
    return error_set(err, SQLSTATE_DATATYPE_MISMATCH, "cannot write %s as Avro %s",
                     type_to_name((Type){writing->from}, arena),
                     avro_kind_names[writing->type->kind]);
}

/* For a type that is no union. */
static bool plan_value(Arena *arena, Writing *out, Error *err)
{
    const AvroType *type = out->type;
    out->meaning = avro_meaning_for(type, out->from);
    if (out->meaning.type.id != TYPE_UNKNOWN) {
        out->kind = WRITE_SCALAR;
        out->is_converted = !conversion_is_free(out->from, out->meaning.type);
        return conversion_check(out->from, out->meaning.type, err) || refuse_type(out, arena, err);
    }
    NestedKind kind = nested_kind(out->from);
    if (type->kind == AVRO_RECORD && kind == NESTED_STRUCT)
        return plan_record(nested_type(out->from)->parts, nested_type(out->from)->part_count, arena,
                           out, err);
    if (type->item == NULL || kind != (type->kind == AVRO_MAP ? NESTED_MAP : NESTED_ARRAY))
        return refuse_type(out, arena, err);
    Writing item = {0};
    if (!plan(type->item, nested_part_type(out->from, kind == NESTED_MAP).id, arena, &item, err))
        return false;
    out->kind = WRITE_ITEMS;
    list_push_in(arena, &out->parts, item);
    return true;
}

/* Whether each field of the STRUCT is named as a branch, and suits it. */
static bool plan_members(Arena *arena, Writing *out, Error *err)
{
    const AvroType *type = out->type;
    out->kind = WRITE_MEMBERS;
    for (size_t i = 0; i < type->branches.count; i++) {
        const AvroType *branch = type->branches.items[i];
        Writing member = {.slot = nested_find_field(out->from, slice_of(branch->name))};
        if (member.slot < 0)
            continue;
        if (!plan(branch, nested_part_type(out->from, member.slot).id, arena, &member, err))
            return false;
        member.branch = (int)i;
        list_push_in(arena, &out->parts, member);
    }
    return check_all_written(out, nested_type(out->from)->parts, nested_type(out->from)->part_count,
                             err);
}

/* From 0, the best: the same type, one that takes every value, a like one, any other. */
static int distance(const AvroType *branch, TypeId from)
{
    Type to = {branch->meaning.type.id};
    if (to.id == TYPE_UNKNOWN || (to.id == from && branch->kind != AVRO_ENUM))
        return 0;
    if (conversion_is_free(from, to) && to.id != TYPE_VARBINARY)
        return 1;
    return to.id == from || (type_is_number(from) && type_is_number(to.id)) ? 2 : 3;
}

static bool plan_choice(Arena *arena, Writing *out, Error *err)
{
    const Writing blank = *out;
    if (nested_kind(out->from) == NESTED_STRUCT && plan_members(arena, out, err))
        return true;
    for (int wanted = 0; wanted <= 3; wanted++) {
        for (size_t i = 0; i < blank.type->branches.count; i++) {
            *out = blank;
            out->type = blank.type->branches.items[i];
            out->branch = (int)i;
            if (distance(out->type, out->from) == wanted && plan_value(arena, out, err))
                return true;
        }
    }
    return refuse_type(&blank, arena, err);
}

static void choose_branch(const AvroType *type, Writing *out)
{
    out->type = avro_without_null(type);
    out->null_branch = avro_null_branch(type);
    out->branch = out->type == type ? -1 : out->type != type->branches.items[0];
}

static bool plan(const AvroType *type, TypeId from, Arena *arena, Writing *out, Error *err)
{
    /* Trying the branches of unions within unions could take for ever, and each try takes room. */
    if (arena->size > MAX_PLAN_SIZE)
        return error_set(err, SQLSTATE_TOO_COMPLEX, "the Avro schema is too complex");
    out->from = from;
    choose_branch(type, out);
    return out->type->kind == AVRO_UNION ? plan_choice(arena, out, err)
                                         : plan_value(arena, out, err);
}

bool avro_plan_writing(const AvroType *type, const Layout *layout, Arena *arena, Writing *out,
                       Error *err)
{
    *out = (Writing){0};
    if (!avro_holds_records(type) && layout->column_count == 1)
        return plan(type, layout->columns[0].type.id, arena, out, err);
    if (type->kind == AVRO_RECORD) {
        *out = (Writing){.slot = -1, .type = type, .branch = -1};
        return plan_record(layout->columns, layout->column_count, arena, out, err);
    }
    error_set(err, SQLSTATE_DATATYPE_MISMATCH, "cannot write %d columns as one Avro %s",
              layout->column_count, type->name);
    for (size_t i = 0; i < type->branches.count; i++) {
        *out = (Writing){.slot = -1, .type = type->branches.items[i], .branch = (int)i};
        if (out->type->kind == AVRO_RECORD &&
            plan_record(layout->columns, layout->column_count, arena, out, err))
            return true;
    }
    return false;
}
