/* Regular expressions, in PCRE2's syntax. Each thread keeps its last few patterns compiled to
 * machine code, and a match that backtracks too much is an error.
 *
 * PCRE2 limits the work at each starting point, not that of a search, and does not count a scan
 * such as a* at all. So only a short text is searched at full speed, with its share of the limit.
 * A long one, or one that needs more, is searched by a second form of the pattern that calls back
 * at every item, which lets the stint end it. */
#include "base/memory.h"
#include "base/stint.h"
#include "functions/array.h"
#include "functions/row_sets.h"
#include "functions/tables.h"
#include "types/scan.h"
#include "types/text.h"
#include "types/utf8.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>

#define CACHED_PATTERNS 32
#define MATCH_LIMIT 10000000
#define MATCH_MEMORY (16 * MIB)
#define LONGEST_QUICK_TEXT (16 * KIB)
#define UNCHECKED_CALLOUTS 32

/* In PostgreSQL's functions, a newline is a character like any other. */
#define POSTGRES_OPTIONS (PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY)

typedef struct Regex {
    Buffer pattern;
    uint32_t options;
    pcre2_code *code;
    pcre2_code *watched_code; /* Made when first needed. */
    pcre2_match_data *match;
    uint32_t group_count;
    bool is_machine_code;
} Regex;

typedef struct Cache {
    Regex regexes[CACHED_PATTERNS];
    size_t oldest;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
    unsigned callout_count;
    Error *err; /* Of the search under way. */
} Cache;

static pthread_key_t cache_key; /* Only to free the cache when its thread ends. */
static _Thread_local Cache *cache;

static void regex_deinit(Regex *regex)
{
    buffer_deinit(&regex->pattern);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
    pcre2_code_free(regex->watched_code);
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

static int on_callout(pcre2_callout_block *block UNUSED, void *context UNUSED)
{
    bool goes_on = ++cache->callout_count % UNCHECKED_CALLOUTS != 0 || stint_check(cache->err);
    return goes_on ? 0 : PCRE2_ERROR_CALLOUT;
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
    pcre2_set_callout(cache->limits, on_callout, NULL);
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
    return code != PCRE2_ERROR_CALLOUT &&
           fail(code, SQLSTATE_TOO_COMPLEX, "could not match regular expression", err);
}

static pcre2_code *compile_code(Slice pattern, uint32_t options, int *fault)
{
    PCRE2_SIZE fault_at;
    pcre2_code *code = pcre2_compile(units(pattern), pattern.length,
                                     options | PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C,
                                     fault, &fault_at, NULL);
    if (code != NULL)
        pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    return code;
}

/* Sets the limits for a search of the row's text, and gives the form of the pattern to use. */
static const pcre2_code *prepare_search(const Row *row, Regex *regex, bool watched)
{
    int fault; /* A pattern may be too large for its callouts. It then has only its share. */
    if (watched && regex->watched_code == NULL)
        regex->watched_code = compile_code(buffer_slice(&regex->pattern),
                                           regex->options | PCRE2_AUTO_CALLOUT, &fault);
    watched = watched && regex->watched_code != NULL;
    uint32_t length = (uint32_t)MIN(row->args[0].bytes.length, LONGEST_QUICK_TEXT);
    pcre2_set_match_limit(cache->limits, watched ? MATCH_LIMIT : MATCH_LIMIT / (length + 1));
    cache->err = row->err;
    return watched ? regex->watched_code : regex->code;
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
    pcre2_code *code = compile_code(pattern, options, &fault);
    if (code == NULL) {
        fail(fault, SQLSTATE_INVALID_REGULAR_EXPRESSION, "invalid regular expression", err);
        return NULL;
    }
    Regex *regex = &cache->regexes[cache->oldest++ % CACHED_PATTERNS];
    regex_deinit(regex);
    *regex = (Regex){.options = options,
                     .code = code,
                     .match = pcre2_match_data_create_from_pattern(code, NULL)};
    INVARIANT(regex->match != NULL);
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    size_t machine_code_size = 0;
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &machine_code_size);
    regex->is_machine_code = machine_code_size > 0;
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

static Regex *row_regex_with_flags(Row *row, int flags_arg)
{
    uint32_t options = POSTGRES_OPTIONS;
    return read_flags(row, flags_arg, &options, NULL) ? row_regex(row, options) : NULL;
}

/* `from` is a byte at which a character starts, or past the end. */
static bool search(Row *row, Regex *regex, size_t from, bool *found)
{
    Slice text = row->args[0].bytes;
    int status = from > text.length ? PCRE2_ERROR_NOMATCH : PCRE2_ERROR_MATCHLIMIT;
    for (int watched = text.length > LONGEST_QUICK_TEXT;
         watched <= 1 && status == PCRE2_ERROR_MATCHLIMIT; watched++) {
        /* The first skips the checks and the set-up of the second. */
        typeof(pcre2_match) *match =
            regex->is_machine_code && !watched ? pcre2_jit_match : pcre2_match;
        status = match(prepare_search(row, regex, watched), units(text), text.length, from,
                       PCRE2_NO_UTF_CHECK, regex->match, cache->limits);
    }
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
    Regex *regex = read_flags(row, 2, &options, NULL) ? row_regex(row, options) : NULL;
    bool found;
    return regex != NULL && search(row, regex, 0, &found) &&
           row_boolean(row, row->option & NEGATED ? !found : found);
}
ROW_KERNEL_WITH(matches, test, 0)
ROW_KERNEL_WITH(matches_any_case, test, IGNORING_CASE)
ROW_KERNEL_WITH(differs, test, NEGATED)
ROW_KERNEL_WITH(differs_any_case, test, NEGATED | IGNORING_CASE)

/* Of the last match. */
static Value group_value(const Row *row, const Regex *regex, int64_t group)
{
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(regex->match) + 2 * group;
    if (bounds[0] == PCRE2_UNSET)
        return (Value){.is_null = true};
    const char *text = (const char *)units(row->args[0].bytes);
    return (Value){.bytes = {text + bounds[0], bounds[1] - bounds[0]}};
}

static bool return_group(Row *row, Regex *regex, int64_t group)
{
    if (group < 0 || group > regex->group_count)
        return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "regular expression has no group %lld", (long long)group);
    bool found;
    if (!search(row, regex, 0, &found))
        return false;
    row->result = found ? group_value(row, regex, group) : (Value){.is_null = true};
    return true;
}

static bool regexp_extract(Row *row)
{
    Regex *regex = row_regex(row, 0);
    return regex != NULL &&
           return_group(row, regex, row->call->arg_count > 2 ? row->args[2].i64 : 0);
}
ROW_KERNEL(regexp_extract)

static bool regexp_substring(Row *row)
{
    Regex *regex = row_regex(row, POSTGRES_OPTIONS);
    return regex != NULL && return_group(row, regex, regex->group_count > 0);
}
ROW_KERNEL(regexp_substring)

/* The last match's groups, or the match if it has none, as an array of text. */
static bool list_groups(Row *row, const Regex *regex, Value *out)
{
    Arena *arena = row->call->arena;
    Values groups = {0};
    for (uint32_t group = regex->group_count > 0; group <= regex->group_count; group++)
        list_push_in(arena, &groups, group_value(row, regex, group));
    return nested_build(nested_scalar_array(TYPE_VARCHAR), groups.items, groups.count, arena, out,
                        row->err);
}

static bool regexp_match(Row *row)
{
    Regex *regex = row_regex_with_flags(row, 2);
    bool found;
    if (regex == NULL || !search(row, regex, 0, &found))
        return false;
    return found ? list_groups(row, regex, &row->result) : row_null(row);
}
ROW_KERNEL(regexp_match)

/* Finds the next match, and moves `*from` past it. */
static bool search_on(Row *row, Regex *regex, size_t *from, bool *found)
{
    if (!search(row, regex, *from, found))
        return false;
    Slice text = row->args[0].bytes;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(regex->match);
    if (*found && bounds[1] > bounds[0])
        *from = bounds[1];
    else if (*found)
        *from = bounds[1] + (bounds[1] < text.length ? utf8_size(text.data[bounds[1]]) : 1);
    return true;
}

static bool regexp_matches(Row *row)
{
    uint32_t options = POSTGRES_OPTIONS;
    bool global = false, found;
    Regex *regex = read_flags(row, 2, &options, &global) ? row_regex(row, options) : NULL;
    Values matches = {0};
    size_t from = 0, size = 0;
    while (regex != NULL && search_on(row, regex, &from, &found)) {
        Value groups = {0};
        if (found && !(list_groups(row, regex, &groups) &&
                       value_check_size(size += groups.bytes.length, row->err) &&
                       nested_add(&matches, groups, row->call->arena, row->err)))
            return false;
        if (!found || !global)
            return row_nested(row, matches.items, matches.count);
    }
    return false;
}
ROW_KERNEL(regexp_matches)

const ScalarFunction function_regexp_matches = {"regexp_matches", .flags = FUNCTION_STRICT,
                                                .kernel = regexp_matches_kernel};

/* An empty match does not split at either end of the text, or right after another match. */
static bool regexp_split(Row *row)
{
    Regex *regex = row_regex_with_flags(row, 2);
    if (regex == NULL)
        return false;
    const char *text = (const char *)units(row->args[0].bytes);
    size_t length = row->args[0].bytes.length, field = 0, from = 0;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(regex->match);
    Values fields = {0};
    for (bool found = true; found;) {
        if (!search_on(row, regex, &from, &found))
            return false;
        if (found && (bounds[0] == length || bounds[1] == field))
            continue;
        Value value = {.bytes = {text + field, (found ? bounds[0] : length) - field}};
        if (!nested_add(&fields, value, row->call->arena, row->err))
            return false;
        field = bounds[1];
    }
    return row_nested(row, fields.items, fields.count);
}
ROW_KERNEL(regexp_split)

static bool read_number(Row *row, int arg, const char *name, int64_t least, int64_t *out)
{
    *out = arg < row->call->arg_count ? row->args[arg].i64 : least;
    return *out >= least ||
           error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "invalid value for parameter \"%s\": %lld", name, (long long)*out);
}

/* Counts up to `most` matches, from the character that the third argument names. */
static bool count_matches(Row *row, Regex *regex, int64_t most, int64_t *count)
{
    int64_t start;
    if (regex == NULL || !read_number(row, 2, "start", 1, &start))
        return false;
    Slice skipped = utf8_prefix(row->args[0].bytes, start - 1);
    size_t from = skipped.length;
    bool found = (int64_t)utf8_length(skipped) == start - 1;
    for (*count = 0; found && *count < most; *count += found) {
        if (!search_on(row, regex, &from, &found))
            return false;
    }
    return true;
}

static bool regexp_count(Row *row)
{
    return count_matches(row, row_regex_with_flags(row, 3), INT64_MAX, &row->result.i64);
}
ROW_KERNEL(regexp_count)

static bool regexp_substr(Row *row)
{
    Regex *regex = row_regex_with_flags(row, 4);
    int64_t wanted, group, count;
    if (regex == NULL || !read_number(row, 3, "n", 1, &wanted) ||
        !read_number(row, 5, "subexpr", 0, &group) || !count_matches(row, regex, wanted, &count))
        return false;
    if (count < wanted || group > MAX(regex->group_count, 1))
        return row_null(row);
    row->result = group_value(row, regex, MIN(group, regex->group_count));
    return true;
}
ROW_KERNEL(regexp_substr)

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
    Regex *regex = read_flags(row, 3, &options, &global) ? row_regex(row, options) : NULL;
    if (regex == NULL)
        return false;
    translate_replacement(row->args[2].bytes, &row->text);
    uint32_t how = PCRE2_NO_UTF_CHECK | PCRE2_SUBSTITUTE_UNSET_EMPTY |
                   PCRE2_SUBSTITUTE_UNKNOWN_UNSET | (global ? PCRE2_SUBSTITUTE_GLOBAL : 0);
    Slice text = row->args[0].bytes;
    /* The result is built behind the replacement, in room that grows until it is enough. */
    for (size_t room = 2 * text.length + KIB;; room *= 4) {
        PCRE2_SIZE capacity = MIN(room, MAX_VALUE_SIZE) + 1, length = 0;
        char *result = buffer_reserve(&row->text, capacity);
        int status = PCRE2_ERROR_MATCHLIMIT;
        for (int watched = text.length > LONGEST_QUICK_TEXT;
             watched <= 1 && status == PCRE2_ERROR_MATCHLIMIT; watched++) {
            length = capacity;
            status =
                pcre2_substitute(prepare_search(row, regex, watched), units(text), text.length, 0,
                                 how, regex->match, cache->limits, (PCRE2_SPTR)row->text.data,
                                 row->text.length, (PCRE2_UCHAR *)result, &length);
        }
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
#define SEARCHES(result, ...) {TYPE_VARCHAR, __VA_ARGS__}, TYPE_##result, FUNCTION_STRICT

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
    {"regexp_match", SEARCHES(TEXTS, TYPE_VARCHAR), regexp_match_kernel,
     "The groups of the first match, or the match if there are none. Flags are optional.",
     {"regexp_match('id=42', '(.*)=(.*)')", "{id,42}"}},
    {"regexp_match", SEARCHES(TEXTS, TYPE_VARCHAR, TYPE_VARCHAR), regexp_match_kernel},
    {"regexp_split_to_array", SEARCHES(TEXTS, TYPE_VARCHAR), regexp_split_kernel,
     "Splits at each match. Flags are optional.",
     {"regexp_split_to_array('a, b,c', ', *')", "{a,b,c}"}},
    {"regexp_split_to_array", SEARCHES(TEXTS, TYPE_VARCHAR, TYPE_VARCHAR), regexp_split_kernel},
    {"regexp_count", SEARCHES(INTEGER, TYPE_VARCHAR), regexp_count_kernel,
     "The number of matches. Optional: the character to start at, and flags.",
     {"regexp_count('a1b22', '[0-9]+')", "2"}},
    {"regexp_count", SEARCHES(INTEGER, TYPE_VARCHAR, TYPE_BIGINT), regexp_count_kernel},
    {"regexp_count", SEARCHES(INTEGER, TYPE_VARCHAR, TYPE_BIGINT, TYPE_VARCHAR), regexp_count_kernel},
    {"regexp_substr", SEARCHES(VARCHAR, TYPE_VARCHAR), regexp_substr_kernel,
     "A match. Optional: the character to start at, which match, flags, and which group.",
     {"regexp_substr('a1b22', '[0-9]+', 1, 2)", "22"}},
    {"regexp_substr", SEARCHES(VARCHAR, TYPE_VARCHAR, TYPE_BIGINT), regexp_substr_kernel},
    {"regexp_substr", SEARCHES(VARCHAR, TYPE_VARCHAR, TYPE_BIGINT, TYPE_BIGINT), regexp_substr_kernel},
    {"regexp_substr", SEARCHES(VARCHAR, TYPE_VARCHAR, TYPE_BIGINT, TYPE_BIGINT, TYPE_VARCHAR),
     regexp_substr_kernel},
    {"regexp_substr",
     SEARCHES(VARCHAR, TYPE_VARCHAR, TYPE_BIGINT, TYPE_BIGINT, TYPE_VARCHAR, TYPE_BIGINT),
     regexp_substr_kernel},
    {"regexp_replace", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR), regexp_replace_kernel,
     "Replaces the first match, or with the flag g every match. In the replacement, \\1 to \\9 are "
     "groups and \\& is the match.", {"regexp_replace('a1b22', '[0-9]+', '#', 'g')", "a#b#"}},
    {"regexp_replace", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR),
     regexp_replace_kernel},
    {0},
};
/* clang-format on */
