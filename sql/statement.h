/* What the planners of whole statements share. */
#pragma once

#include "sql/select.h"

/* planner.c */
MUST_CHECK bool statement_begin(Planner *planner, const PlanContext *context, Target target,
                                const Select *select, Error *err);
/* The outermost SELECT, as a snapshot or a continuous query. */
Node *statement_result(Planner *planner, const Destination *destination);
Node *statement_drop_hidden(Planner *planner, const Node *result);
Plan *statement_finish(Planner *planner, Node *root, int column_count);
/* Again, after more has been bound for a finished plan. */
void statement_settle_parameters(Planner *planner, Plan *plan);

/* sink.c. The sink's full row, then the result's stamp if it has one. */
Node *sink_fit(Planner *planner, const Node *result, const Destination *destination);
/* A persistent query into a topic. `time_column` is the sink's, or -1. */
Plan *sink_finish_topic(Planner *planner, const Node *result, const Destination *destination,
                        int time_column, bool discards);
/* -1 if the properties name none. */
MUST_CHECK bool sink_named_time_column(const Relation *relation, const Properties *properties,
                                       int *column, Error *err);
/* Whether the column is what the rows' event time comes from. */
bool sink_is_event_time(const Node *rows, int column);

/* create.c. INSERT, or CREATE ... AS for a relation that it has made. */
const Plan *plan_writer(const PlanContext *context, const Statement *statement,
                        const Relation *sink, bool sink_discards, Error *err);

/* partition.c. Refuses the statement's PARTITION BY, if it has one, unless it `writes_stream`. */
MUST_CHECK bool partition_check_allowed(Planner *planner, bool writes_stream);
/* The key of the records that the result becomes, once sink_fit() has accepted it. */
MUST_CHECK bool partition_sink_key(Planner *planner, const Node *result,
                                   const Destination *destination, RecordKey *out);

/* values.c */
bool values_have_subquery(const AstRows *rows);
/* The value as it is stored in the sink's column. */
SelectItem values_assigned(Planner *planner, const Column *column, const Ast *value);
/* INSERT's VALUES as a SELECT for each row, where subqueries can be planned. */
const Select *values_as_query(Planner *planner, const Select *values,
                              const Destination *destination);

/* scan.c. All that a table's topic holds, as its latest row for each key. */
Node *scan_table_topic(Planner *planner, const Relation *table);
