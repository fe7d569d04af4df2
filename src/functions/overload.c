/* PostgreSQL's rules: a series of tests, each of which keeps the overloads that score best. Two
 * departures stand in for its many operators on mixed types. An integer matches a wider one
 * exactly, and a REAL that meets another kind of number makes both DOUBLE. */
#include "functions/overload.h"

#include "functions/cast.h"
#include "types/nested.h"
#include "types/scan.h"

static TypeId declared_type(const Overload *overload, int arg)
{
    int count = overload->parameter_count;
    if (arg >= count && overload->flags & FUNCTION_PAIRS)
        return overload->parameters[count - 2 + (arg - count) % 2];
    return overload->parameters[MIN(arg, count - 1)];
}

static TypeId actual_type(const Overload *overload, TypeId declared, TypeId given)
{
    switch ((int)declared) {
    case TYPE_ANY:
        return given == TYPE_UNKNOWN ? TYPE_VARCHAR : given;
    case TYPE_SAME:
    case TYPE_SAME_INTEGER:
    case TYPE_ELEMENT:
        return overload->same;
    case TYPE_SAME_ARRAY:
    case TYPE_ELEMENTS: /* A vector keeps its subscripts, unless an array is made of it. */
        return type_is_vector(given) && overload->result != declared &&
                       nested_part_type(given, 0).id == overload->same
                   ? given
                   : overload->elements;
    case TYPE_KEY:
        return overload->key;
    case TYPE_KEYS:
        return overload->keys;
    case TYPE_ENTRIES:
        return overload->entries;
    case TYPE_TEXTS:
        return nested_scalar_array(TYPE_VARCHAR);
    default:
        return declared;
    }
}

static TypeId parameter_type(const Choice *choice, const Overload *overload, int arg)
{
    return actual_type(overload, declared_type(overload, arg), choice->args[arg]);
}

/* A polymorphic type, as the arguments narrow it down. */
typedef struct Variable {
    TypeId type;
    bool mixed;
} Variable;

static bool widen(Variable *variable, TypeId given)
{
    variable->mixed |= variable->type != TYPE_UNKNOWN && variable->type != given;
    return cast_common_type(variable->type, given, &variable->type);
}

static bool unify(TypeId declared, TypeId given, Variable *same, Variable *key)
{
    switch ((int)declared) {
    case TYPE_SAME_INTEGER:
        return type_is_integer(given) && widen(same, given);
    case TYPE_SAME:
    case TYPE_ELEMENT:
        return widen(same, given);
    case TYPE_KEY:
        return widen(key, given);
    case TYPE_SAME_ARRAY:
    case TYPE_ELEMENTS:
    case TYPE_KEYS:
        return nested_kind(given) == NESTED_ARRAY &&
               widen(declared == TYPE_KEYS ? key : same, nested_part_type(given, 0).id);
    case TYPE_ENTRIES:
        return nested_kind(given) == NESTED_MAP && widen(key, nested_part_type(given, 0).id) &&
               widen(same, nested_part_type(given, 1).id);
    default:
        return true;
    }
}

static bool mentions(const Overload *overload, TypeId declared)
{
    for (int i = 0; i < overload->parameter_count; i++) {
        if (overload->parameters[i] == declared)
            return true;
    }
    return overload->result == declared;
}

static bool make_containers(Choice *choice, Overload *overload)
{
    Type same = {overload->same}, key = {overload->key}, elements = {0}, keys = {0}, entries = {0};
    bool has_array = mentions(overload, TYPE_ELEMENTS) || mentions(overload, TYPE_SAME_ARRAY);
    bool ok =
        (!has_array || nested_array_type(same, &elements, choice->err)) &&
        (!mentions(overload, TYPE_KEYS) || nested_array_type(key, &keys, choice->err)) &&
        (!mentions(overload, TYPE_ENTRIES) || nested_map_type(key, same, &entries, choice->err));
    overload->elements = elements.id;
    overload->keys = keys.id;
    overload->entries = entries.id;
    choice->failed |= !ok;
    return ok;
}

/* An untyped argument is never taken for a map; nor, by an operator, for its only array. */
static bool lacks_container(const Choice *choice, const Overload *overload)
{
    bool wants_array = false, has_array = false;
    for (int i = 0; i < choice->arg_count; i++) {
        TypeId declared = declared_type(overload, i);
        bool is_array = declared == TYPE_ELEMENTS || declared == TYPE_SAME_ARRAY;
        if (declared == TYPE_ENTRIES && choice->args[i] == TYPE_UNKNOWN)
            return true;
        wants_array |= is_array;
        has_array |= is_array && choice->args[i] != TYPE_UNKNOWN;
    }
    return wants_array && !has_array && !char_is_letter(choice->name[0]);
}

static bool settle_types(Choice *choice, Overload *overload)
{
    Variable same = {0}, key = {0};
    for (int i = 0; i < choice->arg_count; i++) {
        if (choice->args[i] != TYPE_UNKNOWN &&
            !unify(declared_type(overload, i), choice->args[i], &same, &key))
            return false;
    }
    if (same.type == TYPE_REAL && same.mixed && !(overload->flags & FUNCTION_VARIADIC))
        same.type = TYPE_DOUBLE;
    TypeId fallback = mentions(overload, TYPE_SAME_INTEGER) ? TYPE_INTEGER : TYPE_VARCHAR;
    overload->same = same.type == TYPE_UNKNOWN ? fallback : same.type;
    overload->key = key.type == TYPE_UNKNOWN ? TYPE_VARCHAR : key.type;
    bool compares = mentions(overload, TYPE_SAME) || mentions(overload, TYPE_SAME_ARRAY);
    return !(compares && type_holds_json(same.type)) && !lacks_container(choice, overload) &&
           make_containers(choice, overload);
}

void choice_consider(Choice *choice, Overload overload)
{
    if (overload.flags & FUNCTION_VARIADIC ? choice->arg_count < overload.parameter_count
                                           : choice->arg_count != overload.parameter_count)
        return;
    if ((overload.flags & FUNCTION_TYPED_ONLY && choice->args[0] == TYPE_UNKNOWN) ||
        (overload.flags & FUNCTION_PAIRS &&
         (choice->arg_count - overload.parameter_count) % 2 != 0) ||
        !settle_types(choice, &overload))
        return;
    for (int i = 0; i < choice->arg_count; i++) {
        TypeId given = choice->args[i];
        if (!cast_is_implicit(given, parameter_type(choice, &overload, i)) ||
            (declared_type(&overload, i) == TYPE_REAL && given != TYPE_REAL &&
             given != TYPE_UNKNOWN))
            return;
    }
    INVARIANT(choice->count < MAX_OVERLOADS);
    choice->overloads[choice->count++] = overload;
}

/* The type that a family prefers. It also serves as the family's name. */
static TypeId preferred_type(TypeId type)
{
    if (type_is_number(type))
        return TYPE_DOUBLE;
    return type >= TYPE_DATE && type <= TYPE_TIMESTAMPTZ ? TYPE_TIMESTAMPTZ : type;
}

typedef bool (*Test)(const Choice *choice, const Overload *overload, int arg);

static bool matches_exactly(const Choice *choice, const Overload *overload, int arg)
{
    TypeId given = choice->args[arg], wanted = parameter_type(choice, overload, arg);
    return declared_type(overload, arg) != TYPE_ANY &&
           (given == wanted || (type_is_nested(given) && type_is_nested(wanted)) ||
            (type_is_integer(given) && type_is_integer(wanted)));
}

/* An operator's untyped operand is first taken to be like the other. */
static bool matches_other_operand(const Choice *choice, const Overload *overload, int arg)
{
    return choice->arg_count == 2 && !char_is_letter(choice->name[0]) &&
           choice->args[arg] == TYPE_UNKNOWN && declared_type(overload, arg) != TYPE_ANY &&
           parameter_type(choice, overload, arg) == choice->args[1 - arg];
}

static bool converts_to_preferred(const Choice *choice, const Overload *overload, int arg)
{
    return choice->args[arg] != TYPE_UNKNOWN &&
           (matches_exactly(choice, overload, arg) ||
            declared_type(overload, arg) == preferred_type(choice->args[arg]));
}

static bool takes_untyped_as_text(const Choice *choice, const Overload *overload, int arg)
{
    return choice->args[arg] == TYPE_UNKNOWN && declared_type(overload, arg) == TYPE_VARCHAR;
}

static bool takes_untyped_as_preferred(const Choice *choice, const Overload *overload, int arg)
{
    TypeId wanted = parameter_type(choice, overload, arg);
    return choice->args[arg] == TYPE_UNKNOWN && wanted == preferred_type(wanted);
}

static void keep_best(Choice *choice, Test test)
{
    int best = 0, kept = 0;
    for (int i = 0; i < choice->count; i++) {
        int score = 0;
        for (int arg = 0; arg < choice->arg_count; arg++)
            score += test(choice, &choice->overloads[i], arg);
        if (score > best) {
            best = score;
            kept = 0;
        }
        if (score == best)
            choice->overloads[kept++] = choice->overloads[i];
    }
    choice->count = kept;
}

static bool agree_on_families(const Choice *choice)
{
    for (int i = 1; i < choice->count; i++) {
        for (int arg = 0; arg < choice->arg_count; arg++) {
            if (preferred_type(parameter_type(choice, &choice->overloads[i], arg)) !=
                preferred_type(parameter_type(choice, &choice->overloads[0], arg)))
                return false;
        }
    }
    return true;
}

const void *choice_decide(Choice *choice, TypeId *result)
{
    keep_best(choice, matches_exactly);
    keep_best(choice, matches_other_operand);
    keep_best(choice, converts_to_preferred);
    keep_best(choice, takes_untyped_as_text);
    if (choice->count == 0 || !agree_on_families(choice))
        return NULL;
    keep_best(choice, takes_untyped_as_preferred);
    const Overload *chosen = &choice->overloads[0];
    for (int i = 0; i < choice->arg_count; i++)
        choice->args[i] = parameter_type(choice, chosen, i);
    *result = actual_type(chosen, chosen->result, TYPE_UNKNOWN);
    return chosen->function;
}
