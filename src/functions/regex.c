/* Regular expressions, in PCRE2's syntax. Each thread keeps its last few patterns compiled to
 * machine code, and a match that backtracks too much is an error. */
#include "base/memory.h"
#include "functions/kernel.h"
#include "functions/tables.h"
#include "types/scan.h"
#include "types/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>

#define CACHED_PATTERNS 32
#define MATCH_LIMIT 10000000
#define MATCH_MEMORY (16 * MIB)

/* In PostgreSQL's functions, a newline is a character like any other. */
#define POSTGRES_OPTIONS (PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY)

typedef struct Regex {
    Buffer pattern;
    uint32_t options;
    pcre2_code *code;
    pcre2_match_data *match;
    uint32_t group_count;
} Regex;

typedef struct Cache {
    Regex regexes[CACHED_PATTERNS];
    size_t oldest;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
} Cache;

static pthread_key_t cache_key; /* Only to free the cache when its thread ends. */
static _Thread_local Cache *cache;

static void regex_deinit(Regex *regex)
{
    buffer_deinit(&regex->pattern);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
}

static void cache_destroy(void *self)
{
    Cache *ended = self;
    for (size_t i = 0; i < CACHED_PATTERNS; i++)
        regex_deinit(&ended->regexes[i]);
    pcre2_match_context_free(ended->limits);
    pcre2_jit_stack_free(ended->stack);
    free(ended);
}

static void create_cache_key(void)
{
    pthread_key_create(&cache_key, cache_destroy);
}

static void create_cache(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_cache_key);
    cache = NEW(Cache);
    cache->limits = pcre2_match_context_create(NULL);
    INVARIANT(cache->limits != NULL);
    cache->stack = pcre2_jit_stack_create(32 * KIB, MATCH_MEMORY, NULL);
    pcre2_jit_stack_assign(cache->limits, NULL, cache->stack);
    pcre2_set_match_limit(cache->limits, MATCH_LIMIT);
    pcre2_set_heap_limit(cache->limits, MATCH_MEMORY / KIB);
    pthread_setspecific(cache_key, cache);
}

static PCRE2_SPTR units(Slice text)
{
    return (PCRE2_SPTR)(text.length > 0 ? text.data : "");
}

static bool fail(int code, const char *sqlstate, const char *what, Error *err)
{
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(code, cause, sizeof cause);
    return error_set(err, sqlstate, "%s: %s", what, (const char *)cause);
}

static bool match_failed(int code, Error *err)
{
    return fail(code, SQLSTATE_TOO_COMPLEX, "could not match regular expression", err);
}

/* Valid until the thread's next call. */
static Regex *compile(Slice pattern, uint32_t options, Error *err)
{
    if (cache == NULL)
        create_cache();
    for (Regex *regex = cache->regexes; regex < cache->regexes + CACHED_PATTERNS; regex++) {
        if (regex->code != NULL && regex->options == options &&
            slice_equals(buffer_slice(&regex->pattern), pattern))
            return regex;
    }
    int fault;
    PCRE2_SIZE fault_at;
    pcre2_code *code = pcre2_compile(units(pattern), pattern.length,
                                     options | PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C,
                                     &fault, &fault_at, NULL);
    if (code == NULL) {
        fail(fault, SQLSTATE_INVALID_REGULAR_EXPRESSION, "invalid regular expression", err);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    Regex *regex = &cache->regexes[cache->oldest++ % CACHED_PATTERNS];
    regex_deinit(regex);
    *regex = (Regex){.options = options,
                     .code = code,
                     .match = pcre2_match_data_create_from_pattern(code, NULL)};
    INVARIANT(regex->match != NULL);
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    buffer_append_slice(&regex->pattern, pattern);
    return regex;
}

/* The pattern is always the second argument. */
static Regex *row_regex(Row *row, uint32_t options)
{
    const Regex *last = row->memo;
    if (row_changed(row, 1) || last->options != options)
        row->memo = compile(row->args[1].bytes, options, row->err);
    return row->memo;
}

/* `global` is NULL where the flag "g" has no meaning. */
static bool read_flags(Row *row, int arg, uint32_t *options, bool *global)
{
    Slice flags = arg < row->call->arg_count ? row->args[arg].bytes : slice_of("");
    for (size_t i = 0; i < flags.length; i++) {
        char flag = flags.data[i];
        if (flag == 'g' && global != NULL)
            *global = true;
        else if (flag == 'i' || flag == 'c')
            *options = flag == 'i' ? *options | PCRE2_CASELESS : *options & ~PCRE2_CASELESS;
        else if (flag == 'n' || flag == 'm')
            *options = (*options & ~POSTGRES_OPTIONS) | PCRE2_MULTILINE;
        else if (flag == 's')
            *options = (*options & ~PCRE2_MULTILINE) | POSTGRES_OPTIONS;
        else if (flag == 'x')
            *options |= PCRE2_EXTENDED;
        else
            return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                             "invalid regular expression flags: \"%.*s\"", SLICE_PRINTF(flags));
    }
    return true;
}

static bool search(Row *row, const Regex *regex, bool *found)
{
    Slice text = row->args[0].bytes;
    int status = pcre2_match(regex->code, units(text), text.length, 0, PCRE2_NO_UTF_CHECK,
                             regex->match, cache->limits);
    *found = status >= 0;
    return *found || status == PCRE2_ERROR_NOMATCH || match_failed(status, row->err);
}

enum {
    IGNORING_CASE = 1,
    NEGATED = 2
};

static bool test(Row *row)
{
    uint32_t options = POSTGRES_OPTIONS | (row->option & IGNORING_CASE ? PCRE2_CASELESS : 0);
    const Regex *regex = read_flags(row, 2, &options, NULL) ? row_regex(row, options) : NULL;
    bool found;
    return regex != NULL && search(row, regex, &found) &&
           row_boolean(row, row->option & NEGATED ? !found : found);
}
ROW_KERNEL_WITH(matches, test, 0)
ROW_KERNEL_WITH(matches_any_case, test, IGNORING_CASE)
ROW_KERNEL_WITH(differs, test, NEGATED)
ROW_KERNEL_WITH(differs_any_case, test, NEGATED | IGNORING_CASE)

static bool return_group(Row *row, const Regex *regex, int64_t group)
{
    if (group < 0 || group > regex->group_count)
        return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "regular expression has no group %lld", (long long)group);
    bool found;
    if (!search(row, regex, &found))
        return false;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(regex->match) + 2 * group;
    if (!found || bounds[0] == PCRE2_UNSET)
        return row_null(row);
    const char *text = (const char *)units(row->args[0].bytes);
    return row_bytes(row, (Slice){text + bounds[0], bounds[1] - bounds[0]});
}

static bool regexp_extract(Row *row)
{
    const Regex *regex = row_regex(row, 0);
    return regex != NULL &&
           return_group(row, regex, row->call->arg_count > 2 ? row->args[2].i64 : 0);
}
ROW_KERNEL(regexp_extract)

static bool regexp_substring(Row *row)
{
    const Regex *regex = row_regex(row, POSTGRES_OPTIONS);
    return regex != NULL && return_group(row, regex, regex->group_count > 0);
}
ROW_KERNEL(regexp_substring)

/* PostgreSQL's \1 and \& become PCRE2's ${1} and ${0}. */
static void translate_replacement(Slice rest, Buffer *out)
{
    while (rest.length > 0) {
        char byte = *scan_take(&rest, 1).data, next = scan_peek(rest);
        if (byte == '\\' && (next == '&' || (next >= '1' && next <= '9'))) {
            buffer_append(out, (char[]){'$', '{', next == '&' ? '0' : next, '}'}, 4);
            scan_take(&rest, 1);
            continue;
        }
        if (byte == '\\')
            scan_char(&rest, '\\');
        buffer_append(out, (char[]){byte, byte}, byte == '$' ? 2 : 1);
    }
}

static bool regexp_replace(Row *row)
{
    uint32_t options = POSTGRES_OPTIONS;
    bool global = false;
    const Regex *regex = read_flags(row, 3, &options, &global) ? row_regex(row, options) : NULL;
    if (regex == NULL)
        return false;
    translate_replacement(row->args[2].bytes, &row->text);
    uint32_t how = PCRE2_NO_UTF_CHECK | PCRE2_SUBSTITUTE_UNSET_EMPTY |
                   PCRE2_SUBSTITUTE_UNKNOWN_UNSET | (global ? PCRE2_SUBSTITUTE_GLOBAL : 0);
    Slice text = row->args[0].bytes;
    /* The result is built behind the replacement, in room that grows until it is enough. */
    for (size_t room = 2 * text.length + KIB;; room *= 4) {
        PCRE2_SIZE length = MIN(room, MAX_VALUE_SIZE) + 1;
        char *result = buffer_reserve(&row->text, length);
        int status = pcre2_substitute(regex->code, units(text), text.length, 0, how, regex->match,
                                      cache->limits, (PCRE2_SPTR)row->text.data, row->text.length,
                                      (PCRE2_UCHAR *)result, &length);
        if (status >= 0)
            return status == 0 ? row_identity(row) : row_copy(row, (Slice){result, length});
        if (status != PCRE2_ERROR_NOMEMORY)
            return match_failed(status, row->err);
        if (!value_check_size(room + 1, row->err))
            return false;
    }
}
ROW_KERNEL(regexp_replace)

/* clang-format off */
#define TESTS_TEXT {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BOOLEAN, FUNCTION_STRICT

const ScalarFunction regex_functions[] = {
    {"~", TESTS_TEXT, matches_kernel,
     "Whether the regular expression, in PCRE2's syntax, matches anywhere in the text.",
     {"'millrace' ~ 'l+r'", "t"}},
    {"~*", TESTS_TEXT, matches_any_case_kernel,
     "Like ~, ignoring case.", {"'Millrace' ~* '^mill'", "t"}},
    {"!~", TESTS_TEXT, differs_kernel, "The opposite of ~.", {"'Millrace' !~ '^mill'", "t"}},
    {"!~*", TESTS_TEXT, differs_any_case_kernel,
     "The opposite of ~*.", {"'Millrace' !~* '^mill'", "f"}},
    {"regexp_like", TESTS_TEXT, matches_kernel,
     "Like ~, with optional flags: i ignores case, n matches by line, x ignores spaces.",
     {"regexp_like('Millrace', '^mill', 'i')", "t"}},
    {"regexp_like", {TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BOOLEAN, FUNCTION_STRICT,
     matches_kernel},
    {"regexp_extract", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR), regexp_extract_kernel,
     "The first match, or that group of it; NULL if there is none.",
     {"regexp_extract('id=42&x=1', 'id=(.*?)&', 1)", "42"}},
    {"regexp_extract", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BIGINT), regexp_extract_kernel},
    {"substring", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR), regexp_substring_kernel,
     "The first match of a regular expression, or its first group if it has any.",
     {"substring('id=42' FROM '[0-9]+')", "42"}},
    {"regexp_replace", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR), regexp_replace_kernel,
     "Replaces the first match, or with the flag g every match. In the replacement, \\1 to \\9 are "
     "groups and \\& is the match.", {"regexp_replace('a1b22', '[0-9]+', '#', 'g')", "a#b#"}},
    {"regexp_replace", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR),
     regexp_replace_kernel},
    {0},
};
/* clang-format on */
