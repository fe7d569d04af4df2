#include "formats/format.h"

#include "formats/json.h"

#include <strings.h>

static const Format formats[] = {
    {.name = "JSON",
     .create_decoder = json_decoder_create,
     .destroy_decoder = json_decoder_destroy,
     .decode = json_decode,
     .encode = json_encode},
};

static int compare_bad_records(const void *left, const void *right)
{
    return (int)((const BadRecord *)left)->index - (int)((const BadRecord *)right)->index;
}

void decoded_sort_bad(Decoded *decoded)
{
    if (decoded->bad.count > 1)
        qsort(decoded->bad.items, decoded->bad.count, sizeof(BadRecord), compare_bad_records);
}

static bool is_unsupported(const char *name)
{
    static const char *const names[] = {"CSV", "AVRO", "PROTOBUF", "PRIMITIVE"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return strncasecmp(name, "DEBEZIUM", strlen("DEBEZIUM")) == 0;
}

const Format *format_find(const char *name, Error *err)
{
    for (size_t i = 0; i < LENGTH_OF(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    if (is_unsupported(name))
        error_set(err, SQLSTATE_NOT_SUPPORTED, "record format \"%s\" is not supported", name);
    else
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "unknown record format \"%s\"", name);
    error_hint(err, "use JSON");
    return NULL;
}
