/* Finds the columns by which a LINK's inputs meet. */
#include "base/buffer.h"
#include "sql/link/inputs.h"

#define USING_HINT "name the key with USING (...)"

typedef List(size_t) Places;

bool link_is_primary_key(const LinkInput *input, size_t place)
{
    for (int i = 0; input->changelog != NULL && i < input->changelog->key_count; i++)
        if (input->changelog->key_columns[i] == input->range.columns.items[place].column)
            return true;
    return false;
}

static bool is_marked(const LinkInput *input, size_t place)
{
    return link_input_column(input, place)->is_key || link_is_primary_key(input, place);
}

static const char *domain_name(const Planner *planner, int64_t id)
{
    const DomainEntry *domain = snapshot_domain_by_id(planner->context->snapshot, id);
    return domain == NULL ? "" : domain->name;
}

/* The input's columns of a domain: only the marked ones, if there are any. */
static Places places_of_domain(Planner *planner, const LinkInput *input, int64_t id)
{
    Places others = {0}, marked = {0};
    for (size_t i = 0; i < input->range.columns.count; i++) {
        Places *places = is_marked(input, i) ? &marked : &others;
        if (link_input_column(input, i)->domain_id == id)
            list_push_in(planner->arena, places, i);
    }
    return marked.count > 0 ? marked : others;
}

static const char *take_text(Planner *planner, Buffer *buffer)
{
    const char *text = arena_text(planner->arena, buffer_slice(buffer));
    buffer_deinit(buffer);
    return text;
}

static bool add_key(Planner *planner, LinkInput *input, const Places *places, int position)
{
    if (places->count == 1) {
        list_push_in(planner->arena, &input->keys, (int)places->items[0]);
        return true;
    }
    Buffer names = {0};
    list_each (place, places)
        buffer_printf(&names, "%s\"%s\"", names.length > 0 ? " or " : "",
                      input->range.columns.items[*place].name);
    planner_fail(planner, position, SQLSTATE_AMBIGUOUS_COLUMN,
                 "the key of LINK is ambiguous: in \"%s\" it could be column %s", input->range.name,
                 take_text(planner, &names));
    return error_hint(planner->err, "mark just one of them KEY, or select just one in a subquery");
}

static bool is_candidate(Planner *planner, const LinkInputs *inputs, int64_t domain_id)
{
    bool marked = false;
    list_each (input, inputs) {
        Places places = places_of_domain(planner, input, domain_id);
        if (places.count == 0)
            return false;
        marked |= is_marked(input, places.items[0]);
    }
    return marked;
}

static void write_domains(const Planner *planner, const LinkInput *input, Buffer *out)
{
    buffer_printf(out, "%s%s has", out->length > 0 ? "; " : "", input->range.name);
    size_t start = out->length;
    for (size_t i = 0; i < input->range.columns.count; i++) {
        int64_t id = link_input_column(input, i)->domain_id;
        if (id != 0)
            buffer_printf(out, "%s %s (column %s%s)", out->length > start ? "," : "",
                          domain_name(planner, id), input->range.columns.items[i].name,
                          is_marked(input, i) ? ", a key" : "");
    }
    if (out->length == start)
        buffer_append_text(out, " no domain");
}

static bool refuse_candidates(Planner *planner, const LinkInputs *inputs,
                              const CatalogIds *candidates, int position)
{
    Buffer list = {0};
    list_each (id, candidates)
        buffer_printf(&list, "%s\"%s\"", list.length > 0 ? " or " : "", domain_name(planner, *id));
    if (candidates->count > 0) {
        planner_fail(planner, position, SQLSTATE_AMBIGUOUS_COLUMN,
                     "the key of LINK is ambiguous: it could be domain %s",
                     take_text(planner, &list));
        return error_hint(planner->err, USING_HINT);
    }
    list_each (input, inputs)
        write_domains(planner, input, &list);
    planner_fail(planner, position, SQLSTATE_UNDEFINED_COLUMN, "LINK finds no key: %s",
                 take_text(planner, &list));
    error_format_detail(planner->err, "the key is the one domain that every input has, and that at "
                                      "least one marks KEY or PRIMARY KEY");
    return error_hint(planner->err, USING_HINT);
}

static bool infer_key(Planner *planner, const LinkInputs *inputs, int position)
{
    const LinkInput *first = &list_at(inputs, 0);
    CatalogIds candidates = {0};
    for (size_t i = 0; i < first->range.columns.count; i++) {
        int64_t id = link_input_column(first, i)->domain_id;
        if (id != 0 && !catalog_ids_hold(&candidates, id) && is_candidate(planner, inputs, id))
            list_push_in(planner->arena, &candidates, id);
    }
    if (candidates.count != 1)
        return refuse_candidates(planner, inputs, &candidates, position);
    list_each (input, inputs) {
        Places places = places_of_domain(planner, input, candidates.items[0]);
        if (!add_key(planner, input, &places, input->position))
            return false;
    }
    return true;
}

/* The columns of that name, or else those of a domain of that name. */
static Places places_named(Planner *planner, const LinkInput *input, const char *name)
{
    Places places = {0};
    for (size_t i = 0; i < input->range.columns.count; i++)
        if (strcmp(input->range.columns.items[i].name, name) == 0)
            list_push_in(planner->arena, &places, i);
    for (size_t i = 0; places.count == 0 && i < input->range.columns.count; i++) {
        int64_t id = link_input_column(input, i)->domain_id;
        if (id != 0 && strcmp(domain_name(planner, id), name) == 0)
            places = places_of_domain(planner, input, id);
    }
    return places;
}

static bool add_named_key(Planner *planner, LinkInput *input, const Name *name)
{
    Places places = places_named(planner, input, name->name);
    if (places.count == 0)
        return planner_fail(planner, name->position, SQLSTATE_UNDEFINED_COLUMN,
                            "\"%s\" in USING is neither a column of \"%s\" nor the domain of one",
                            name->name, input->range.name);
    list_each (key, &input->keys)
        if ((size_t)*key == places.items[0])
            return planner_fail(planner, name->position, SQLSTATE_DUPLICATE_COLUMN,
                                "column \"%s\" appears more than once in USING",
                                input->range.columns.items[*key].name);
    return add_key(planner, input, &places, name->position);
}

bool link_find_keys(Planner *planner, const From *from, const LinkInputs *inputs)
{
    if (from->link.using.count == 0)
        return infer_key(planner, inputs, from->name.position);
    list_each (name, &from->link.using)
        list_each (input, inputs)
            if (!add_named_key(planner, input, name))
                return false;
    return true;
}
