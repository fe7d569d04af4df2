/* PostgreSQL's rules: a series of tests, each of which keeps the overloads that score best. Two
 * departures stand in for its many operators on mixed types. An integer matches a wider one
 * exactly, and a REAL that meets another kind of number makes both DOUBLE. */
#include "functions/overload.h"

#include "functions/cast.h"
#include "types/scan.h"

static TypeId declared_type(const Overload *overload, int arg)
{
    return overload->parameters[MIN(arg, overload->parameter_count - 1)];
}

static TypeId actual_type(const Overload *overload, TypeId declared, TypeId given)
{
    if (declared == TYPE_ANY)
        return given == TYPE_UNKNOWN ? TYPE_VARCHAR : given;
    return declared == TYPE_SAME || declared == TYPE_SAME_INTEGER ? overload->same : declared;
}

static TypeId parameter_type(const Choice *choice, const Overload *overload, int arg)
{
    return actual_type(overload, declared_type(overload, arg), choice->args[arg]);
}

static bool find_same(const Choice *choice, Overload *overload)
{
    TypeId same = TYPE_UNKNOWN, fallback = TYPE_VARCHAR;
    bool mixed = false;
    for (int i = 0; i < choice->arg_count; i++) {
        TypeId declared = declared_type(overload, i), given = choice->args[i];
        if (declared == TYPE_SAME_INTEGER)
            fallback = TYPE_INTEGER;
        if ((declared != TYPE_SAME && declared != TYPE_SAME_INTEGER) || given == TYPE_UNKNOWN)
            continue;
        mixed |= same != TYPE_UNKNOWN && same != given;
        if ((declared == TYPE_SAME_INTEGER && !type_is_integer(given)) ||
            !cast_common_type(same, given, &same))
            return false;
    }
    if (same == TYPE_REAL && mixed && !(overload->flags & FUNCTION_VARIADIC))
        same = TYPE_DOUBLE;
    overload->same = same == TYPE_UNKNOWN ? fallback : same;
    return same != TYPE_JSON;
}

void choice_consider(Choice *choice, Overload overload)
{
    if (overload.flags & FUNCTION_VARIADIC ? choice->arg_count < overload.parameter_count
                                           : choice->arg_count != overload.parameter_count)
        return;
    if ((overload.flags & FUNCTION_TYPED_ONLY && choice->args[0] == TYPE_UNKNOWN) ||
        !find_same(choice, &overload))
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
           (given == wanted || (type_is_integer(given) && type_is_integer(wanted)));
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
