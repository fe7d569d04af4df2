#include "cli/completion.h"

#include "cli/help.h"
#include "cli/shortcuts.h"
#include "cli/syntax_walk.h"

#include <ctype.h>
#include <strings.h>

/* In these, $1 is the qualifier that was typed, or NULL. Each gives a name, and how SQL spells it.
 */
#define NAMES "SELECT name, quote_ident(name) FROM "
#define IS_SEARCHED(schema) \
    "(" schema " = $1 OR ($1 IS NULL AND " schema " = ANY (current_schemas(false))))"
#define IN_SCHEMA "database_name = current_database() AND " IS_SEARCHED("schema_name")
#define RELATIONS NAMES "sys.relations WHERE " IN_SCHEMA
#define UNQUALIFIED(relation) NAMES relation " WHERE $1 IS NULL"
#define SYSTEM_COLUMNS \
    "pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace"

static const struct {
    const char *placeholder, *sql;
    bool in_schema;
} sources[] = {
    {"relation",
     "SELECT relname, quote_ident(relname) FROM pg_class JOIN pg_namespace n ON n.oid = "
     "relnamespace WHERE relkind <> 'i' AND " IS_SEARCHED("nspname"),
     true},
    {"stream", RELATIONS " AND relation_type = 'stream'", true},
    {"changelog", RELATIONS " AND relation_type = 'changelog'", true},
    {"table", RELATIONS " AND relation_type = 'table'", true},
    {"view", RELATIONS " AND relation_type = 'view'", true},
    {"materialized_view", RELATIONS " AND relation_type = 'materialized_view'", true},
    {"index", NAMES "sys.indexes WHERE " IN_SCHEMA, true},
    {"function", NAMES "sys.functions WHERE " IN_SCHEMA, true},
    {"processor", NAMES "sys.processors WHERE " IN_SCHEMA, true},
    {"domain", NAMES "sys.domains WHERE " IN_SCHEMA, true},
    {"query", UNQUALIFIED("sys.queries") " AND state <> 'TERMINATED'"},
    {"database", UNQUALIFIED("sys.databases")},
    {"schema", NAMES "sys.schemas WHERE database_name = coalesce($1, current_database())"},
    {"store", UNQUALIFIED("sys.stores")},
    {"registry", UNQUALIFIED("sys.schema_registries")},
    {"descriptor_source", UNQUALIFIED("sys.descriptor_sources")},
    {"entity", UNQUALIFIED("sys.entities")},
    {"role", UNQUALIFIED("sys.roles")},
    {"token", UNQUALIFIED("sys.api_tokens")},
    {"setting", "SELECT name, name FROM pg_settings WHERE $1 IS NULL"},
};

static const char schemas_sql[] =
    "SELECT nspname, quote_ident(nspname) || '.' FROM pg_namespace WHERE $1 IS NULL";
static const char calls_sql[] =
    "SELECT name, name || '(' FROM sys.functions WHERE kind <> 'operator' AND "
    "(($1 IS NULL AND schema_name IS NULL) OR (" IN_SCHEMA "))";
/* $2 is the relation's name. */
static const char columns_sql[] =
    "SELECT attname, quote_ident(attname) FROM " SYSTEM_COLUMNS
    " WHERE attnum > 0 AND " IS_SEARCHED("nspname") " AND relname = $2";

static const char expression_keywords[] =
    "AND BETWEEN CASE CAST ELSE END EXISTS FALSE FILTER ILIKE IN INTERVAL IS LIKE NOT NULL OR OVER "
    "PARTITION RETURNING THEN TRUE WHEN";
/* A relation's name comes after each of these, or after the bracket that follows it. */
static const char *const relation_leads[] = {"from", "join",     "into",    "update",
                                             "copy", "on",       "table",   "tumble",
                                             "hop",  "cumulate", "session", "link"};

/* Each costs a round trip. */
#define MAX_RELATIONS_ASKED 32

typedef struct Search {
    PGconn *connection;
    Arena *arena;
    const char *qualifier; /* May be NULL. */
    Slice start;           /* Of the word, without any opening quote. */
    bool quoted;
    Completions *out;
} Search;

static void offer(Search *search, const char *name, const char *spelling)
{
    if (strncasecmp(name, search->start.data, search->start.length) != 0)
        return;
    for (const char *at = spelling; *at != '\0'; at++)
        if (iscntrl((unsigned char)*at))
            return;
    if (search->quoted && *spelling != '"')
        spelling = arena_printf(search->arena, "\"%s\"%s", name, spelling + strlen(name));
    list_push_in(search->arena, &search->out->words, arena_strdup(search->arena, spelling));
}

/* In the case in which the user has begun it. */
static void offer_keyword(Search *search, Slice keyword)
{
    char *text = arena_text(search->arena, keyword);
    bool lower = search->start.length > 0 && islower((unsigned char)*search->start.data);
    for (char *at = text; lower && *at != '\0'; at++)
        *at = (char)tolower((unsigned char)*at);
    if (search->qualifier == NULL && !search->quoted)
        offer(search, text, text);
}

static void offer_keywords_in(Search *search, const char *text)
{
    while (*text != '\0') {
        size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
        if (length > 1)
            offer_keyword(search, (Slice){text, length});
        text += MAX(length, 1);
    }
}

/* A failed transaction would only refuse it. */
static void offer_rows(Search *search, const char *sql, const char *first, const char *second)
{
    static const Oid varchar[] = {1043, 1043};
    if (PQtransactionStatus(search->connection) == PQTRANS_INERROR)
        return;
    const char *values[] = {first, second};
    PGresult *rows = PQexecParams(search->connection, sql, 2, varchar, values, NULL, NULL, 0);
    for (int i = 0; i < PQntuples(rows); i++)
        offer(search, PQgetvalue(rows, i, 0), PQgetvalue(rows, i, 1));
    PQclear(rows);
}

static void offer_objects(Search *search, const char *placeholder)
{
    for (size_t i = 0; i < LENGTH_OF(sources); i++) {
        if (strcmp(sources[i].placeholder, placeholder) != 0)
            continue;
        size_t before = search->out->words.count;
        offer_rows(search, sources[i].sql, search->qualifier, NULL);
        if (sources[i].in_schema && search->out->words.count == before)
            offer_rows(search, schemas_sql, search->qualifier, NULL);
    }
}

static bool is_relation_lead(const Word *word)
{
    for (size_t i = 0; i < LENGTH_OF(relation_leads); i++)
        if (word_is(word, relation_leads[i]))
            return true;
    return false;
}

/* Whether the word at this place is likely to name a relation. */
static bool is_relation_place(const Words *words, size_t place)
{
    const Word *last = place == 0 ? NULL : &words->items[place - 1];
    if (last == NULL || word_is(last, "on"))
        return last != NULL && place > 1 && word_is(&words->items[1], "index");
    if (word_is(last, "("))
        return place > 1 && is_relation_lead(last - 1) && !word_is(last - 1, "on");
    if (!word_is(last, ",") && !word_is(last, "&") && !word_is(last, "|"))
        return is_relation_lead(last);
    /* After a relation and its alias. */
    for (size_t back = 2; back <= MIN(place, 4) && words->items[place - back].is_name; back++)
        if (place > back && !word_is(&words->items[place - back - 1], "(") == word_is(last, ",") &&
            is_relation_place(words, place - back))
            return true;
    return false;
}

/* Whether the qualifier is the relation's name or alias. */
static bool is_called(const Words *words, size_t place, const char *qualifier)
{
    size_t alias = place + 1;
    alias += alias < words->count && word_is(&words->items[alias], "as");
    return strcmp(words->items[place].text, qualifier) == 0 ||
           (alias < words->count && words->items[alias].qualifier == NULL &&
            strcmp(words->items[alias].text, qualifier) == 0);
}

static void offer_columns(Search *search, const Words *statement)
{
    for (size_t i = 0, asked = 0; i < statement->count && asked < MAX_RELATIONS_ASKED; i++) {
        const Word *word = &statement->items[i];
        if (word->is_name && is_relation_place(statement, i) &&
            (search->qualifier == NULL || is_called(statement, i, search->qualifier))) {
            offer_rows(search, columns_sql, word->qualifier, word->text);
            asked++;
        }
    }
}

/* Columns are what is most often meant, so functions and keywords only stand in for them. */
static void offer_in_expression(Search *search, const Words *before, const Words *statement)
{
    if (is_relation_place(before, before->count))
        offer_objects(search, "relation");
    if (search->out->words.count == 0)
        offer_columns(search, statement);
    if (search->out->words.count > 0 || search->start.length == 0)
        return;
    const Word *last = &before->items[before->count - 1];
    bool follows_value =
        word_is(last, "*") || word_is(last, ")") || is_relation_place(before, before->count - 1);
    if (!follows_value)
        offer_rows(search, calls_sql, search->qualifier, NULL);
    offer_keywords_in(search, expression_keywords);
    for (const HelpTopic *topic = help_topics; topic->title != NULL; topic++)
        if (topic->kind == STATEMENT_SELECT)
            offer_keywords_in(search, topic->syntax);
}

static void offer_in_statement(Search *search, Slice before, Slice after)
{
    Words words = words_read(before, search->arena);
    Words whole = words_read(arena_join(search->arena, before, after), search->arena);
    Expected expected = syntax_expect(&words, search->arena);
    list_each (keyword, &expected.keywords)
        offer_keyword(search, slice_of(*keyword));
    list_each (placeholder, &expected.placeholders) {
        if (strcmp(*placeholder, "column") == 0)
            offer_columns(search, &whole);
        offer_objects(search, *placeholder);
    }
    if (expected.in_expression)
        offer_in_expression(search, &words, &whole);
}

static void offer_titles(Search *search, const char *begun)
{
    for (const HelpTopic *topic = help_topics; topic->title != NULL; topic++) {
        if (strncasecmp(topic->title, begun, strlen(begun)) != 0)
            continue;
        const char *rest = topic->title + strlen(begun);
        offer_keyword(search, (Slice){rest, strcspn(rest, " ")});
    }
}

static void offer_in_command(Search *search, const char *before)
{
    size_t length = strcspn(before, " \t");
    const char *argument = before + length + strspn(before + length, " \t");
    const Shortcut *typed = shortcut_find((Slice){before, length});
    if (strcmp(before, "\\") == 0) {
        for (const Shortcut *shortcut = shortcuts; shortcut->name != NULL; shortcut++)
            offer(search, shortcut->name + 1, shortcut->name + 1);
    } else if (typed != NULL && typed->action == SHORTCUT_HELP) {
        offer_titles(search, argument);
    } else if (typed != NULL && typed->completes != NULL && *argument == '\0') {
        offer_objects(search, typed->completes);
    }
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80) != 0;
}

/* Where the name that ends the text begins; at its quote, if it has one, open or closed. */
static size_t start_of_name(Slice text)
{
    size_t start = 0;
    char quote = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (quote != 0)
            quote = text.data[i] == quote ? 0 : quote;
        else if (text.data[i] == '"' || text.data[i] == '\'')
            quote = text.data[i];
        else if (!is_name_byte(text.data[i]))
            start = i + 1;
    }
    return start;
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void sort_without_repeats(Completions *out)
{
    if (out->words.count == 0)
        return;
    const char **words = out->words.items;
    qsort((void *)words, out->words.count, sizeof *words, compare_words);
    size_t kept = 1;
    for (size_t i = 1; i < out->words.count; i++)
        if (strcmp(words[i], words[kept - 1]) != 0)
            words[kept++] = words[i];
    out->words.count = kept;
}

void completion_find(PGconn *connection, Slice before, Slice after, Arena *arena, Completions *out)
{
    size_t start = start_of_name(before);
    Search search = {connection, arena, .out = out};
    out->replaced = before.length - start;
    search.quoted = out->replaced > 0 && before.data[start] == '"';
    search.start = (Slice){before.data + start + search.quoted, out->replaced - search.quoted};
    before.length = start;
    while (before.length > 0 && before.data[before.length - 1] == '.') {
        size_t end = before.length - 1;
        before.length = start_of_name((Slice){before.data, end});
        Words part = words_read((Slice){before.data + before.length, end - before.length}, arena);
        if (search.qualifier == NULL)
            search.qualifier = part.count > 0 ? part.items[0].text : "";
    }
    const char *text = arena_text(arena, before);
    text += strspn(text, " \t");
    if (*text == '\\')
        offer_in_command(&search, text);
    else
        offer_in_statement(&search, before, after);
    sort_without_repeats(out);
}
