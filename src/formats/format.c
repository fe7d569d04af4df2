#include "formats/format.h"

#include "formats/avro/avro.h"
#include "formats/csv/csv.h"
#include "formats/debezium/debezium.h"
#include "formats/json.h"
#include "formats/primitive.h"
#include "formats/protobuf/protobuf.h"

#include <strings.h>

const Format *const formats[] = {
    &json_format,          &avro_format,          &csv_format,      &primitive_format,
    &debezium_json_format, &debezium_avro_format, &protobuf_format, NULL,
};

const Format *format_find(const char *name, Error *err)
{
    for (const Format *const *format = formats; *format != NULL; format++)
        if (strcasecmp(name, (*format)->name) == 0)
            return *format;
    Buffer names = {0};
    for (const Format *const *format = formats; *format != NULL; format++)
        buffer_printf(&names, "%s%s", format == formats ? "" : ", ", (*format)->name);
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "unknown record format \"%s\"", name);
    error_hint(err, "the formats are %s", buffer_text(&names));
    buffer_deinit(&names);
    return NULL;
}
