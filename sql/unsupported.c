/* The grammar has no rules for these features. Their phrases are looked for only once it has
 * failed, so no row here can break a statement that works. */
#include "sql/unsupported.h"

/* A table ends with a zeroed row. Without a name, the feature is the phrase in upper case. */
typedef struct Feature {
    const char *phrase, *name;
} Feature;

/* clang-format off */
static const Feature statements[] = {
    {"merge"}, {"table"},
    {"prepare transaction"}, {"commit prepared"}, {"rollback prepared"},
    {"commit and", "AND CHAIN"}, {"rollback and", "AND CHAIN"}, {"call"}, {"do"},
    {"listen"}, {"notify"}, {"vacuum"}, {"analyze"}, {"reindex"}, {"cluster"},
    {"checkpoint"}, {"lock"}, {"refresh"}, {"move backward"}, {"move absolute"}, {"move relative"},
    {"drop query"}, {"pause query"}, {"resume query"}, {"subscribe"}, {"show create"},
    {"create source"}, {"create sink"}, {"desc"},
    {"alter relation"}, {"alter stream"}, {"alter changelog"}, {"alter materialized view"},
    {"alter table"}, {"alter view"}, {"alter index"}, {"alter function"}, {"alter database"},
    {"alter schema"}, {"alter domain"}, {"comment on domain"},
    {"alter store"}, {"alter system"}, {"alter default privileges"},
    {"drop owned"}, {"comment on database"}, {"comment on schema"},
    {"comment on store"}, {"comment on index"}, {"describe database"}, {"describe schema"},
    {"describe function"}, {"describe index"}, {"explain analyze"}, {"explain verbose"},
    {"explain ( analyze", "EXPLAIN ANALYZE"}, {"explain ( verbose", "EXPLAIN VERBOSE"},
    {"explain ( format", "EXPLAIN FORMAT"}, {"explain ( costs", "EXPLAIN COSTS"},
    {"fetch backward"}, {"fetch prior"}, {"fetch first"}, {"fetch last"}, {"fetch absolute"},
    {"fetch relative"}, {"fetch -", "FETCH BACKWARD"}, {"set constraints"},
    {"alter role _ set", "ALTER ROLE SET"}, {"alter user _ set", "ALTER USER SET"},
    {"set session authorization"}, {"set transaction snapshot"},
    {0},
};

/* Any of these verbs, before any of these objects. */
static const Feature verbs[] = {
    {"create or replace"}, {"create"}, {"drop"}, {"alter"}, {"describe"}, {"use"}, {"set"}, {0},
};

static const Feature objects[] = {
    {"temp"}, {"temporary"}, {"unlogged"}, {"recursive"}, {"unique index"},
    {"index concurrently"}, {"sequence"}, {"type"}, {"procedure"}, {"aggregate"},
    {"trigger"}, {"extension"}, {"group"}, {"policy"}, {"publication"},
    {"subscription"}, {"function_source"}, {"secret"}, {"compute_pool"},
    {"application"}, {"pipeline"},
    {0},
};

/* These begin at the token that failed, or just before it, where the word passed for a name. */
static const Feature clauses[] = {
    {"tablesample"}, {"with ties"}, {"for update"}, {"for share"},
    {"for system_time as of", "FOR SYSTEM_TIME anywhere but on the right of a join"},
    {"on constraint"}, {"into", "SELECT INTO"},
    {"overlaps"}, {"symmetric", "BETWEEN SYMMETRIC"}, {"search depth"}, {"search breadth"},
    {"cycle"}, {"group by distinct"},
    {"exclude", "EXCLUDE in a frame"}, {"subset"}, {"{ -", "an exclusion in a pattern"},
    {":=", "a named argument"},
    {"=>", "a named argument"}, {"unique"}, {"check (", "CHECK"}, {"references"}, {"foreign key"},
    {"generated"}, {"watermark for"}, {"constraint"}, {"restart identity"},
    {"returns table", "a function that returns rows"}, {"permute (", "PERMUTE"},
    {"$ )", "an anchor in a pattern"},  {"begin atomic"}, {"with admin option"},
    {"admin option for"}, {"granted by"},
    {". *", "a whole row as a value"},
    {0},
};

static const Feature functions[] = {
    {"table", "TABLE(...)"},
    {0},
};

static const Feature types[] = {
    {"setof", "a function that returns rows"}, {"serial", "type SERIAL"},
    {"bigserial", "type BIGSERIAL"},
    {0},
};

#define USE_TERMINATE "use TERMINATE QUERY"
#define USE_REPLACE "use CREATE OR REPLACE ... AS to change its query, or drop and create it"

/* By the feature's name in the error. */
static const struct {
    const char *feature, *hint;
} advice[] = {
    {"DROP QUERY", USE_TERMINATE}, {"DROP PIPELINE", USE_TERMINATE},
    {"DROP APPLICATION", USE_TERMINATE},
    {"PAUSE QUERY", "use STOP QUERY"}, {"RESUME QUERY", "use START QUERY"},
    {"ALTER STREAM", USE_REPLACE}, {"ALTER CHANGELOG", USE_REPLACE},
    {"ALTER MATERIALIZED VIEW", USE_REPLACE}, {"ALTER VIEW", USE_REPLACE},
    {"ALTER STORE", "use UPDATE STORE name WITH (...)"},
    {"REFRESH", "a materialized view is kept up to date by its query"},
    {"SUBSCRIBE", "use SELECT ... EMIT CHANGES"}, {"LISTEN", "use SELECT ... EMIT CHANGES"},
    {"DESC", "use DESCRIBE"},
    {"SHOW CREATE", "column \"sql\" of sys.relations has each definition"},
    {"CREATE SOURCE", "use CREATE STORE, then CREATE STREAM name (...) WITH ('store' = ...)"},
    {"CREATE SINK", "use CREATE STREAM or CREATE CHANGELOG name WITH ('store' = ...) AS SELECT"},
    {"CREATE APPLICATION", "use BEGIN APPLICATION name ... END APPLICATION"},
    {"CREATE FUNCTION_SOURCE", "use CREATE PROCESSOR to run a program of your own"},
    {"EXPLAIN ANALYZE", "DESCRIBE QUERY METRICS shows where a running query's time goes"},
    {"TABLE(...)", "write the call by itself, as in FROM TUMBLE(clicks, SIZE 1 MINUTE)"},
    {"WATERMARK FOR", "name the event-time column in WITH ('timestamp' = 'column')"},
    {"COPY with a file or program of the server", "use \\copy, or a FILE store"},
    {"listing \"topics\"", "use LIST ENTITIES [IN STORE name]"},
};
/* clang-format on */

void unsupported_advise(const char *feature, Error *err)
{
    for (size_t i = 0; i < LENGTH_OF(advice); i++)
        if (strcmp(advice[i].feature, feature) == 0)
            error_format_hint(err, "%s", advice[i].hint);
}

/* The name of the first feature whose phrase comes next; steps over it. */
static const char *accept_feature(Lexer *lexer, const Feature *feature)
{
    while (feature->phrase != NULL && !lexer_accept(lexer, feature->phrase))
        feature++;
    if (feature->phrase == NULL || feature->name != NULL)
        return feature->name;
    return arena_upper(lexer->arena, feature->phrase);
}

static const char *accept_statement(Lexer *lexer)
{
    const char *name = accept_feature(lexer, statements);
    if (name == NULL && lexer_accept(lexer, "explain"))
        name = accept_feature(lexer, statements);
    if (name != NULL)
        return name;
    const char *verb = accept_feature(lexer, verbs);
    const char *object = verb == NULL ? NULL : accept_feature(lexer, objects);
    return object == NULL ? NULL : arena_printf(lexer->arena, "%s %s", verb, object);
}

bool unsupported_recognize(Lexer lexer, Token first, Token previous, Token failed, Error *err)
{
    if (first.kind == TOKEN_WITH && previous.kind == TOKEN_CLOSE_PAREN &&
        (failed.kind == TOKEN_INSERT_INTO || failed.kind == TOKEN_UPDATE ||
         failed.kind == TOKEN_DELETE))
        return !refuse_feature("WITH before INSERT, UPDATE or DELETE", first.position, err);
    const Token starts[] = {first, previous, failed};
    for (size_t i = 0; i < LENGTH_OF(starts); i++) {
        lexer.at = (size_t)starts[i].position - 1;
        const char *feature = i == 0 ? accept_statement(&lexer) : accept_feature(&lexer, clauses);
        if (feature != NULL)
            return !refuse_feature(feature, starts[i].position, err);
    }
    return false;
}

static const char *find_feature(const Feature *feature, const char *name)
{
    while (feature->phrase != NULL && strcmp(feature->phrase, name) != 0)
        feature++;
    return feature->name;
}

const char *unsupported_function(const char *name)
{
    return find_feature(functions, name);
}

const char *unsupported_type(const char *name)
{
    return find_feature(types, name);
}
