#include "sql/application/flows.h"

#include "base/suggest.h"
#include "sql/lexer.h"
#include "sql/process/process.h"

#define MAX_FLOWS 64
#define MAX_NODES 200
#define UNPLACED SIZE_MAX

const PropertySpec flow_properties[] = {
    {FLOW_PREFIX, PROPERTY_TEXT, .summary = "A named flow: a >> b & c | b >> d."},
    {DEFAULT_FLOW_PROPERTY, PROPERTY_TEXT, .summary = "The flow that records start in."},
    {0},
};

typedef struct FlowReader {
    const PlanContext *context;
    Error *err;
    FlowNodes nodes; /* In order of appearance. */
    FlowSet flow;    /* The one being read, as are the next three. */
    const Property *property;
    Lexer lexer;
    Token token;
} FlowReader;

static bool advance(FlowReader *reader)
{
    return lexer_next(&reader->lexer, &reader->token, reader->err);
}

static bool is_at(const FlowReader *reader, const char *symbol)
{
    return reader->token.kind != TOKEN_ID && reader->token.kind != TOKEN_STRING &&
           reader->token.kind != TOKEN_END_OF_INPUT && token_is(reader->token, symbol);
}

static bool expect(FlowReader *reader, const char *expected)
{
    if (reader->token.kind == TOKEN_END_OF_INPUT)
        return error_set(reader->err, SQLSTATE_SYNTAX_ERROR, "expected %s at its end", expected);
    return error_set(reader->err, SQLSTATE_SYNTAX_ERROR, "expected %s at \"%s\"", expected,
                     reader->token.text);
}

static bool read_name(FlowReader *reader, Name *name)
{
    *name = (Name){.position = reader->property->position};
    do {
        if (name->name != NULL && !advance(reader))
            return false;
        if (reader->token.kind != TOKEN_ID || name->database != NULL)
            return expect(reader, "a stream or a processor");
        name->database = name->schema;
        name->schema = name->name;
        name->name = reader->token.text;
        if (!advance(reader))
            return false;
    } while (is_at(reader, "."));
    return true;
}

static bool resolve_node(FlowReader *reader, FlowNode *node)
{
    Error *err = reader->err;
    Error no_processor;
    node->relation = resolve_relation(reader->context, &node->name, err);
    node->processor = resolve_processor(reader->context, &node->name, &no_processor);
    if (node->relation != NULL && node->processor != NULL)
        return error_set(err, SQLSTATE_AMBIGUOUS_COLUMN,
                         "\"%s\" is both a relation and a processor", node->name.name);
    if (node->relation != NULL || node->processor != NULL)
        return true;
    if (!error_is(err, SQLSTATE_UNDEFINED_TABLE))
        return false;
    Error nearest = no_processor.hint[0] != '\0' ? no_processor : *err;
    error_set(err, SQLSTATE_UNDEFINED_OBJECT, "node \"%s\" is neither a stream nor a processor",
              node->name.name);
    return nearest.hint[0] != '\0' && error_hint(err, "%s", nearest.hint);
}

static FlowNode *read_node(FlowReader *reader)
{
    FlowNode found = {.place = UNPLACED};
    if (!read_name(reader, &found.name) || !resolve_node(reader, &found))
        return NULL;
    list_each (node, &reader->nodes)
        if ((*node)->relation == found.relation && (*node)->processor == found.processor)
            return *node;
    if (reader->nodes.count == MAX_NODES) {
        error_set(reader->err, SQLSTATE_TOO_COMPLEX, "a pipeline can have at most %d nodes",
                  MAX_NODES);
        return NULL;
    }
    FlowNode *node = arena_copy(reader->context->arena, &found, sizeof found);
    list_push_in(reader->context->arena, &reader->nodes, node);
    return node;
}

static bool read_set(FlowReader *reader, FlowNodes *set)
{
    *set = (FlowNodes){0};
    do {
        FlowNode *node = set->count == 0 || advance(reader) ? read_node(reader) : NULL;
        if (node == NULL)
            return false;
        list_each (earlier, set)
            if (*earlier == node)
                return error_set(reader->err, SQLSTATE_DUPLICATE_OBJECT,
                                 "\"%s\" is joined with itself", node->name.name);
        list_push_in(reader->context->arena, set, node);
    } while (is_at(reader, "&"));
    return true;
}

static void add_edge(FlowReader *reader, FlowNode *from, FlowNode *to)
{
    from->leaving |= reader->flow;
    list_each (edge, &to->inputs) {
        if (edge->from == from) {
            edge->flows |= reader->flow;
            return;
        }
    }
    list_push_in(reader->context->arena, &to->inputs, ((FlowEdge){from, reader->flow}));
}

static bool read_chain(FlowReader *reader)
{
    FlowNodes before, after;
    if (!advance(reader) || !read_set(reader, &before))
        return false;
    if (!is_at(reader, ">>"))
        return expect(reader, "\">>\"");
    for (; is_at(reader, ">>"); before = after) {
        if (!advance(reader) || !read_set(reader, &after))
            return false;
        list_each (from, &before)
            list_each (to, &after)
                add_edge(reader, *from, *to);
    }
    return true;
}

static bool read_chains(FlowReader *reader)
{
    do {
        if (!read_chain(reader))
            return false;
    } while (is_at(reader, "|"));
    return reader->token.kind == TOKEN_END_OF_INPUT || expect(reader, "\">>\", \"&\" or \"|\"");
}

static bool read_flow(FlowReader *reader, const Property *property, FlowGraph *graph)
{
    Arena *arena = reader->context->arena;
    const char *name = property->name + strlen(FLOW_PREFIX);
    if (graph->names.count == MAX_FLOWS)
        return error_set(reader->err, SQLSTATE_TOO_COMPLEX, "a pipeline can have at most %d flows",
                         MAX_FLOWS);
    reader->flow = (FlowSet)1 << graph->names.count;
    reader->property = property;
    reader->lexer = (Lexer){.sql = slice_of(property->value), .arena = arena};
    list_push_in(arena, &graph->names, arena_strdup(arena, name));
    if (read_chains(reader))
        return true;
    reader->err->position = property->position;
    return error_prefix(reader->err, "flow \"%s\"", name);
}

static bool choose_default(const Statement *pipeline, FlowGraph *graph, Error *err)
{
    const char *name = properties_text(&pipeline->properties, DEFAULT_FLOW_PROPERTY, NULL);
    if (graph->names.count == 0) {
        error_set(err, SQLSTATE_INVALID_DEFINITION, "a pipeline needs a flow");
        return error_hint(err, "add 'flow.main' = 'source >> processor >> sink'");
    }
    if (name == NULL)
        return graph->names.count == 1 ||
               error_set(err, SQLSTATE_INVALID_DEFINITION,
                         "a pipeline with several flows needs '" DEFAULT_FLOW_PROPERTY "'");
    Suggestion suggestion = {.typed = name};
    for (; (size_t)graph->default_flow < graph->names.count; graph->default_flow++) {
        if (strcmp(graph->names.items[graph->default_flow], name) == 0)
            return true;
        suggestion_consider(&suggestion, graph->names.items[graph->default_flow]);
    }
    error_set(err, SQLSTATE_UNDEFINED_OBJECT, "the default flow \"%s\" does not exist", name);
    suggestion_hint(&suggestion, err);
    return false;
}

/* The nodes that the search has come through, against the edges. */
typedef struct Trail {
    const FlowNode *node;
    const struct Trail *reader;
} Trail;

static bool refuse_cycle(FlowReader *reader, const Trail *trail)
{
    const char *path = trail->node->name.name;
    const Trail *at = trail;
    do {
        at = at->reader;
        path = arena_printf(reader->context->arena, "%s >> %s", path, at->node->name.name);
    } while (at->node != trail->node);
    error_set(reader->err, SQLSTATE_INVALID_DEFINITION, "the flows form a cycle: %s", path);
    return error_at(reader->err, trail->node->name.position);
}

static bool place_node(FlowReader *reader, FlowNode *node, const Trail *from, FlowGraph *graph)
{
    if (node->place != UNPLACED)
        return true;
    Trail trail = {node, from};
    for (const Trail *at = from; at != NULL; at = at->reader)
        if (at->node == node)
            return refuse_cycle(reader, &trail);
    list_each (edge, &node->inputs)
        if (!place_node(reader, edge->from, &trail, graph))
            return false;
    node->place = graph->nodes.count;
    list_push_in(reader->context->arena, &graph->nodes, node);
    return true;
}

bool flow_graph_read(const PlanContext *context, const Statement *pipeline, FlowGraph *out,
                     Error *err)
{
    FlowReader reader = {context, err};
    *out = (FlowGraph){0};
    list_each (property, &pipeline->properties)
        if (strncmp(property->name, FLOW_PREFIX, strlen(FLOW_PREFIX)) == 0 &&
            !read_flow(&reader, property, out))
            return false;
    list_each (node, &reader.nodes)
        if (!place_node(&reader, *node, NULL, out))
            return false;
    return choose_default(pipeline, out, err);
}
