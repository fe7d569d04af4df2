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
    {"all", TOKEN_ALL},
    {"alter", TOKEN_ALTER},
    {"and", TOKEN_AND},
    {"any", TOKEN_RESERVED, .before = '('},
    {"array", TOKEN_RESERVED},
    {"as", TOKEN_AS},
    {"asc", TOKEN_ASC},
    {"at", TOKEN_AT_TIME_ZONE, "time zone"},
    {"begin", TOKEN_BEGIN},
    {"between", TOKEN_BETWEEN},
    {"both", TOKEN_TRIM_SIDE},
    {"cascade", TOKEN_CASCADE},
    {"case", TOKEN_CASE},
    {"cast", TOKEN_CAST, .before = '('},
    {"changelog", TOKEN_CHANGELOG},
    {"char", TOKEN_ID, "varying"},
    {"character", TOKEN_ID, "varying"},
    {"close", TOKEN_CLOSE},
    {"columns", TOKEN_COLUMNS},
    {"commit", TOKEN_COMMIT},
    {"copy", TOKEN_COPY},
    {"create", TOKEN_CREATE},
    {"cursor", TOKEN_CURSOR},
    {"database", TOKEN_DATABASE},
    {"day", TOKEN_UNIT},
    {"days", TOKEN_UNIT},
    {"deallocate", TOKEN_DEALLOCATE},
    {"declare", TOKEN_DECLARE},
    {"default", TOKEN_DEFAULT},
    {"deferrable", TOKEN_DEFERRABLE},
    {"desc", TOKEN_DESC},
    {"describe", TOKEN_DESCRIBE},
    {"distinct", TOKEN_DISTINCT},
    {"double", TOKEN_ID, "precision"},
    {"drop", TOKEN_DROP},
    {"else", TOKEN_ELSE},
    {"emit", TOKEN_EMIT_CHANGES, "changes"},
    {"emit", TOKEN_EMIT_FINAL, "final"},
    {"emit", TOKEN_EMIT_SNAPSHOT, "snapshot"},
    {"end", TOKEN_END},
    {"entity", TOKEN_ENTITY},
    {"escape", TOKEN_ESCAPE},
    {"except", TOKEN_RESERVED},
    {"explain", TOKEN_EXPLAIN},
    {"extract", TOKEN_EXTRACT, .before = '('},
    {"false", TOKEN_FALSE},
    {"fetch", TOKEN_FETCH},
    {"filter", TOKEN_FILTER, .before = '('},
    {"first", TOKEN_FIRST},
    {"flush", TOKEN_FLUSH},
    {"for", TOKEN_FOR},
    {"forward", TOKEN_FORWARD},
    {"from", TOKEN_FROM},
    {"group", TOKEN_GROUP_BY, "by"},
    {"having", TOKEN_HAVING},
    {"hold", TOKEN_HOLD},
    {"hour", TOKEN_UNIT},
    {"hours", TOKEN_UNIT},
    {"if", TOKEN_IF_EXISTS, "exists"},
    {"if", TOKEN_IF_NOT_EXISTS, "not exists"},
    {"ilike", TOKEN_LIKE},
    {"in", TOKEN_IN},
    {"insert", TOKEN_INSERT_INTO, "into"},
    {"intersect", TOKEN_RESERVED},
    {"interval", TOKEN_INTERVAL, .before = '\''},
    {"into", TOKEN_RESERVED},
    {"is", TOKEN_IS},
    {"isnull", TOKEN_ISNULL},
    {"isolation", TOKEN_ISOLATION_LEVEL, "level"},
    {"join", TOKEN_RESERVED},
    {"lateral", TOKEN_RESERVED},
    {"leading", TOKEN_TRIM_SIDE},
    {"like", TOKEN_LIKE},
    {"limit", TOKEN_LIMIT},
    {"list", TOKEN_LIST},
    {"local", TOKEN_LOCAL},
    {"match_recognize", TOKEN_RESERVED},
    {"materialized", TOKEN_MATERIALIZED_VIEW, "view"},
    {"materialized", TOKEN_ID, "views"},
    {"millisecond", TOKEN_UNIT},
    {"milliseconds", TOKEN_UNIT},
    {"minute", TOKEN_UNIT},
    {"minutes", TOKEN_UNIT},
    {"month", TOKEN_UNIT},
    {"months", TOKEN_UNIT},
    {"next", TOKEN_NEXT},
    {"no", TOKEN_ID, "scroll"},
    {"not", TOKEN_NOT},
    {"notnull", TOKEN_NOTNULL},
    {"null", TOKEN_NULL},
    {"nulls", TOKEN_NULLS_FIRST, "first"},
    {"nulls", TOKEN_NULLS_LAST, "last"},
    {"offset", TOKEN_OFFSET},
    {"on", TOKEN_ON},
    {"only", TOKEN_ONLY},
    {"or", TOKEN_OR},
    {"order", TOKEN_ORDER_BY, "by"},
    {"overlay", TOKEN_OVERLAY, .before = '('},
    {"placing", TOKEN_PLACING},
    {"position", TOKEN_POSITION, .before = '('},
    {"prepare", TOKEN_PREPARE},
    {"primary", TOKEN_PRIMARY_KEY, "key"},
    {"query", TOKEN_QUERY_WITH, "with", '('},
    {"query", TOKEN_QUERY},
    {"read", TOKEN_LEVEL, "committed"},
    {"read", TOKEN_LEVEL, "uncommitted"},
    {"read", TOKEN_READ_ONLY, "only"},
    {"read", TOKEN_READ_WRITE, "write"},
    {"relation", TOKEN_RELATION},
    {"repeatable", TOKEN_LEVEL, "read"},
    {"reset", TOKEN_RESET},
    {"restart", TOKEN_RESTART},
    {"restrict", TOKEN_RESTRICT},
    {"rollback", TOKEN_ROLLBACK},
    {"row", TOKEN_ROWS},
    {"rows", TOKEN_ROWS},
    {"schema", TOKEN_SCHEMA},
    {"second", TOKEN_UNIT},
    {"seconds", TOKEN_UNIT},
    {"select", TOKEN_SELECT},
    {"serializable", TOKEN_LEVEL},
    {"session", TOKEN_SESSION_CHARACTERISTICS, "characteristics"},
    {"session", TOKEN_SESSION},
    {"set", TOKEN_SET},
    {"show", TOKEN_SHOW},
    {"size", TOKEN_SIZE},
    {"some", TOKEN_RESERVED, .before = '('},
    {"start", TOKEN_START},
    {"stop", TOKEN_STOP},
    {"store", TOKEN_STORE},
    {"stream", TOKEN_STREAM},
    {"substring", TOKEN_SUBSTRING, .before = '('},
    {"table", TOKEN_RESERVED},
    {"terminate", TOKEN_TERMINATE},
    {"then", TOKEN_THEN},
    {"time", TOKEN_TIME_ZONE, "zone"},
    {"to", TOKEN_TO},
    {"trailing", TOKEN_TRIM_SIDE},
    {"transaction", TOKEN_TRANSACTION},
    {"trim", TOKEN_TRIM, .before = '('},
    {"true", TOKEN_TRUE},
    {"try_cast", TOKEN_RESERVED, .before = '('},
    {"union", TOKEN_RESERVED},
    {"unknown", TOKEN_UNKNOWN},
    {"use", TOKEN_USE},
    {"values", TOKEN_VALUES},
    {"week", TOKEN_UNIT},
    {"weeks", TOKEN_UNIT},
    {"when", TOKEN_WHEN},
    {"where", TOKEN_WHERE},
    {"with", TOKEN_ZONE_SUFFIX, "time zone"},
    {"with", TOKEN_WITH_LIST, .before = '('},
    {"with", TOKEN_WITH},
    {"without", TOKEN_ZONE_SUFFIX, "time zone"},
    {"without", TOKEN_WITHOUT},
    {"work", TOKEN_WORK},
    {"year", TOKEN_UNIT},
    {"years", TOKEN_UNIT},
};

static bool accept(const Keyword *keyword, Lexer *lexer, Token *token)
{
    Lexer further = *lexer;
    if (keyword->word[0] != token->text[0] || strcmp(keyword->word, token->text) != 0 ||
        (keyword->rest != NULL && !lexer_accept(&further, keyword->rest)) ||
        (keyword->before != 0 && lexer_peek(&further) != keyword->before))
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
