#include "sql/event_properties.h"

#include "sql/planner.h"

const PropertySpec event_properties[] = {
    {EVENT_TYPE_PROPERTY, PROPERTY_TEXT, .summary = "What rowtype() gives, in place of its name."},
    {EVENT_SUBTYPE_PROPERTY, PROPERTY_TEXT, .summary = "The column that rowsubtype() gives."},
    {KEEP_IDS_PROPERTY, PROPERTY_BOOLEAN,
     .summary = "Whether what a row-for-row query writes here keeps its rowid()."},
    {0},
};

const PropertySpec trace_properties[] = {
    {TRACE_PROPERTY, PROPERTY_BOOLEAN, .summary = "Whether records carry their chain of changes."},
    {0},
};

const char *event_type_of(const Relation *relation)
{
    return properties_text(&relation->properties, EVENT_TYPE_PROPERTY, relation->name);
}

bool event_subtype_column(const Relation *relation, int *column, Error *err)
{
    const char *name = properties_text(&relation->properties, EVENT_SUBTYPE_PROPERTY, NULL);
    *column = -1;
    return name == NULL || resolve_property_column(relation->columns, relation->column_count,
                                                   EVENT_SUBTYPE_PROPERTY, name, column, err);
}
