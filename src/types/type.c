#include "types/type.h"

TypeInfo type_infos[TYPE_CAPACITY] = {
    [TYPE_UNKNOWN] = {"UNKNOWN", "unknown", 705, -2, PHYSICAL_BYTES, sizeof(Slice)},
    [TYPE_BOOLEAN] = {"BOOLEAN", "boolean", 16, 1, PHYSICAL_BOOL, sizeof(uint8_t)},
    /* PostgreSQL has no one-byte integer, so clients see a smallint. */
    [TYPE_TINYINT] = {"TINYINT", "tinyint", 21, 2, PHYSICAL_I64, sizeof(int64_t)},
    [TYPE_SMALLINT] = {"SMALLINT", "smallint", 21, 2, PHYSICAL_I64, sizeof(int64_t)},
    [TYPE_INTEGER] = {"INTEGER", "integer", 23, 4, PHYSICAL_I64, sizeof(int64_t)},
    [TYPE_BIGINT] = {"BIGINT", "bigint", 20, 8, PHYSICAL_I64, sizeof(int64_t)},
    [TYPE_DECIMAL] = {"DECIMAL", "numeric", 1700, -1, PHYSICAL_DECIMAL, sizeof(Decimal)},
    [TYPE_REAL] = {"REAL", "real", 700, 4, PHYSICAL_F64, sizeof(double)},
    [TYPE_DOUBLE] = {"DOUBLE", "double precision", 701, 8, PHYSICAL_F64, sizeof(double)},
    [TYPE_VARCHAR] = {"VARCHAR", "character varying", 1043, -1, PHYSICAL_BYTES, sizeof(Slice)},
    [TYPE_VARBINARY] = {"VARBINARY", "bytea", 17, -1, PHYSICAL_BYTES, sizeof(Slice)},
    [TYPE_DATE] = {"DATE", "date", 1082, 4, PHYSICAL_I64, sizeof(int64_t)},
    [TYPE_TIME] = {"TIME", "time without time zone", 1083, 8, PHYSICAL_I64, sizeof(int64_t)},
    [TYPE_TIMESTAMP] = {"TIMESTAMP", "timestamp without time zone", 1114, 8, PHYSICAL_I64,
                        sizeof(int64_t)},
    [TYPE_TIMESTAMPTZ] = {"TIMESTAMP_LTZ", "timestamp with time zone", 1184, 8, PHYSICAL_I64,
                          sizeof(int64_t)},
    [TYPE_INTERVAL] = {"INTERVAL", "interval", 1186, 16, PHYSICAL_INTERVAL, sizeof(Interval)},
    [TYPE_UUID] = {"UUID", "uuid", 2950, 16, PHYSICAL_BYTES, sizeof(Slice)},
    [TYPE_JSON] = {"JSON", "json", 114, -1, PHYSICAL_BYTES, sizeof(Slice)},
};
