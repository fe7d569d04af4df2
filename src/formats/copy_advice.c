#include "formats/copy_advice.h"

#include "types/scan.h"

bool looks_like_utf16(Slice line)
{
    /* In UTF-16, every other byte of ASCII text is NUL. */
    const char *at = line.data;
    return slice_starts_with(line, slice_of("\xff\xfe")) ||
           slice_starts_with(line, slice_of("\xfe\xff")) ||
           (line.length >= 4 && !at[0] == !at[2] && !at[1] == !at[3] && !at[0] != !at[1]);
}

void copy_advise_encoding(Slice line, Error *err)
{
    bool has_nul = memchr(line.data, '\0', line.length) != NULL;
    if (slice_starts_with(line, slice_of("PK\3\4")))
        error_hint(err, "the input looks like a spreadsheet or ZIP file; save it as CSV");
    else if (slice_starts_with(line, slice_of("\x1f\x8b")))
        error_hint(err, "the input looks like a gzip file; decompress it first");
    else if (looks_like_utf16(line))
        error_hint(err, "the input looks like UTF-16; save it as UTF-8, or convert it with "
                        "iconv -f UTF-16 -t UTF-8");
    else if (has_nul)
        error_hint(err, "text cannot hold a NUL byte");
    else
        error_hint(err, "the input may be in Latin-1 or Windows-1252; save it as UTF-8, or convert "
                        "it with iconv -f WINDOWS-1252 -t UTF-8");
}

size_t count_unquoted(Slice line, char wanted, char quote)
{
    size_t count = 0;
    bool quoted = false;
    for (size_t i = 0; i < line.length; i++) {
        quoted ^= line.data[i] == quote;
        count += !quoted && line.data[i] == wanted;
    }
    return count;
}

bool copy_advise_delimiter(const CopyFormat *format, Slice line, int column_count, Error *err)
{
    static const struct {
        char delimiter;
        const char *name, *property, *option;
    } others[] = {
        {';', "semicolons", ";", "DELIMITER ';'"},
        {'\t', "tabs", "\\t", "DELIMITER E'\\t'"},
        {'|', "bars", "|", "DELIMITER '|'"},
        {',', "commas", ",", "FORMAT csv, DELIMITER ','"},
    };
    for (size_t i = 0; i < LENGTH_OF(others) && column_count > 1; i++) {
        if (others[i].delimiter != format->delimiter &&
            count_unquoted(line, others[i].delimiter, format->quote) + 1 >= (size_t)column_count) {
            const char *name = others[i].name;
            if (format->in_records)
                error_hint(err, "the fields seem to be separated by %s; set 'csv.delimiter' = '%s'",
                           name, others[i].property);
            else
                error_hint(err, "the fields seem to be separated by %s; use the options (%s)", name,
                           others[i].option);
            return true;
        }
    }
    return false;
}

void copy_advise_null(const CopyFormat *format, Slice field, Error *err)
{
    static const char *const spellings[] = {"", "null", "none", "na", "n/a", "-", "\\N"};
    for (size_t i = 0; i < LENGTH_OF(spellings); i++) {
        if (!slice_is_word(slice_trim(field), spellings[i]))
            continue;
        if (slice_equals(field, slice_of(format->null_text)))
            error_hint(err, "a quoted or escaped value is never NULL; write it bare");
        else
            error_hint(err, "if this stands for NULL, %s '%.*s'",
                       format->in_records ? "set 'csv.null' =" : "use the option NULL",
                       SLICE_PRINTF(field));
    }
}
