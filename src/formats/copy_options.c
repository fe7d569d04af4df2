#include "formats/copy.h"

#include <ctype.h>
#include <strings.h>

enum {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_BINARY
};
static const char *const format_choices[] = {"text", "csv", "binary", NULL};

/* False and true alternate. */
enum {
    HEADER_MATCH = 6
};
static const char *const header_choices[] = {"false", "true", "off", "on", "0", "1", "match", NULL};

static const char *const empty_rows_choices[] = {"error", "skip", "keep", NULL};

static const PropertySpec option_specs[] = {
    {"format", PROPERTY_CHOICE, .choices = format_choices, .summary = "text, csv or binary."},
    {"header", PROPERTY_CHOICE, .choices = header_choices,
     .summary = "Whether the first line names the columns."},
    {"delimiter", .summary = "The character between columns."},
    {"null", .summary = "The text that stands for NULL."},
    {"quote", .summary = "The character around a CSV value."},
    {"escape", .summary = "The character before a quote within a CSV value."},
    {"empty_rows", PROPERTY_CHOICE, .choices = empty_rows_choices,
     .summary = "What to make of a CSV line of delimiters alone."},
    {"encoding", .summary = "UTF8."},
    {"freeze", .summary = "Has no effect."},
    {0},
};

/* Names are compared by their letters and digits alone, as PostgreSQL compares them. */
static bool is_utf8(const char *encoding)
{
    char name[16] = "";
    size_t length = 0;
    for (; *encoding != '\0' && length < sizeof name - 1; encoding++)
        if (isalnum((uint8_t)*encoding))
            name[length++] = *encoding;
    return strcasecmp(name, "utf8") == 0 || strcasecmp(name, "unicode") == 0;
}

static bool check_supported(const Properties *options, Error *err)
{
    for (size_t i = 0; i < options->count; i++) {
        const Property *option = &options->items[i];
        if (slice_starts_with(slice_of(option->name), slice_of("force_"))) {
            error_set(err, SQLSTATE_NOT_SUPPORTED, "COPY option \"%s\" is not supported",
                      option->name);
            return error_at(err, option->position);
        }
    }
    const char *encoding = properties_text(options, "encoding", "utf8");
    if (!is_utf8(encoding)) {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "COPY encoding \"%s\" is not supported", encoding);
        return error_hint(err, "COPY reads and writes UTF8; iconv converts files to and from it");
    }
    return true;
}

/* Leaves *out alone if the option is absent. */
static bool read_character(const Properties *options, const char *name, bool allowed, char *out,
                           Error *err)
{
    const char *text = properties_text(options, name, NULL);
    if (text == NULL)
        return true;
    if (!allowed)
        return error_set(err, SQLSTATE_NOT_SUPPORTED, "COPY %s is available only with FORMAT csv",
                         name);
    if (strlen(text) != 1) {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "COPY %s must be a single one-byte character", name);
        return strcmp(text, "\\t") == 0 ? error_hint(err, "write a tab as E'\\t'") : false;
    }
    if (*text == '\n' || *text == '\r')
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "COPY %s cannot be a newline or carriage return", name);
    *out = *text;
    return true;
}

static bool check_unambiguous(const CopyFormat *format, Error *err)
{
    char delimiter = format->delimiter;
    if (strpbrk(format->null_text, "\r\n") != NULL)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "COPY null text cannot hold a newline or carriage return");
    if (!format->csv && strchr("\\.abcdefghijklmnopqrstuvwxyz0123456789", delimiter) != NULL)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "COPY delimiter cannot be \"%c\"",
                         delimiter);
    if (format->csv && delimiter == format->quote)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "COPY delimiter and quote must be different");
    if (strchr(format->null_text, delimiter) != NULL)
        return error_set(err, SQLSTATE_NOT_SUPPORTED, "COPY null text cannot hold the delimiter");
    if (format->csv && strchr(format->null_text, format->quote) != NULL)
        return error_set(err, SQLSTATE_NOT_SUPPORTED, "COPY null text cannot hold the quote");
    return true;
}

static bool check_binary(const Properties *options, const CopyFormat *format, Error *err)
{
    const char *option = format->header                                        ? "HEADER"
                         : properties_text(options, "delimiter", NULL) != NULL ? "DELIMITER"
                         : properties_text(options, "null", NULL) != NULL      ? "NULL"
                                                                               : NULL;
    return !format->binary || option == NULL ||
           error_set(err, SQLSTATE_SYNTAX_ERROR, "cannot specify %s in BINARY mode", option);
}

bool copy_format_from_options(const Properties *options, CopyFormat *out, Error *err)
{
    static const PropertySpec *const tables[] = {option_specs, NULL};
    if (!check_supported(options, err) || !properties_check(options, tables, err))
        return false;
    int kind = properties_choice(options, "format", format_choices, FORMAT_TEXT);
    bool csv = kind == FORMAT_CSV;
    int header = properties_choice(options, "header", header_choices, -1);
    *out = (CopyFormat){
        .csv = csv,
        .binary = kind == FORMAT_BINARY,
        .header = header == HEADER_MATCH || header % 2 == 1,
        .header_match = header == HEADER_MATCH,
        .delimiter = csv ? ',' : '\t',
        .quote = '"',
        .null_text = properties_text(options, "null", csv ? "" : "\\N"),
        .empty_rows =
            properties_choice(options, "empty_rows", empty_rows_choices, EMPTY_ROWS_REFUSE),
    };
    out->header_denied = header >= 0 && !out->header;
    if (!check_binary(options, out, err) ||
        !read_character(options, "delimiter", true, &out->delimiter, err) ||
        !read_character(options, "quote", csv, &out->quote, err))
        return false;
    out->escape = out->quote;
    return read_character(options, "escape", csv, &out->escape, err) && check_unambiguous(out, err);
}
