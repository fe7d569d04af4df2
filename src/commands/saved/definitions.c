#include "commands/saved/definitions.h"

#include "commands/command.h"
#include "sql/lexer.h"
#include "sql/parser.h"

#include <openssl/hmac.h>

static const struct {
    bool is_allowed;
    Stage stage;
    EditRule edit;
    const char *kind; /* If it is not the name of the statement's object. */
} rules[STATEMENT_KIND_COUNT] = {
    [STATEMENT_CREATE_DATABASE] = {true, STAGE_DATABASES, EDIT_NEEDLESS},
    [STATEMENT_CREATE_SCHEMA] = {true, STAGE_SCHEMAS, EDIT_NEEDLESS},
    [STATEMENT_CREATE_DESCRIPTOR_SOURCE] = {true, STAGE_SCHEMA_SOURCES, EDIT_REFUSED},
    [STATEMENT_CREATE_STORE] = {true, STAGE_STORES, EDIT_UPDATES},
    [STATEMENT_CREATE_ENTITY] = {true, STAGE_TOPICS_AND_TYPES, EDIT_UPDATES, "entity"},
    [STATEMENT_CREATE_DOMAIN] = {true, STAGE_TOPICS_AND_TYPES, EDIT_REFUSED},
    [STATEMENT_CREATE_RELATION] = {true, STAGE_RELATIONS, EDIT_REFUSED},
    [STATEMENT_CREATE_FUNCTION] = {true, STAGE_BODIES, EDIT_REPLACES},
    [STATEMENT_CREATE_RELATION_AS] = {true, STAGE_BODIES, EDIT_REPLACES},
    [STATEMENT_INSERT] = {true, STAGE_BODIES, EDIT_REPLACES, "insert"},
    [STATEMENT_APPLICATION] = {true, STAGE_BODIES, EDIT_REPLACES, "application"},
    [STATEMENT_CREATE_PIPELINE] = {true, STAGE_BODIES, EDIT_REPLACES, "pipeline"},
    [STATEMENT_CREATE_INDEX] = {true, STAGE_ADDITIONS, EDIT_REFUSED, "index"},
    [STATEMENT_COMMENT] = {true, STAGE_ADDITIONS, EDIT_REPEATS, "comment"},
};

/* Each part has its length, so no two lists give one text. */
static void put_part(Buffer *out, const char *text)
{
    buffer_printf(out, "%zu:%s", strlen(text), text);
}

static void put_tokens(Buffer *out, Slice text, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    Lexer lexer = {.sql = text, .arena = arena};
    Token token;
    for (int count = 0; lexer_next(&lexer, &token, &(Error){0}) && token.length > 0; count++) {
        buffer_append_byte(out, token.kind == TOKEN_STRING ? 's' : token.quoted ? 'q' : 'w');
        put_part(out, token.text);
        if (count == 0)
            lexer_accept(&lexer, "or replace");
        if (count <= 2)
            lexer_accept(&lexer, "if not exists");
    }
    arena_rewind(arena, mark);
}

bool saved_texts_match(Slice left, Slice right, Arena *arena)
{
    Buffer first = {0}, second = {0};
    put_tokens(&first, left, arena);
    put_tokens(&second, right, arena);
    bool same = slice_equals(buffer_slice(&first), buffer_slice(&second));
    buffer_deinit(&first);
    buffer_deinit(&second);
    return same;
}

/* It covers those defaults that the statement's meaning depends on. */
static const char *digest_of(const SavedDefinition *definition, const char *secret, Arena *arena)
{
    const Defaults *defaults = &definition->defaults;
    Buffer text = {0};
    put_tokens(&text, definition->statement->text, arena);
    if (definition->stage == STAGE_RELATIONS && definition->statement->object != OBJECT_TABLE)
        put_part(&text, defaults->store);
    if (definition->stage == STAGE_BODIES) {
        put_part(&text, defaults->database);
        put_part(&text, defaults->schema);
        put_part(&text, defaults->time_zone);
    }
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    INVARIANT(HMAC(EVP_sha256(), secret, (int)strlen(secret), (const unsigned char *)text.data,
                   text.length, digest, &size) != NULL);
    text.length = 0;
    for (unsigned i = 0; i < size; i++)
        buffer_printf(&text, "%02x", digest[i]);
    const char *hex = arena_text(arena, buffer_slice(&text));
    buffer_deinit(&text);
    return hex;
}

static void put_full_name(Buffer *out, const SavedDefinition *definition, const char *last)
{
    const Name *name = &definition->statement->name;
    put_part(out, name->database ?: definition->defaults.database);
    put_part(out, name->schema ?: definition->defaults.schema);
    put_part(out, last);
}

/* What tells it from others of its name: a function's parameters, an index's columns. */
static void put_distinction(Buffer *out, const Statement *statement)
{
    if (statement->object == OBJECT_FUNCTION)
        list_each (parameter, &statement->columns)
            put_part(out, type_infos[parameter->column.type.id].name);
    else if (statement->index_name == NULL)
        list_each (column, &statement->column_names)
            put_part(out, column->name);
}

static const char *chosen_query_name(const Statement *insert)
{
    return properties_text(&insert->select->query_properties, "query.name",
                           properties_text(&insert->properties, "query.name", ""));
}

/* Kinds that share their names share the first part, so an edit from one to the other is refused
 * rather than taken for a removal. */
static const char *identity_of(const SavedDefinition *definition, Arena *arena)
{
    const Statement *statement = definition->statement;
    StatementKind kind = statement->kind;
    bool is_relation = kind == STATEMENT_CREATE_RELATION || kind == STATEMENT_CREATE_RELATION_AS;
    bool is_composite = kind == STATEMENT_APPLICATION || kind == STATEMENT_CREATE_PIPELINE;
    Buffer out = {0};
    put_part(&out, is_relation ? "relation" : is_composite ? "query" : definition->kind);
    if (kind == STATEMENT_CREATE_SCHEMA)
        put_part(&out, statement->name.database ?: definition->defaults.database);
    if (kind == STATEMENT_CREATE_ENTITY)
        put_part(&out, statement->store ?: definition->defaults.store);
    if (is_composite || definition->stage <= STAGE_STORES || kind == STATEMENT_CREATE_ENTITY)
        put_part(&out, statement->name.name);
    else
        put_full_name(&out, definition, definition->name);
    if (kind == STATEMENT_COMMENT &&
        (statement->object == OBJECT_QUERY || statement->object == OBJECT_FUNCTION))
        put_part(&out, object_kind_name(statement->object));
    if (kind == STATEMENT_INSERT)
        put_part(&out, chosen_query_name(statement));
    else if (!is_relation)
        put_distinction(&out, statement);
    const char *identity = arena_text(arena, buffer_slice(&out));
    buffer_deinit(&out);
    return identity;
}

static SavedDefinition *define(SavedDefinition place, const char *secret, Arena *arena)
{
    SavedDefinition *definition = arena_copy(arena, &place, sizeof place);
    const Statement *statement = place.statement;
    definition->kind = rules[statement->kind].kind ?: object_kind_name(statement->object);
    definition->name = statement->index_name ?: statement->name.name;
    definition->stage = rules[statement->kind].stage;
    definition->edit = rules[statement->kind].edit;
    if (statement->object == OBJECT_SCHEMA_REGISTRY)
        definition->stage = STAGE_SCHEMA_SOURCES;
    definition->identity = identity_of(definition, arena);
    definition->digest = digest_of(definition, secret, arena);
    return definition;
}

/* False if the statement is not one that chooses a default. */
static bool choose_default(const Statement *statement, Defaults *defaults)
{
    const Name *name = &statement->name;
    if (statement->kind == STATEMENT_SET) {
        const Property *setting = statement->properties.items;
        if (statement->properties.count != 1 || strcmp(setting->name, "timezone") != 0)
            return false;
        defaults->time_zone = setting->value ?: "UTC";
    } else if (statement->kind != STATEMENT_USE) {
        return false;
    } else if (statement->object == OBJECT_DATABASE) {
        defaults->database = name->name;
        defaults->schema = DEFAULT_SCHEMA_NAME;
    } else if (statement->object == OBJECT_SCHEMA) {
        defaults->database = name->database ?: defaults->database;
        defaults->schema = name->name;
    } else {
        defaults->store = name->name;
    }
    return true;
}

static int count_line_breaks(const char *from, const char *to)
{
    int count = 0;
    for (const char *at = from; at < to; at++)
        count += *at == '\n';
    return count;
}

static bool define_all(SavedFile *file, Slice text, const char *secret, Arena *arena,
                       SavedDefinitions *out, Error *err)
{
    Statements statements;
    if (!parse_script(text, arena, &statements, err))
        return false;
    SavedDefinition place = {
        file, 1, .defaults = {DEFAULT_DATABASE_NAME, DEFAULT_SCHEMA_NAME, LOCAL_STORE_NAME, "UTC"}};
    const char *counted = text.data;
    list_each (statement, &statements) {
        place.statement = *statement;
        place.line += count_line_breaks(counted, place.statement->text.data);
        counted = place.statement->text.data;
        if (rules[place.statement->kind].is_allowed) {
            list_push_in(arena, out, define(place, secret, arena));
        } else if (!choose_default(place.statement, &place.defaults)) {
            error_set(err, SQLSTATE_NOT_SUPPORTED, "this kind of statement cannot be saved");
            error_hint(err,
                       "a file holds definitions, queries that have a sink, USE and SET TimeZone");
            return error_at(err, place.statement->position);
        }
    }
    file->is_blank = text.data[strspn(text.data, " \t\r\n")] == '\0';
    file->is_closed = true;
    if (place.statement != NULL) {
        size_t end = (size_t)(counted - text.data) + place.statement->text.length;
        file->is_closed = lexer_peek(&(Lexer){text, end, arena}) == ';';
    }
    return true;
}

void saved_file_parse(SavedFile *file, const char *secret, Arena *arena, SavedDefinitions *out)
{
    Error err;
    Slice text;
    size_t count = out->count;
    if (file->error != NULL || (saved_file_read(file, arena, &text, &err) &&
                                define_all(file, text, secret, arena, out, &err)))
        return;
    out->count = count;
    char *error = saved_error_text(&err, text, 1);
    file->error = arena_strdup(arena, error);
    free(error);
}

char *saved_error_text(const Error *err, Slice text, int first_line)
{
    Buffer out = {0};
    if (err->position > 0) {
        const char *at = text.data + MIN((size_t)err->position - 1, text.length);
        buffer_printf(&out, "line %d: ", first_line + count_line_breaks(text.data, at));
    }
    buffer_append_text(&out, err->message);
    if (err->detail[0] != '\0')
        buffer_printf(&out, "; %s", err->detail);
    if (err->hint[0] != '\0')
        buffer_printf(&out, " (%s)", err->hint);
    buffer_append_byte(&out, '\0');
    return out.data;
}
