/* A PLAN_LINK over a union of its inputs, each padded to the same columns; and above it a
 * projection that names them. So filters on the key and unused columns go down as they do anywhere
 * else. */
#include "sql/link/link.h"

#include "sql/coerce.h"
#include "sql/link/inputs.h"
#include "sql/link/plan.h"
#include "sql/relational/correlation.h"
#include "sql/relational/logic.h"
#include "sql/relational/query.h"
#include "sql/time/nodes.h"
#include "sql/tracing.h"
#include "sql/unsupported.h"

/* One column of the link. */
typedef struct Slot {
    Column column;
    int owner;
    const Expr **values; /* For each input; NULL where it is padded. */
} Slot;

typedef struct Linking {
    Planner *planner;
    const From *from;
    LinkInputs inputs;
    List(Slot) slots; /* The keys, the fixed columns, what tells of the event, and the rest. */
    int key_count, first_kept;
} Linking;

static bool check_input(Linking *self, const From *from, const Scope *scope)
{
    int position = from->name.position;
    Planner *planner = self->planner;
    const char *name = list_at(&scope->ranges, 0).name;
    if (name == NULL || (from->kind == FROM_JOIN && from->alias.name == NULL)) {
        planner_fail(planner, position, SQLSTATE_SYNTAX_ERROR, "each input of LINK needs a name");
        return error_hint(planner->err, "add an alias");
    }
    list_each (earlier, &self->inputs)
        if (strcmp(earlier->range.name, name) == 0)
            return planner_fail(planner, position, SQLSTATE_DUPLICATE_ALIAS,
                                "table name \"%s\" specified more than once", name);
    if (correlation_ids(planner, scope->node).count > 0)
        return refuse_feature("LINK over rows that depend on an outer query", position,
                              planner->err);
    if (!scope->node->reads_view &&
        (scope->node->plan.append_only || scope->node->plan.kind == PLAN_UPSERT))
        return true;
    planner_fail(planner, position, SQLSTATE_WRONG_OBJECT,
                 "cannot link \"%s\", which is no sequence of events", name);
    return error_hint(planner->err, "LINK takes streams, changelogs and append-only queries over "
                                    "streams; JOIN tables and views to its result");
}

static bool add_input(Linking *self, const From *from, const Reach *reach)
{
    Scope scope;
    if (!from_plan(self->planner, from, reach, &scope) || !check_input(self, from, &scope))
        return false;
    LinkInput input = {scope.ranges.items[0], from->name.position, scope.node};
    if (scope.node->plan.kind == PLAN_UPSERT) {
        input.node = node_input(scope.node);
        input.node->ttl_us = scope.node->ttl_us;
        input.changelog = input.node->plan.scan.relation;
    }
    list_push_in(self->planner->arena, &self->inputs, input);
    return true;
}

static Slot *add_slot(Linking *self, Column column, int owner)
{
    Arena *arena = self->planner->arena;
    Slot slot = {column, owner, .values = ARENA_ARRAY(arena, const Expr *, self->inputs.count)};
    list_push_in(arena, &self->slots, slot);
    return &self->slots.items[self->slots.count - 1];
}

static const Expr *value_at(Planner *planner, const LinkInput *input, size_t place)
{
    return node_column(planner, input->node, input->range.columns.items[place].column);
}

static bool add_key_slot(Linking *self, int key)
{
    Planner *planner = self->planner;
    const LinkInput *inputs = self->inputs.items;
    Column column = *link_input_column(inputs, inputs->keys.items[key]);
    column.name = inputs->range.columns.items[inputs->keys.items[key]].name;
    column.is_key = true;
    list_each (input, &self->inputs) {
        const Column *own = link_input_column(input, input->keys.items[key]);
        column.domain_id = own->domain_id == column.domain_id ? own->domain_id : 0;
        column.type = type_equals(column.type, own->type) ? column.type : (Type){column.type.id};
        if (!coerce_widen(planner, &column.type.id,
                          value_at(planner, input, input->keys.items[key]), "LINK",
                          input->position))
            return false;
    }
    Slot *slot = add_slot(self, column, LINK_EVENT);
    for (size_t i = 0; i < self->inputs.count; i++) {
        const Expr *value =
            coerce(planner, value_at(planner, &inputs[i], inputs[i].keys.items[key]), column.type,
                   CAST_IMPLICIT, inputs[i].position);
        if (value == NULL ||
            !coerce_check_comparable(planner, value, "equality", inputs[i].position))
            return false;
        slot->values[i] = logic_relabel(planner, value, column.type);
    }
    return true;
}

/* A tombstone has only the primary key, so it can be linked by nothing else. */
static bool passes_tombstones(const LinkInput *input)
{
    bool by_key =
        input->changelog != NULL && (size_t)input->changelog->key_count == input->keys.count;
    list_each (key, &input->keys)
        by_key &= link_is_primary_key(input, (size_t)*key);
    return by_key;
}

static void add_fixed_slots(Linking *self)
{
    Planner *planner = self->planner;
    const Expr **numbers =
        add_slot(self, (Column){"link_input", {TYPE_BIGINT}}, LINK_EVENT)->values;
    const Expr **times =
        add_slot(self, (Column){"event_time", {TYPE_TIMESTAMP}}, LINK_EVENT)->values;
    for (size_t i = 0; i < self->inputs.count; i++) {
        const Node *node = self->inputs.items[i].node;
        int stamp = node_find_role(node, ROLE_STAMP);
        numbers[i] = logic_bigint(planner, (int64_t)i);
        times[i] = stamp < 0 ? NULL : node_column(planner, node, stamp);
    }
}

/* So that rowid() and its kin tell of the event that gave a row. Keys differ in type. */
static bool add_record_slot(Linking *self, RecordPart part)
{
    Planner *planner = self->planner;
    list_each (input, &self->inputs)
        if (part == RECORD_KEY ||
            input->range.record_columns[part == RECORD_SUBTYPE ? RECORD_TYPE : part] == 0)
            return true;
    Slot *slot = add_slot(self, (Column){record_part_names[part], {TYPE_VARCHAR}}, LINK_EVENT);
    for (size_t i = 0; i < self->inputs.count; i++) {
        const LinkInput *input = &self->inputs.items[i];
        if (input->range.record_columns[part] == 0)
            continue;
        const Expr *value =
            node_column(planner, input->node, input->range.record_columns[part] - 1);
        if (part == RECORD_SUBTYPE && (value = coerce(planner, value, slot->column.type,
                                                      CAST_EXPLICIT, input->position)) == NULL)
            return false;
        slot->column.type = value->type;
        slot->values[i] = value;
    }
    return true;
}

static void add_trace_slot(Linking *self)
{
    Slot *slot = add_slot(self, (Column){TRACE_BASIS_NAME, {TYPE_VARBINARY}}, LINK_EVENT);
    for (size_t i = 0; i < self->inputs.count; i++)
        slot->values[i] = tracing_basis(self->planner, self->inputs.items[i].node);
}

/* Its place among the input's keys, or -1. */
static int key_at(const LinkInput *input, size_t place)
{
    list_each (key, &input->keys)
        if ((size_t)*key == place)
            return (int)(key - input->keys.items);
    return -1;
}

static void add_kept_slots(Linking *self, int owner)
{
    const LinkInput *input = &self->inputs.items[owner];
    for (size_t i = 0; i < input->range.columns.count; i++) {
        if (key_at(input, i) >= 0)
            continue;
        const Column *own = link_input_column(input, i);
        Column column = {input->range.columns.items[i].name, own->type,
                         .domain_id = own->domain_id};
        add_slot(self, column, owner)->values[owner] = value_at(self->planner, input, i);
    }
}

static bool is_visible(const Linking *self, size_t slot)
{
    return (int)slot < self->key_count || (int)slot >= self->first_kept;
}

static bool add_slots(Linking *self)
{
    self->key_count = (int)list_at(&self->inputs, 0).keys.count;
    for (int key = 0; key < self->key_count; key++)
        if (!add_key_slot(self, key))
            return false;
    add_fixed_slots(self);
    for (RecordPart part = 0; part < RECORD_PART_COUNT; part++)
        if (!add_record_slot(self, part))
            return false;
    if (tracing_is_on(self->planner))
        add_trace_slot(self);
    self->first_kept = (int)self->slots.count;
    for (size_t i = 0; i < self->inputs.count; i++)
        add_kept_slots(self, (int)i);
    int position = self->from->name.position;
    if ((int)self->slots.count - self->first_kept + self->key_count > MAX_COLUMNS)
        return planner_fail(self->planner, position, SQLSTATE_TOO_MANY_COLUMNS,
                            "LINK can give at most %d columns", MAX_COLUMNS);
    return select_charge_columns(self->planner, self->slots.count * self->inputs.count, position);
}

/* The query's comes first, since that is the one that ALTER QUERY changes. */
static bool choose_ttl(const Linking *self, int64_t *ttl_us)
{
    Planner *planner = self->planner;
    const Properties *altered = planner->context->query_properties;
    bool all_expire = true;
    *ttl_us = 0;
    list_each (input, &self->inputs) {
        all_expire &= input->node->ttl_us > 0;
        *ttl_us = all_expire ? MAX(*ttl_us, input->node->ttl_us) : 0;
    }
    bool ok = source_options_ttl(&self->from->properties, ttl_us, planner->err) &&
              source_options_ttl(&planner->outermost->query_properties, ttl_us, planner->err) &&
              (altered == NULL || source_options_ttl(altered, ttl_us, planner->err));
    *ttl_us = planner->continuous ? *ttl_us : 0;
    return ok;
}

static Node *pad_inputs(const Linking *self)
{
    Planner *planner = self->planner;
    Node **arms = ARENA_ARRAY(planner->arena, Node *, self->inputs.count);
    for (size_t i = 0; i < self->inputs.count; i++) {
        Outputs outputs = {0};
        list_each (slot, &self->slots)
            outputs_add(planner, &outputs, slot->values[i] ?: expr_null(planner, slot->column.type),
                        slot->column.name);
        arms[i] = node_project(planner, self->inputs.items[i].node, &outputs);
    }
    return node_union(planner, arms, self->inputs.count);
}

static PlanShape shape_of(const Linking *self, const LinkPlan *plan)
{
    Planner *planner = self->planner;
    Buffer summary = {0};
    list_each (input, &self->inputs)
        buffer_printf(&summary, "%s %s",
                      summary.length == 0 ? "Link"
                      : plan->needs_all   ? " &"
                                          : " |",
                      input->range.name);
    for (int i = 0; i < self->key_count; i++)
        buffer_printf(&summary, "%s %s", i == 0 ? " by" : ",", self->slots.items[i].column.name);
    PlanShape shape = {
        .own_count = self->key_count + LINK_FIXED_COLUMN_COUNT,
        .passes_input = true,
        .partition_count = self->key_count,
        .meaning = meaning_add(plan->needs_all, (uint64_t)plan->input_count),
        .summary = arena_text(planner->arena, buffer_slice(&summary)),
        .bound =
            plan->ttl_us == 0
                ? "each input's latest row for each id, never dropped"
                : arena_printf(planner->arena,
                               "each input's latest row for each id, until %s after its last event",
                               time_duration_text(planner, plan->ttl_us)),
    };
    buffer_deinit(&summary);
    return shape;
}

static Node *make_link(const Linking *self, int64_t ttl_us)
{
    Planner *planner = self->planner;
    Node *node = node_adding(planner, PLAN_LINK, pad_inputs(self), NULL, 0);
    int *owners = ARENA_ARRAY(planner->arena, int, self->slots.count);
    Column *columns = ARENA_ARRAY(planner->arena, Column, self->slots.count);
    for (size_t i = 0; i < self->slots.count; i++) {
        owners[i] = self->slots.items[i].owner;
        columns[i] = self->slots.items[i].column;
        columns[i].not_null = false;
    }
    bool *deletes = ARENA_ARRAY(planner->arena, bool, self->inputs.count);
    for (size_t i = 0; i < self->inputs.count; i++)
        deletes[i] = passes_tombstones(&self->inputs.items[i]);
    if (tracing_is_on(planner))
        node->roles[self->first_kept - 1] = ROLE_TRACE;
    LinkPlan plan = {(int)self->inputs.count,
                     self->key_count,
                     self->from->link.needs_all,
                     owners,
                     deletes,
                     ttl_us};
    node->plan.link = arena_copy(planner->arena, &plan, sizeof plan);
    node->plan.columns = columns;
    node->plan.append_only = true;
    node->plan.shape = shape_of(self, &plan);
    node->ttl_us = 0;
    node->revises = false;
    return node;
}

static const char *result_name(const Linking *self, const Slot *slot)
{
    list_each (other, &self->slots)
        if (slot->owner != LINK_EVENT && other->owner != slot->owner &&
            is_visible(self, (size_t)(other - self->slots.items)) &&
            strcmp(other->column.name, slot->column.name) == 0)
            return arena_printf(self->planner->arena, "%s_%s",
                                self->inputs.items[slot->owner].range.name, slot->column.name);
    return slot->column.name;
}

static Node *name_result(const Linking *self, const Node *link)
{
    Planner *planner = self->planner;
    Outputs outputs = {0};
    for (size_t i = 0; i < self->slots.count; i++)
        if (is_visible(self, i))
            outputs_add(planner, &outputs, node_column(planner, link, (int)i),
                        result_name(self, &self->slots.items[i]));
    int visible_count = (int)outputs.count;
    for (int i = self->key_count + LINK_TIME_COLUMN; i < self->first_kept; i++)
        outputs_add(planner, &outputs, node_column(planner, link, i), link->plan.columns[i].name);
    Node *result = node_project(planner, link, &outputs);
    result->visible_count = visible_count;
    return result;
}

/* Lets `input.column` find a column under the name that it had. */
static void add_input_ranges(const Linking *self, Scope *scope)
{
    Arena *arena = self->planner->arena;
    int next = self->key_count;
    list_each (input, &self->inputs) {
        Range range = {input->range.name, input->range.relation};
        for (size_t i = 0; i < input->range.columns.count; i++) {
            int key = key_at(input, i);
            ScopeColumn column = {input->range.columns.items[i].name, key >= 0 ? key : next++,
                                  true};
            list_push_in(arena, &range.columns, column);
        }
        list_push_in(arena, &scope->ranges, range);
    }
}

bool link_plan(Planner *planner, const From *from, const Reach *reach, Scope *scope)
{
    Linking self = {planner, from};
    list_each (input, &from->link.inputs)
        if (!add_input(&self, *input, reach))
            return false;
    int64_t ttl_us;
    if (!link_find_keys(planner, from, &self.inputs) || !add_slots(&self) ||
        !choose_ttl(&self, &ttl_us) ||
        !scope_init(planner, scope, name_result(&self, make_link(&self, ttl_us)), from->name.name,
                    &from->alias, from->name.position))
        return false;
    if (from->alias.name == NULL)
        add_input_ranges(&self, scope);
    return true;
}
