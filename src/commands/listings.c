#include "commands/listings.h"

#define HEADINGS(...) .headings = ((const Heading[]){__VA_ARGS__, {0}})
#define PROPERTIES(...) .properties = ((const char *const[]){__VA_ARGS__, NULL})

static const Listing databases = {
    &databases_table,
    HEADINGS({"Name", "name"}, {"Is Default", "is_default"}, {"Owner", "owner"},
             {"Created At", "created_at"}),
};

static const Listing schemas = {
    &schemas_table,
    HEADINGS({"Name", "name"}, {"Is Default", "is_default"}, {"Owner", "owner"},
             {"Created At", "created_at"}),
};

static const Listing stores = {
    &stores_table,
    HEADINGS({"Name", "name"}, {"Type", "type"}, {"State", "status"}, {"Message", "status_message"},
             {"IsDefault", "is_default"}, {"Owner", "owner"}, {"CreatedAt", "created_at"},
             {"UpdatedAt", "updated_at"}, {"Path", "path"}),
};

static const Listing store = {
    &stores_table,
    HEADINGS({"Metadata", "metadata"}, {"Uri", "uris"}, {"Details", "properties"},
             {"TlsEnabled", "tls_enabled"}, {"VerifyHostname", "verify_hostname"},
             {"SchemaRegistry", "schema_registry"}, {"Path", "path"}),
};

static const Listing registries = {
    &registries_table,
    HEADINGS({"Name", "name"}, {"Type", "type"}, {"State", "status"}, {"Message", "status_message"},
             {"Owner", "owner"}, {"CreatedAt", "created_at"}, {"UpdatedAt", "updated_at"}),
};

static const Listing registry = {
    &registries_table,
    HEADINGS({"Name", "name"}, {"Type", "type"}, {"Uri", "uris"}, {"Details", "properties"}),
};

static const Listing descriptor_sources = {
    &descriptor_sources_table,
    HEADINGS({"Name", "name"}, {"File", "file"}, {"Messages", "messages"}, {"Owner", "owner"},
             {"CreatedAt", "created_at"}),
};

static const Listing descriptors = {
    &descriptors_table,
    HEADINGS({"Name", "name"}, {"Source", "source_name"}),
};

static const Listing entities = {
    &entities_table,
    HEADINGS({"Name", "name"}, {"IsLeaf", "is_leaf"}),
};

static const Listing entity = {
    &entities_table,
    HEADINGS({"Name", "name"}, {"Store", "store_name"}, {"Partitions", "partitions"},
             {"Replicas", "replicas"}, {"KeyDescriptor", "key_descriptor"},
             {"ValueDescriptor", "value_descriptor"}, {"Configs", "properties"},
             {"Relations", "relations"}, {"HeldBy", "held_by"}),
};

static const Listing relations = {
    &relations_table,
    HEADINGS({"Name", "name"}, {"Type", "relation_type"}, {"Owner", "owner"}, {"State", "state"},
             {"Properties", "properties"}, {"Created At", "created_at"},
             {"Updated At", "updated_at"}),
};

static const Listing columns = {
    &relation_columns_table,
    HEADINGS({"Name", "name"}, {"Type", "type"}, {"Nullable", "nullable"},
             {"Properties", "properties"}),
};

static const Listing indexes = {
    &indexes_table,
    HEADINGS({"Name", "name"}, {"Relation", "relation_name"}, {"Columns", "columns"}),
};

static const Listing domains = {
    &domains_table,
    HEADINGS({"Name", "name"}, {"Type", "type"}, {"Owner", "owner"}, {"Created At", "created_at"}),
};

static const Listing functions = {
    &functions_table,
    HEADINGS({"Name", "name"}, {"Kind", "kind"}, {"Arguments", "arguments"}, {"Result", "result"},
             {"Summary", "summary"}),
};

static const Listing processors = {
    &processors_table,
    HEADINGS({"Name", "name"}, {"Program", "program"}, {"Kind", "kind"}, {"Result", "result"},
             {"Owner", "owner"}, {"CreatedAt", "created_at"}),
};

static const Listing processor = {
    &processors_table,
    PROPERTIES("name", "program", "kind", "result", "min_instances", "max_instances", "max_retries",
               "timeout_millis", "scale_down_delay_millis", "owner", "description", "sql"),
};

static const Listing queries = {
    &queries_table,
    HEADINGS({"ID", "id"}, {"Name", "name"}, {"Version", "version"},
             {"IntendedState", "intended_state"}, {"ActualState", "state"}, {"Query", "sql"},
             {"Owner", "owner"}, {"CreatedAt", "created_at"}, {"UpdatedAt", "updated_at"}),
};

static const Listing query = {
    &queries_table,
    PROPERTIES("id", "name", "version", "state", "error", "sql", "sources", "sink", "flow",
               "restarts", "last_checkpoint", "records_in", "records_out", "rates", "lag",
               "watermark", "late", "bad", "state_bytes", "skipped_tombstones", "positions",
               "pending", "properties", "tags", "description"),
};

static const Listing query_metrics = {
    &query_edges_table,
    HEADINGS({"From", "from_label"}, {"To", "to_label"}, {"ProduceRate", "produce_rate"},
             {"ProcessRate", "process_rate"}, {"Ratio", "throughput_ratio"},
             {"Queue", "queue_length"}, {"AverageQueue", "average_queue_length"},
             {"QueueMs", "queue_ms"}, {"ProcessingMs", "processing_ms"},
             {"RoundTripMs", "round_trip_ms"}, {"Sent", "sent"}, {"Acknowledged", "acknowledged"},
             {"Dropped", "dropped"}, {"Instances", "instances"}, {"Needed", "needed_instances"}),
};

static const Listing query_state = {
    &query_positions_table,
    HEADINGS({"Relation Name", "relation_name"}, {"Store Type", "store_type"}, {"Info", "info"}),
};

static const Listing query_events = {
    &query_events_table,
    HEADINGS({"At", "at"}, {"FromState", "from_state"}, {"ToState", "to_state"},
             {"Message", "message"}),
};

static const Listing roles = {
    &roles_table,
    HEADINGS({"Name", "name"}, {"Member Of", "member_of"}, {"Is Current", "is_current"},
             {"Owner", "owner"}, {"Created At", "created_at"}),
};

static const Listing role = {
    &grants_table,
    HEADINGS({"Type", "object_type"}, {"Name", "object_name"}, {"Privilege", "privilege"},
             {"With Grant Option", "grant_option"}, {"Granted By", "granted_by"}),
};

static const Listing tokens = {
    &tokens_table,
    HEADINGS({"Name", "name"}, {"Role", "role_name"}, {"Owner", "owner"},
             {"Created At", "created_at"}),
};

static const Listing *query_listing(Aspect aspect)
{
    switch (aspect) {
    case ASPECT_STATE:
        return &query_state;
    case ASPECT_METRICS:
        return &query_metrics;
    case ASPECT_EVENTS:
    case ASPECT_HISTORY:
        return &query_events;
    default:
        return &query;
    }
}

const Listing *listing_for(const Statement *statement)
{
    bool lists = statement->kind == STATEMENT_LIST;
    switch (statement->object) {
    case OBJECT_DATABASE:
        return &databases;
    case OBJECT_SCHEMA:
        return &schemas;
    case OBJECT_STORE:
        return lists ? &stores : &store;
    case OBJECT_SCHEMA_REGISTRY:
        return lists ? &registries : &registry;
    case OBJECT_DESCRIPTOR_SOURCE:
        return &descriptor_sources;
    case OBJECT_DESCRIPTOR:
        return &descriptors;
    case OBJECT_ENTITY:
        return lists ? &entities : &entity;
    case OBJECT_ROLE:
    case OBJECT_USER:
        return lists ? &roles : &role;
    case OBJECT_API_TOKEN:
        return &tokens;
    case OBJECT_DOMAIN:
        return &domains;
    case OBJECT_INDEX:
        return &indexes;
    case OBJECT_FUNCTION:
        return &functions;
    case OBJECT_PROCESSOR:
        return lists ? &processors : &processor;
    case OBJECT_QUERY:
        return lists ? &queries : query_listing(statement->aspect);
    default:
        return lists ? &relations : &columns;
    }
}
