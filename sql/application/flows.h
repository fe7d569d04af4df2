/* A pipeline's flows, as one graph without cycles. Thread: any.
 *
 *   flow  = chain { "|" chain }      chain = set ">>" set { ">>" set }      set = name { "&" name }
 */
#pragma once

#include "sql/planner.h"

#define FLOW_PREFIX "flow."
#define DEFAULT_FLOW_PROPERTY "default.flow"

typedef uint64_t FlowSet; /* A bit for each of the graph's `names`. */

typedef struct FlowEdge {
    struct FlowNode *from;
    FlowSet flows;
} FlowEdge;

typedef struct FlowNode {
    Name name;                /* As first written. Its position is that flow's. */
    const Relation *relation; /* One of these two is set. */
    const FunctionEntry *processor;
    List(FlowEdge) inputs;
    FlowSet leaving; /* The flows that have an edge from it. */
    size_t place;    /* Among the graph's nodes. */
} FlowNode;

typedef List(FlowNode *) FlowNodes;

typedef struct FlowGraph {
    List(const char *) names;
    int default_flow;
    FlowNodes nodes; /* Each after its inputs. */
} FlowGraph;

extern const PropertySpec flow_properties[];

/* Lives in the context's arena. */
MUST_CHECK bool flow_graph_read(const PlanContext *context, const Statement *pipeline,
                                FlowGraph *out, Error *err);
