/* Few words are reserved: the grammar lets most fall back to names, and many count only as the
 * start of a phrase, or before a bracket or a string. */
#include "sql/keywords.h"

typedef struct Keyword {
    const char *word;
    int kind;
    const char *rest; /* Of its phrase. */
    char before;      /* The byte that must come next. */
} Keyword;

/* The first row that matches wins. */
static const Keyword keywords[] = {
    {"abort", TOKEN_ROLLBACK},
    {"absent", TOKEN_ON_NULL, "on null"},
    {"add", TOKEN_ADD},
    {"advance", TOKEN_WINDOW_WORD, "by"},
    {"after", TOKEN_SKIP, "match skip past last row"},
    {"after", TOKEN_SKIP, "match skip to next row"},
    {"after", TOKEN_SKIP_TO, "match skip to first"},
    {"after", TOKEN_SKIP_TO, "match skip to last"},
    {"after", TOKEN_SKIP_TO, "match skip to"},
    {"all", TOKEN_PER_MATCH, "rows per match"},
    {"all", TOKEN_ALL},
    {"alter", TOKEN_ALTER_DOMAIN, "domain"},
    {"alter", TOKEN_ALTER},
    {"and", TOKEN_AND},
    {"any", TOKEN_ANY, .before = '('},
    {"api_token", TOKEN_API_TOKEN},
    {"array", TOKEN_ARRAY, .before = '('},
    {"array", TOKEN_ARRAY, .before = '['},
    {"array", TOKEN_ARRAY_TYPE, .before = '<'},
    {"as", TOKEN_AS},
    {"asc", TOKEN_ASC},
    {"at", TOKEN_AT_TIME_ZONE, "time zone"},
    {"begin", TOKEN_BEGIN},
    {"between", TOKEN_BETWEEN},
    {"both", TOKEN_TRIM_SIDE},
    {"called", TOKEN_ID, "on null input"},
    {"by", TOKEN_BY_NAME, "name"},
    {"cascade", TOKEN_CASCADE},
    {"case", TOKEN_CASE},
    {"cast", TOKEN_CAST, .before = '('},
    {"changelog", TOKEN_CHANGELOG},
    {"char", TOKEN_ID, "varying"},
    {"character", TOKEN_ID, "varying"},
    {"close", TOKEN_CLOSE},
    {"collate", TOKEN_COLLATE},
    {"column", TOKEN_COLUMN},
    {"columns", TOKEN_COLUMNS},
    {"comment", TOKEN_COMMENT},
    {"commit", TOKEN_COMMIT},
    {"constraint", TOKEN_PRIMARY_KEY, "_ primary key"},
    {"copy", TOKEN_COPY},
    {"create", TOKEN_REPLACE_PIPELINE, "or replace pipeline"},
    {"create", TOKEN_CREATE_OR_REPLACE, "or replace"},
    {"create", TOKEN_CREATE_DOMAIN, "domain"},
    {"create", TOKEN_CREATE_PIPELINE, "pipeline"},
    {"create", TOKEN_CREATE_VIRTUAL, "virtual"},
    {"create", TOKEN_CREATE},
    {"cross", TOKEN_CROSS_JOIN, "join"},
    {"cube", TOKEN_ROLLUP, .before = '('},
    {"cumulate", TOKEN_WINDOW_CALL, .before = '('},
    {"current", TOKEN_CURRENT_ROW, "row"},
    {"cursor", TOKEN_CURSOR},
    {"database", TOKEN_DATABASE},
    {"day", TOKEN_UNIT},
    {"days", TOKEN_UNIT},
    {"deallocate", TOKEN_DEALLOCATE},
    {"declare", TOKEN_DECLARE},
    {"default", TOKEN_DEFAULT_VALUES, "values"},
    {"default", TOKEN_DEFAULT},
    {"deferrable", TOKEN_DEFERRABLE},
    {"define", TOKEN_DEFINE},
    {"delete", TOKEN_DELETE},
    {"desc", TOKEN_DESC},
    {"describe", TOKEN_DESCRIBE},
    {"descriptor_source", TOKEN_DESCRIPTOR_SOURCE},
    {"discard", TOKEN_DISCARD},
    {"distinct", TOKEN_DISTINCT},
    {"do", TOKEN_DO_NOTHING, "nothing"},
    {"do", TOKEN_DO_UPDATE, "update"},
    {"double", TOKEN_ID, "precision"},
    {"drop", TOKEN_DROP_DOMAIN, "domain"},
    {"drop", TOKEN_DROP},
    {"else", TOKEN_ELSE},
    {"emit", TOKEN_EMIT_CHANGES, "changes"},
    {"emit", TOKEN_EMIT_FINAL, "final"},
    {"emit", TOKEN_EMIT_SNAPSHOT, "snapshot"},
    {"end", TOKEN_END},
    {"entity", TOKEN_ENTITY},
    {"escape", TOKEN_ESCAPE},
    {"except", TOKEN_EXCEPT},
    {"execute", TOKEN_EXECUTE},
    {"exists", TOKEN_EXISTS, .before = '('},
    {"explain", TOKEN_EXPLAIN},
    {"extract", TOKEN_EXTRACT, .before = '('},
    {"false", TOKEN_FALSE},
    {"fetch", TOKEN_FETCH},
    {"filter", TOKEN_FILTER, .before = '('},
    {"final", TOKEN_SEMANTICS},
    {"first", TOKEN_FIRST},
    {"flush", TOKEN_FLUSH},
    {"following", TOKEN_FOLLOWING},
    {"for", TOKEN_AS_OF, "system_time as of"},
    {"for", TOKEN_FOR},
    {"foreign", TOKEN_RESERVED, "key"},
    {"forward", TOKEN_FORWARD},
    {"from", TOKEN_FROM},
    {"full", TOKEN_KIND_OF_JOIN, "join"},
    {"full", TOKEN_KIND_OF_JOIN, "outer join"},
    {"function", TOKEN_FUNCTION},
    {"gap", TOKEN_WINDOW_WORD},
    {"grant", TOKEN_GRANT_OPTION_FOR, "option for"},
    {"grant", TOKEN_GRANT},
    {"group", TOKEN_GROUP_BY, "by"},
    {"grouping", TOKEN_GROUPING_SETS, "sets"},
    {"groups", TOKEN_RANGE},
    {"having", TOKEN_HAVING},
    {"hold", TOKEN_HOLD},
    {"hop", TOKEN_WINDOW_CALL, .before = '('},
    {"hour", TOKEN_UNIT},
    {"hours", TOKEN_UNIT},
    {"if", TOKEN_IF_EXISTS, "exists"},
    {"if", TOKEN_IF_NOT_EXISTS, "not exists"},
    {"ignore", TOKEN_NULL_TREATMENT, "nulls"},
    {"ilike", TOKEN_LIKE},
    {"in", TOKEN_IN},
    {"index", TOKEN_INDEX},
    {"inner", TOKEN_KIND_OF_JOIN, "join"},
    {"insert", TOKEN_INSERT_ENTITY, "into entity"},
    {"insert", TOKEN_INSERT_INTO, "into"},
    {"intersect", TOKEN_INTERSECT},
    {"interval", TOKEN_INTERVAL, .before = '\''},
    /* No such types, but their units must not pass for aliases. */
    {"interval", TOKEN_ID, "year"},
    {"interval", TOKEN_ID, "month"},
    {"interval", TOKEN_ID, "day"},
    {"interval", TOKEN_ID, "hour"},
    {"interval", TOKEN_ID, "minute"},
    {"interval", TOKEN_ID, "second"},
    {"into", TOKEN_RESERVED},
    {"is", TOKEN_IS},
    {"isnull", TOKEN_ISNULL},
    {"isolation", TOKEN_ISOLATION_LEVEL, "level"},
    {"join", TOKEN_JOIN},
    {"json_array", TOKEN_JSON_ARRAY, .before = '('},
    {"json_object", TOKEN_JSON_OBJECT, .before = '('},
    {"json_query", TOKEN_JSON_PATH, .before = '('},
    {"json_value", TOKEN_JSON_PATH, .before = '('},
    {"key", TOKEN_KEY, .before = '\''},
    {"key", TOKEN_KEY_MARK},
    {"language", TOKEN_LANGUAGE},
    {"lateral", TOKEN_LATERAL},
    {"leading", TOKEN_TRIM_SIDE},
    {"left", TOKEN_KIND_OF_JOIN, "join"},
    {"left", TOKEN_KIND_OF_JOIN, "outer join"},
    {"like", TOKEN_LIKE},
    {"limit", TOKEN_LIMIT},
    {"link", TOKEN_LINK, .before = '('},
    {"list", TOKEN_LIST},
    {"local", TOKEN_LOCAL},
    {"map", TOKEN_MAP, .before = '['},
    {"map", TOKEN_MAP_TYPE, .before = '<'},
    {"match_recognize", TOKEN_MATCH_RECOGNIZE},
    {"materialized", TOKEN_MATERIALIZED_VIEW, "view"},
    {"materialized", TOKEN_ID, "views"},
    {"materialized", TOKEN_MATERIALIZED, .before = '('},
    {"measures", TOKEN_MEASURES},
    {"millisecond", TOKEN_UNIT},
    {"milliseconds", TOKEN_UNIT},
    {"minute", TOKEN_UNIT},
    {"minutes", TOKEN_UNIT},
    {"month", TOKEN_UNIT},
    {"months", TOKEN_UNIT},
    {"move", TOKEN_MOVE},
    {"natural", TOKEN_NATURAL},
    {"next", TOKEN_NEXT},
    {"no", TOKEN_ID, "scroll"},
    {"not", TOKEN_NOT},
    {"notnull", TOKEN_NOTNULL},
    {"null", TOKEN_ON_NULL, "on null"},
    {"null", TOKEN_NULL},
    {"nulls", TOKEN_NULLS_FIRST, "first"},
    {"nulls", TOKEN_NULLS_LAST, "last"},
    {"offset", TOKEN_OFFSET},
    {"on", TOKEN_ON_CONFLICT, "conflict"},
    {"on", TOKEN_ON},
    {"one", TOKEN_PER_MATCH, "row per match"},
    {"only", TOKEN_ONLY},
    {"operator", TOKEN_NAMED_OPERATOR, .before = '('},
    {"or", TOKEN_OR},
    {"order", TOKEN_ORDER_BY, "by"},
    {"organization", TOKEN_ORGANIZATION},
    {"over", TOKEN_OVER},
    {"overlay", TOKEN_OVERLAY, .before = '('},
    {"owner", TOKEN_OWNER},
    {"partition", TOKEN_PARTITION_BY, "by"},
    {"pattern", TOKEN_PATTERN, .before = '('},
    {"permute", TOKEN_RESERVED, .before = '('},
    {"placing", TOKEN_PLACING},
    {"position", TOKEN_POSITION, .before = '('},
    {"preceding", TOKEN_PRECEDING},
    {"prepare", TOKEN_PREPARE},
    {"primary", TOKEN_PRIMARY_KEY, "key"},
    {"print", TOKEN_PRINT_ENTITY, "entity"},
    {"processor", TOKEN_PROCESSOR},
    {"query", TOKEN_QUERY_WITH, "with", '('},
    {"query", TOKEN_QUERY},
    {"range", TOKEN_RANGE},
    {"read", TOKEN_LEVEL, "committed"},
    {"read", TOKEN_LEVEL, "uncommitted"},
    {"read", TOKEN_READ_ONLY, "only"},
    {"read", TOKEN_READ_WRITE, "write"},
    {"reassign", TOKEN_REASSIGN_OWNED, "owned by"},
    {"relation", TOKEN_RELATION},
    {"release", TOKEN_RELEASE},
    {"repeatable", TOKEN_LEVEL, "read"},
    {"reset", TOKEN_RESET},
    {"respect", TOKEN_NULL_TREATMENT, "nulls"},
    {"restart", TOKEN_RESTART},
    {"restrict", TOKEN_RESTRICT},
    {"return", TOKEN_RETURN},
    {"returning", TOKEN_RETURNING},
    {"returns", TOKEN_ID, "null on null input"},
    {"returns", TOKEN_RESERVED, "table", '('},
    {"returns", TOKEN_RETURNS},
    {"revoke", TOKEN_REVOKE},
    {"right", TOKEN_KIND_OF_JOIN, "join"},
    {"right", TOKEN_KIND_OF_JOIN, "outer join"},
    {"role", TOKEN_ROLE},
    {"rollback", TOKEN_ROLLBACK},
    {"rollup", TOKEN_ROLLUP, .before = '('},
    {"row", TOKEN_ROW, .before = '('},
    {"row", TOKEN_ROWS},
    {"rows", TOKEN_ROWS},
    {"running", TOKEN_SEMANTICS},
    {"savepoint", TOKEN_SAVEPOINT},
    {"schema", TOKEN_SCHEMA},
    {"schema_registry", TOKEN_SCHEMA_REGISTRY},
    {"second", TOKEN_UNIT},
    {"seconds", TOKEN_UNIT},
    {"select", TOKEN_SELECT},
    {"serializable", TOKEN_LEVEL},
    {"session", TOKEN_WINDOW_CALL, .before = '('},
    {"session", TOKEN_SESSION_CHARACTERISTICS, "characteristics"},
    {"session", TOKEN_SESSION},
    {"set", TOKEN_SET},
    {"show", TOKEN_SHOW},
    {"similar", TOKEN_LIKE, "to"},
    {"size", TOKEN_WINDOW_WORD},
    {"some", TOKEN_ANY, .before = '('},
    {"start", TOKEN_START},
    {"step", TOKEN_WINDOW_WORD},
    {"stop", TOKEN_STOP},
    {"store", TOKEN_STORE},
    {"stream", TOKEN_STREAM},
    {"struct", TOKEN_STRUCT, .before = '('},
    {"struct", TOKEN_STRUCT_TYPE, .before = '<'},
    {"substring", TOKEN_SUBSTRING, .before = '('},
    {"table", TOKEN_TABLE},
    {"tag", TOKEN_TAG},
    {"terminate", TOKEN_TERMINATE},
    {"then", TOKEN_THEN},
    {"time", TOKEN_TIME_ZONE, "zone"},
    {"to", TOKEN_TO},
    {"trailing", TOKEN_TRIM_SIDE},
    {"transaction", TOKEN_TRANSACTION},
    {"trim", TOKEN_TRIM, .before = '('},
    {"true", TOKEN_TRUE},
    {"truncate", TOKEN_TRUNCATE},
    {"try_cast", TOKEN_CAST, .before = '('},
    {"tumble", TOKEN_WINDOW_CALL, .before = '('},
    {"unbounded", TOKEN_UNBOUNDED_PRECEDING, "preceding"},
    {"unbounded", TOKEN_UNBOUNDED_FOLLOWING, "following"},
    {"union", TOKEN_UNION},
    {"unknown", TOKEN_UNKNOWN},
    {"unlisten", TOKEN_UNLISTEN},
    {"update", TOKEN_UPDATE_ENTITY, "entity"},
    {"update", TOKEN_UPDATE_REGISTRY, "schema_registry"},
    {"update", TOKEN_UPDATE_STORE, "store"},
    {"update", TOKEN_UPDATE},
    {"use", TOKEN_USE},
    {"user", TOKEN_USER},
    {"using", TOKEN_USING},
    {"value", TOKEN_VALUE},
    {"values", TOKEN_VALUES, .before = '('},
    {"view", TOKEN_VIEW},
    {"week", TOKEN_UNIT},
    {"weeks", TOKEN_UNIT},
    {"when", TOKEN_WHEN},
    {"where", TOKEN_WHERE},
    {"window", TOKEN_WINDOW},
    {"with", TOKEN_WITH_GRANT_OPTION, "grant option"},
    {"with", TOKEN_WITH_ORDINALITY, "ordinality"},
    {"with", TOKEN_WITH_RECURSIVE, "recursive"},
    {"with", TOKEN_WRAPPER, "array wrapper"},
    {"with", TOKEN_WRAPPER, "wrapper"},
    {"with", TOKEN_WRAPPER, "conditional array wrapper"},
    {"with", TOKEN_WRAPPER, "conditional wrapper"},
    {"with", TOKEN_WRAPPER, "unconditional array wrapper"},
    {"with", TOKEN_WRAPPER, "unconditional wrapper"},
    {"with", TOKEN_ZONE_SUFFIX, "time zone"},
    {"with", TOKEN_WITH_LIST, .before = '('},
    {"with", TOKEN_WITH},
    {"within", TOKEN_WITHIN_GROUP, "group", '('},
    {"within", TOKEN_WITHIN},
    {"without", TOKEN_WRAPPER, "array wrapper"},
    {"without", TOKEN_WRAPPER, "wrapper"},
    {"without", TOKEN_ZONE_SUFFIX, "time zone"},
    {"without", TOKEN_WITHOUT},
    {"work", TOKEN_WORK},
    {"year", TOKEN_UNIT},
    {"years", TOKEN_UNIT},
};

static bool is_keyword(Token token)
{
    for (size_t i = 0; i < LENGTH_OF(keywords); i++)
        if (token_is(token, keywords[i].word))
            return true;
    return false;
}

/* These would take common names for their own, were it not for what must follow them. */
static bool fits_what_follows(int kind, Lexer lexer)
{
    Token next;
    switch (kind) {
    case TOKEN_SEMANTICS:
        return lexer_next(&lexer, &next, &(Error){0}) && next.kind == TOKEN_ID &&
               lexer_peek(&lexer) == '(' && (token_is(next, "first") || !is_keyword(next));
    case TOKEN_ON_CONFLICT:
        return lexer_accept(&lexer, "(") || lexer_accept(&lexer, "do") ||
               lexer_accept(&lexer, "on constraint");
    case TOKEN_PRINT_ENTITY: /* Not a column and its alias. */
        return !lexer_accept(&lexer, "from") && lexer_peek(&lexer) != ',';
    case TOKEN_INSERT_ENTITY:
    case TOKEN_UPDATE_ENTITY:
        return lexer_next(&lexer, &next, &(Error){0}) &&
               (next.kind == TOKEN_ID || next.kind == TOKEN_STRING) &&
               (lexer_accept(&lexer, ".") || lexer_accept(&lexer, "in store") ||
                lexer_accept(&lexer, "with (") || lexer_accept(&lexer, "value (") ||
                lexer_accept(&lexer, "key ("));
    case TOKEN_WITH_RECURSIVE: /* Not a query of that name. */
        return !lexer_accept(&lexer, "as") && lexer_peek(&lexer) != '(';
    case TOKEN_UPDATE_REGISTRY:
    case TOKEN_UPDATE_STORE:
        return lexer_accept(&lexer, "_ with (");
    default:
        return true;
    }
}

static bool accept(const Keyword *keyword, Lexer *lexer, Token *token)
{
    Lexer further = *lexer;
    if (keyword->word[0] != token->text[0] || strcmp(keyword->word, token->text) != 0 ||
        (keyword->rest != NULL && !lexer_accept(&further, keyword->rest)) ||
        (keyword->before != 0 && lexer_peek(&further) != keyword->before) ||
        !fits_what_follows(keyword->kind, further))
        return false;
    *lexer = further;
    token->kind = keyword->kind;
    token->length = (int)lexer->at + 1 - token->position;
    if (keyword->rest != NULL)
        token->text = arena_printf(lexer->arena, "%s %s", keyword->word, keyword->rest);
    return true;
}

bool keywords_next(Lexer *lexer, Token *token, Error *err)
{
    if (!lexer_next(lexer, token, err))
        return false;
    if (token->kind == TOKEN_ID && !token->quoted)
        for (size_t i = 0; i < LENGTH_OF(keywords); i++)
            if (accept(&keywords[i], lexer, token))
                break;
    return true;
}
