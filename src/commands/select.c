/* SELECT, COPY TO and FLUSH. */
#include "commands/pg_catalog/pg_catalog.h"
#include "commands/result.h"
#include "commands/session_state.h"
#include "commands/staleness.h"

static bool analyse_query(Analysis *analysis, const Select *select, Error *err)
{
    if (!analysis_keep_plan(analysis, plan_select(&analysis->context, select, err), err))
        return false;
    analysis_gives_rows(analysis, analysis->plan->columns, analysis->plan->column_count);
    analysis->description.attributes = pg_catalog_attributes(&analysis->context, analysis->plan);
    analysis->description.continuous = analysis->plan->continuous;
    analysis->description.change_key = analysis->plan->change_key;
    return true;
}

static bool deliver_as_copy(Analysis *analysis, const Properties *options, Error *err)
{
    analysis->description.delivery = DELIVERY_COPY_OUT;
    return copy_format_from_options(options, &analysis->description.copy, err);
}

/* psql shows no row of an ordinary result before its end, but prints a COPY as it comes. */
static bool wants_copy(const Analysis *analysis, const Settings *settings, bool has_limit)
{
    if (!analysis->simple || !analysis->description.continuous)
        return false;
    if (settings_is(settings, SETTING_STREAM_DELIVERY, "auto"))
        return !has_limit && settings_is(settings, SETTING_APPLICATION_NAME, "psql");
    return settings_is(settings, SETTING_STREAM_DELIVERY, "copy");
}

bool analysis_choose_delivery(Analysis *analysis, const Session *session, bool has_limit,
                              Error *err)
{
    if (!wants_copy(analysis, &session->settings, has_limit))
        return true;
    Properties options = {0};
    properties_set(&options, &analysis->arena, "header", "true");
    return deliver_as_copy(analysis, &options, err);
}

static bool analyse_select(Analysis *analysis, const Session *session, Error *err)
{
    const Select *select = analysis->statement->select;
    return analyse_query(analysis, select, err) &&
           analysis_choose_delivery(analysis, session, select->limit != NULL, err);
}

/* Copying a relation by name is an export, so it ends. */
static bool analyse_copy_to(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Statement *copy = analysis->statement;
    Select select = *copy->select;
    if (copy->name.name != NULL)
        select.emit = EMIT_CLAUSE_SNAPSHOT;
    return analyse_query(analysis, &select, err) &&
           deliver_as_copy(analysis, &copy->properties, err);
}

static Progress step_select(Execution *execution, Output *out, Error *err)
{
    if (execution->result == NULL)
        execution->result = result_open(execution, execution->encoder);
    return result_next(execution->result, out, err);
}

static Progress step_flush(Execution *execution, Output *out, Error *err)
{
    if (execution->result == NULL)
        execution->result = result_open_flush(execution);
    Progress progress = result_next(execution->result, out, err);
    if (progress == PROGRESS_DONE)
        staleness_warn_of_errored(execution->session);
    return progress;
}

#define SELECTS .flags = COMMAND_COUNTS_ROWS | COMMAND_JOINS_WRITES, .step = step_select

const Command select_command = {"SELECT", SELECTS, .analyse = analyse_select};
const Command copy_to_command = {"COPY", SELECTS, .analyse = analyse_copy_to};
const Command flush_command = {.tag = "FLUSH", .step = step_flush};
