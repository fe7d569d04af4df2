/* Prints docs/functions.md from the tables of functions. */
#include "functions/listing.h"

#include <stdio.h>

static const char introduction[] =
    "# Functions\n"
    "\n"
    "<!-- Made from src/functions by `make functions-page`. -->\n"
    "\n"
    "`SELECT` before an example gives its result, in the time zone UTC. `sys.functions` lists the\n"
    "same functions. Unless its description says otherwise, a function of NULL gives NULL.\n"
    "\n"
    "`ANY` is any type, and `T` and `K` each stand for one type throughout a call. `...` means "
    "that\n"
    "the last argument, or the last name and value, may repeat. Where a function stands for SQL\n"
    "syntax, its example shows how to write it. For `CAST` and `TRY_CAST`, see\n"
    "[Types](types.md#casts).\n"
    "\n"
    "| On other pages | |\n"
    "|---|---|\n"
    "| `CASE`, `COALESCE`, `IF`, `IFNULL` | [Expressions](select.md#expressions) |\n"
    "| `count`, `sum` and the other aggregates | [Aggregates](aggregates.md) |\n"
    "| `row_number`, `lag` and the other window functions | [OVER](over.md) |\n"
    "| `unnest`, `generate_series`, `json_each` and the others that give rows | "
    "[Joins](joins.md#unnest-and-generate_series) |\n"
    "| `TUMBLE`, `HOP`, `CUMULATE`, `SESSION`, `proctime` | [Windows](windows.md) |\n"
    "| `FIRST`, `LAST`, `PREV`, `MATCH_ROWTIME` | [Patterns](patterns.md) |\n"
    "| `rowheaders`, `rowkey`, `rowmeta`, `rowtime`, `record_timestamp` | "
    "[Formats](formats.md#reading-a-records-key-and-place) |\n"
    "| `rowid`, `rowtype`, `rowsubtype`, `rowingesttime`, `rowtrace` | "
    "[The event envelope](envelope.md) |\n";

static void print_escaped(const char *text, const char *special)
{
    for (; *text != '\0'; text++) {
        if (strchr(special, *text) != NULL)
            putchar('\\');
        putchar(*text);
    }
}

static void print_code(const char *text)
{
    putchar('`');
    print_escaped(text, "|");
    putchar('`');
}

static const char *signature(const FunctionDescription *function, Arena *arena)
{
    const char *name = function->name, *arguments = function->arguments;
    if (!function->is_operator)
        return arena_printf(arena, "%s(%s) → %s", name, arguments, function->result);
    const char *comma = strstr(arguments, ", ");
    if (comma == NULL)
        return arena_printf(arena, "%s %s → %s", name, arguments, function->result);
    return arena_printf(arena, "%.*s %s %s → %s", (int)(comma - arguments), arguments, name,
                        comma + 2, function->result);
}

/* Prints one row for a function and its variants, and returns the function after them. */
static const FunctionDescription *print_row(const FunctionDescription *first,
                                            const FunctionDescription *end, Arena *arena)
{
    const FunctionDescription *next = first;
    do {
        printf(next == first ? "| " : "<br>");
        print_code(signature(next++, arena));
    } while (next < end && next->is_variant);
    printf(" | ");
    print_escaped(first->summary, "|\\*<[$~");
    printf(" | ");
    print_code(first->example.sql);
    printf(" | ");
    print_code(first->example.result);
    printf(" |\n");
    return next;
}

int main(void)
{
    Arena arena = {0};
    const FunctionDescription *function;
    size_t count = function_describe_all(&arena, &function);
    const FunctionDescription *end = function + count;
    printf("%s", introduction);
    for (const char *topic = ""; function < end; function = print_row(function, end, &arena)) {
        if (strcmp(function->topic, topic) != 0)
            printf("\n## %s\n\n| Function | Description | Example | Result |\n|---|---|---|---|\n",
                   function->topic);
        topic = function->topic;
    }
    arena_deinit(&arena);
    return fflush(stdout) != 0;
}
