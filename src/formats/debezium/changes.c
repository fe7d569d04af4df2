/* Reads events in three passes, each of which skips all else: `op`; the wanted columns of `after`;
 * and, for updates and deletes, the key in `before`. */
#include "formats/debezium/debezium.h"

#include "types/excerpt.h"

struct ChangeReader {
    const RecordKey *key;
    Slice unavailable;
    HalfReader operations, afters, befores;
};

ChangeReader *change_reader_create(const RecordLayout *layout)
{
    static const Column operation = {"op", {TYPE_VARCHAR}};
    Encoding encoding = layout->value_encoding;
    encoding.format = encoding.format->enveloped;
    const RecordKey *key = &layout->key;
    ChangeReader *reader = NEW(ChangeReader);
    *reader = (ChangeReader){
        key,
        slice_of(properties_text(&encoding.options, "debezium.unavailable.value.placeholder",
                                 DEBEZIUM_UNAVAILABLE)),
        {{&operation, 1, .encoding = encoding}},
        {{layout->columns, layout->column_count, .within = "after", .encoding = encoding}},
        {{NEW_ARRAY(Column, (size_t)key->field_count + 1), key->field_count, .within = "before",
          .encoding = encoding}},
    };
    for (int i = 0; i < key->field_count; i++)
        ((Column *)reader->befores.layout.columns)[i] = layout->columns[key->columns[i]];
    return reader;
}

void change_reader_destroy(ChangeReader *reader)
{
    if (reader == NULL)
        return;
    half_reader_deinit(&reader->operations);
    half_reader_deinit(&reader->afters);
    half_reader_deinit(&reader->befores);
    free((void *)reader->befores.layout.columns);
    free(reader);
}

#define KIND(kind) (1U << (kind))

/* Decodes the values of the records of these kinds. */
static bool decode_kinds(HalfReader *half, RecordRun run, const uint8_t *kinds, unsigned chosen,
                         RowBuilder *rows, Error *err)
{
    Slice payloads[BATCH_ROWS];
    for (uint32_t row = 0; row < run.count; row++)
        payloads[row] = KIND(kinds[row]) & chosen ? run.records[row].value : (Slice){0};
    return half_reader_decode(half, run, payloads, rows, err);
}

/* Also as the console consumer prints one, and as old converters wrap one. */
static bool is_tombstone(Slice value)
{
    return value.data == NULL || slice_equals(value, slice_of("null")) ||
           slice_equals(value, slice_of("{\"schema\":null,\"payload\":null}"));
}

/* An update is a move until its old key is known. */
static ChangeKind kind_of(Value op, uint32_t row, RowBuilder *rows)
{
    switch (!op.is_null && op.bytes.length == 1 ? *op.bytes.data : '\0') {
    case 'c':
    case 'r':
        return CHANGE_ROW;
    case 'u':
        return CHANGE_MOVE;
    case 'd':
        return CHANGE_DELETE;
    case 'm': /* A message in the source's log. */
        return CHANGE_NONE;
    case 't':
        builder_reject_as(rows, row, NULL, SQLSTATE_NOT_SUPPORTED,
                          "the source table was truncated, which a changelog cannot apply; "
                          "create the query again, starting after this record");
        return CHANGE_NONE;
    default:
        builder_reject_as(rows, row, "op", SQLSTATE_INVALID_TEXT, "%s is not c, r, u or d",
                          op.is_null ? "null" : excerpt_of(op.bytes).text);
        return CHANGE_NONE;
    }
}

static bool read_kinds(ChangeReader *reader, RecordRun run, RowBuilder *rows, uint8_t *kinds,
                       Error *err)
{
    for (uint32_t row = 0; row < run.count; row++)
        kinds[row] = is_tombstone(run.records[row].value) ? CHANGE_TOMBSTONE : CHANGE_NONE;
    RowBuilder ops = builder_for_all(reader->operations.layout.columns, 1, run.count, rows->arena);
    if (!decode_kinds(&reader->operations, run, kinds, KIND(CHANGE_NONE), &ops, err))
        return false;
    list_each (bad, &ops.bad)
        builder_reject_as(rows, bad->index, bad->field, bad->sqlstate,
                          "cannot read Debezium's \"op\": %s", bad->cause);
    for (uint32_t row = 0; row < run.count; row++)
        if (kinds[row] == CHANGE_NONE && !ops.rejected[row])
            kinds[row] = (uint8_t)kind_of(vector_get(ops.vectors, row), row, rows);
    return true;
}

/* In an array of integers, the placeholder is its bytes. */
static bool spells(TypeId type, Slice array, Slice placeholder)
{
    bool same = nested_count(array) == placeholder.length;
    for (uint32_t i = 0; same && i < placeholder.length; i++)
        same = nested_get(type, array, i).i64 == placeholder.data[i];
    return same;
}

static bool is_unavailable(TypeId type, Slice value, Slice placeholder)
{
    if (type == TYPE_VARCHAR || type == TYPE_VARBINARY)
        return slice_equals(value, placeholder);
    if (nested_kind(type) == NESTED_ARRAY && type_is_integer(nested_part_type(type, 0).id))
        return spells(type, value, placeholder);
    /* Alone in quotes, in an array, or as both halves of a map's entry. */
    return value.length <= 2 * placeholder.length + 16 &&
           memmem(value.data, value.length, placeholder.data, placeholder.length) != NULL;
}

static void reject_unavailable(Slice placeholder, const uint8_t *kinds, int index, RowBuilder *rows)
{
    const Vector *vector = &rows->vectors[index];
    for (uint32_t row = 0; row < rows->count; row++)
        if ((kinds[row] == CHANGE_ROW || kinds[row] == CHANGE_MOVE) && !rows->rejected[row] &&
            !vector_is_null(vector, row) &&
            is_unavailable(vector->type, ((const Slice *)vector->values)[row], placeholder))
            builder_reject_as(rows, row, rows->columns[index].name, SQLSTATE_DATA_EXCEPTION,
                              "the connector sent a placeholder for a large value that did not "
                              "change; set REPLICA IDENTITY FULL on the source table");
}

static bool keeps_key(const RecordKey *key, const RowBuilder *old, const RowBuilder *rows,
                      uint32_t row)
{
    for (int i = 0; i < key->field_count; i++) {
        Value before = vector_get(&old->vectors[i], row);
        Value after = vector_get(&rows->vectors[key->columns[i]], row);
        if (value_compare(old->vectors[i].type, &before, &after) != 0)
            return false;
    }
    return true;
}

bool change_reader_decode(ChangeReader *reader, RecordRun run, RowBuilder *rows, Changes *out,
                          Error *err)
{
    const Layout *key = &reader->befores.layout;
    uint8_t *kinds = arena_alloc(rows->arena, run.count);
    RowBuilder old = builder_for_all(key->columns, key->column_count, run.count, rows->arena);
    if (!read_kinds(reader, run, rows, kinds, err) ||
        !decode_kinds(&reader->afters, run, kinds, KIND(CHANGE_ROW) | KIND(CHANGE_MOVE), rows,
                      err) ||
        !decode_kinds(&reader->befores, run, kinds, KIND(CHANGE_MOVE) | KIND(CHANGE_DELETE), &old,
                      err))
        return false;
    for (int i = 0; i < rows->column_count && reader->unavailable.length > 0; i++)
        if (rows->wanted[i] && type_physical(rows->vectors[i].type) == PHYSICAL_BYTES)
            reject_unavailable(reader->unavailable, kinds, i, rows);
    for (uint32_t row = 0; row < run.count; row++) {
        if (rows->rejected[row])
            kinds[row] = CHANGE_NONE;
        else if (kinds[row] == CHANGE_DELETE && old.rejected[row])
            kinds[row] = CHANGE_KEYLESS_DELETE;
        else if (kinds[row] == CHANGE_MOVE &&
                 (old.rejected[row] || keeps_key(reader->key, &old, rows, row)))
            kinds[row] = CHANGE_ROW;
    }
    *out = (Changes){kinds, old.vectors};
    return true;
}
