#include "formats/json_fields.h"

#include "base/hash.h"

#include <strings.h>

#define MAX_FIELDS 4096
#define MAX_PREFIX_LENGTH 256

static size_t name_bucket(Slice name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 31 + ((uint8_t)name.data[i] | 0x20);
    return hash % FIELD_BUCKETS;
}

static void forget_fields(FieldTable *table)
{
    table->never = (Field){.followers = {&table->never, &table->never}, .length = UINT32_MAX};
    table->start = table->passing = table->never;
    memset((void *)table->buckets, 0, sizeof table->buckets);
    for (size_t i = 0; i < LENGTH_OF(table->guesses[0]); i++)
        table->guesses[0][i] = table->guesses[1][i] = &table->never;
    table->count = 0;
    arena_reset(&table->arena);
}

void field_table_init(FieldTable *table, const Layout *layout)
{
    INVARIANT(layout->column_count <= MAX_COLUMNS);
    *table = (FieldTable){.layout = layout};
    forget_fields(table);
    for (int i = 0; i < layout->column_count; i++) {
        uint16_t *head = &table->name_buckets[name_bucket(slice_of(layout->columns[i].name))];
        table->next_name[i] = *head;
        *head = (uint16_t)(i + 1);
    }
}

void field_table_deinit(FieldTable *table)
{
    arena_deinit(&table->arena);
}

void field_table_make_room(FieldTable *table)
{
    if (table->count == MAX_FIELDS)
        forget_fields(table);
}

static NameMatch match_name(Slice key, Slice column)
{
    if (key.length != column.length || strncasecmp(key.data, column.data, key.length) != 0)
        return MATCH_NONE;
    return slice_equals(key, column) ? MATCH_EXACT : MATCH_IGNORING_CASE;
}

static void find_column(FieldTable *table, const Token *key, Field *field)
{
    field->column = (uint16_t)table->layout->column_count;
    field->match = MATCH_NONE;
    ArenaMark mark = arena_mark(&table->arena);
    Slice name;
    int link = json_unquote(key, &table->arena, &name) ? table->name_buckets[name_bucket(name)] : 0;
    /* Chains run from the last column, so the first of equal matches wins. */
    for (; link != 0; link = table->next_name[link - 1]) {
        NameMatch match = match_name(name, slice_of(table->layout->columns[link - 1].name));
        if (match != MATCH_NONE && match >= field->match) {
            field->column = (uint16_t)(link - 1);
            field->match = (uint16_t)match;
        }
    }
    arena_rewind(&table->arena, mark);
}

static Field *find_field(FieldTable *table, Slice prefix, const Token *key)
{
    Field **bucket = &table->buckets[hash_bytes(prefix) % FIELD_BUCKETS];
    for (Field *field = *bucket; field != NULL; field = field->next_in_bucket)
        if (slice_equals(prefix, (Slice){field->prefix, field->length}))
            return field;

    Field *field = &table->passing;
    if (table->count < MAX_FIELDS && prefix.length <= MAX_PREFIX_LENGTH) {
        field = arena_copy(&table->arena, &table->never, sizeof *field);
        char *padded = arena_zeroed(&table->arena, roundup(prefix.length, PREFIX_STRIDE));
        field->prefix = memcpy(padded, prefix.data, prefix.length);
        field->next_in_bucket = *bucket;
        *bucket = field;
        table->count++;
    }
    field->length = (uint32_t)prefix.length;
    find_column(table, key, field);
    return field;
}

/* `at` is the closing brace. */
static const char *close_record(Scanner *scanner, const char *at)
{
    at = json_skip_space(scanner, at + 1);
    return at == scanner->end ? NULL : json_fail(scanner, at, "more text follows the object");
}

/* These two return where the next key should be; NULL at the record's end, or on a fault. */
static const char *open_record(Scanner *scanner, const char *at)
{
    if (slice_starts_with((Slice){at, (size_t)(scanner->end - at)}, slice_of(BYTE_ORDER_MARK)))
        at += strlen(BYTE_ORDER_MARK);
    at = json_skip_space(scanner, at);
    if (json_peek(scanner, at) != '{')
        return json_fail(scanner, at, "expected an object");
    at = json_skip_space(scanner, at + 1);
    return json_peek(scanner, at) == '}' ? close_record(scanner, at) : at;
}

static const char *continue_record(Scanner *scanner, const char *at)
{
    at = json_skip_space(scanner, at);
    if (json_peek(scanner, at) == ',')
        return at + 1;
    if (json_peek(scanner, at) == '}')
        return close_record(scanner, at);
    return json_fail(scanner, at, "expected \",\" or \"}\"");
}

Field *field_table_read(FieldTable *table, Field *previous, Scanner *scanner, const char *at)
{
    const char *next =
        previous == &table->start ? open_record(scanner, at) : continue_record(scanner, at);
    Token key;
    if (next == NULL || (next = json_scan_key(scanner, next, &key)) == NULL)
        return NULL;
    Field *field = find_field(table, (Slice){at, (size_t)(next - at)}, &key);
    if (field != &table->passing) {
        previous->followers[1] = previous->followers[0];
        previous->followers[0] = field;
        *field_table_guess(table, previous, at, scanner->end, scanner->plain_run) = field;
    }
    return field;
}
