#include "cli/flags.h"

#include "base/suggest.h"
#include "formats/framing.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>

/* getopt_long() returns this plus a long flag's row, which no letter can be. */
#define FIRST_ROW_CODE 256

static bool refuse_name(const Flag *table, const char *kind, const char *shown, const char *name,
                        Error *err)
{
    Suggestion suggestion = {.typed = name};
    for (const Flag *flag = table; flag->name != NULL; flag++)
        suggestion_consider(&suggestion, flag->name);
    error_set(err, SQLSTATE_CONFIG_ERROR, "unknown %s \"%s\"", kind, shown);
    error_hint(err, "--help lists the flags");
    return suggestion_hint(&suggestion, err);
}

static const Flag *flag_of_code(const Flag *table, int code)
{
    for (int row = 0; code != 0 && table[row].name != NULL; row++)
        if (code == table[row].letter || code == FIRST_ROW_CODE + row)
            return &table[row];
    return NULL;
}

static bool refuse_flag(const Flag *table, const char *word, Arena *arena, Error *err)
{
    const Flag *flag = flag_of_code(table, optopt);
    if (flag != NULL)
        return error_set(err, SQLSTATE_CONFIG_ERROR, "flag --%s needs a value", flag->name);
    const char *shown = optopt != 0 ? arena_printf(arena, "-%c", optopt)
                                    : arena_text(arena, (Slice){word, strcspn(word, "=")});
    return refuse_name(table, "flag", shown, shown + strspn(shown, "-"), err);
}

bool flags_parse(const Flag *table, int count, char **arguments, Arena *arena, CommandLine *out,
                 Error *err)
{
    List(struct option) options = {0};
    const char *letters = ":h";
    for (int row = 0; table[row].name != NULL; row++) {
        struct option option = {table[row].name, required_argument, NULL, FIRST_ROW_CODE + row};
        list_push_in(arena, &options, option);
        if (table[row].letter != 0)
            letters = arena_printf(arena, "%s%c:", letters, table[row].letter);
    }
    list_push_in(arena, &options, ((struct option){"help", no_argument, NULL, 'h'}));
    list_push_in(arena, &options, (struct option){0});

    *out = (CommandLine){0};
    for (int code; (code = getopt_long(count, arguments, letters, options.items, NULL)) != -1;) {
        const Flag *flag = flag_of_code(table, code);
        if (flag != NULL)
            list_push_in(arena, &out->flags, ((Property){flag->name, optarg}));
        else if (code == 'h')
            out->help = true;
        else
            return refuse_flag(table, arguments[optind - 1], arena, err);
    }
    for (int i = optind; i < count; i++)
        list_push_in(arena, &out->operands, arguments[i]);
    return true;
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

/* Without any quotes around it, or comment after it. NULL if its quotes are amiss. */
static const char *read_value(char *text)
{
    if (*text != '"' && *text != '\'') {
        char *end = text;
        while (*end != '\0' && (*end != '#' || (end > text && !isspace((unsigned char)end[-1]))))
            end++;
        *end = '\0';
        return trim(text);
    }
    char *rest = text + 1;
    const char *value = strsep(&rest, (char[]){*text, '\0'});
    return rest != NULL && strchr("#", *trim(rest)) != NULL ? value : NULL;
}

static bool load_line(const Flag *table, char *line, Arena *arena, Properties *out, Error *err)
{
    if (*line == '\0' || *line == '#')
        return true;
    const char *name = trim(strsep(&line, "="));
    if (line == NULL)
        return error_set(err, SQLSTATE_CONFIG_ERROR, "expected name = value");
    const char *value = read_value(trim(line));
    if (value == NULL)
        return error_set(err, SQLSTATE_CONFIG_ERROR, "a quoted value must end at its second quote");
    for (const Flag *flag = table; flag->name != NULL; flag++) {
        if (strcmp(flag->name, name) == 0) {
            properties_set(out, arena, name, value);
            return true;
        }
    }
    return refuse_name(table, "setting", name, name, err);
}

bool flags_load(const Flag *table, const char *path, Arena *arena, Properties *out, Error *err)
{
    Buffer contents = {0};
    bool ok = file_load(path, &contents, err);
    if (ok && strlen(buffer_text(&contents)) < contents.length)
        ok = error_set(err, SQLSTATE_INVALID_ENCODING, "file \"%s\" holds a zero byte", path) ||
             error_hint(err, "save the file as UTF-8");
    char *rest = ok ? arena_text(arena, without_byte_order_mark(buffer_slice(&contents))) : NULL;
    buffer_deinit(&contents);
    for (int number = 1; rest != NULL; number++)
        if (!load_line(table, trim(strsep(&rest, "\n")), arena, out, err))
            return error_prefix(err, "%s:%d", path, number);
    return ok;
}

static void print_flag(char letter, const char *name, const char *argument, const char *summary)
{
    char spelling[64];
    snprintf(spelling, sizeof spelling, "--%s %s", name, argument);
    if (letter != 0)
        printf("  -%c, %-24s %s\n", letter, spelling, summary);
    else
        printf("      %-24s %s\n", spelling, summary);
}

void flags_print(const Flag *table)
{
    for (const Flag *flag = table; flag->name != NULL; flag++)
        print_flag(flag->letter, flag->name, flag->argument, flag->summary);
    print_flag('h', "help", "", "print this help");
}

int flags_fail(const Error *err, int status)
{
    fprintf(stderr, "millrace: %s\n", err->message);
    if (err->detail[0] != '\0')
        fprintf(stderr, "detail: %s\n", err->detail);
    if (err->hint[0] != '\0')
        fprintf(stderr, "hint: %s\n", err->hint);
    return status;
}
