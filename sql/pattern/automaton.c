/* Each occurrence of a variable, with counted quantifiers written out, is a state. Its choices are
 * in the order in which a backtracking matcher would try them, which is the standard's order of
 * preference. As in Perl, an optional iteration that takes no row is its quantifier's last.
 *
 * A part is compiled before the parts that precede it. It gives the states that it can begin with,
 * among which MATCH_ACCEPT stands for "no row: go on with what follows". */
#include "sql/pattern/automaton.h"

#define MAX_PATTERN_SIZE 5000
#define MAX_VARIABLES 250

/* What follows a part. A loop's is known only once its body has been compiled. */
typedef struct Sequel {
    MatchChoices first;
    const struct Sequel *then; /* NULL at the end of the pattern. */
} Sequel;

typedef struct Draft {
    int variable;
    const Sequel *sequel;
} Draft;

typedef struct Compiler {
    Arena *arena;
    const MatchVariables *variables;
    List(Draft) drafts;
    int size;
} Compiler;

static const MatchChoices no_row = {(const int[]){MATCH_ACCEPT}, 1};

int automaton_find_variable(const MatchVariables *variables, const char *name)
{
    for (size_t i = 0; i < variables->count; i++)
        if (strcmp(variables->items[i].name, name) == 0)
            return (int)i;
    return -1;
}

static bool add_variables(Planner *planner, const AstPattern *pattern, MatchVariables *variables)
{
    for (size_t i = 0; i < pattern->parts.count; i++)
        if (!add_variables(planner, pattern->parts.items[i], variables))
            return false;
    if (pattern->kind != AST_PATTERN_VARIABLE ||
        automaton_find_variable(variables, pattern->variable) >= 0)
        return true;
    if (variables->count == MAX_VARIABLES)
        return planner_fail(planner, pattern->position, SQLSTATE_TOO_COMPLEX,
                            "a pattern can have at most %d variables", MAX_VARIABLES);
    MatchVariable variable = {arena_strdup(planner->arena, pattern->variable), .flag = -1};
    list_push_in(planner->arena, variables, variable);
    return true;
}

/* Puts `inserted` in place of the state at `at`, which may be the count, and drops repeats. */
static MatchChoices splice(Compiler *self, MatchChoices choices, int at, MatchChoices inserted)
{
    bool seen[MAX_PATTERN_SIZE + 1] = {0};
    int total = MAX(choices.count - 1, at) + inserted.count, count = 0;
    int *states = ARENA_ARRAY(self->arena, int, total);
    for (int i = 0; i < total; i++) {
        int state = i < at                    ? choices.states[i]
                    : i < at + inserted.count ? inserted.states[i - at]
                                              : choices.states[i - inserted.count + 1];
        if (!seen[state - MATCH_ACCEPT])
            states[count++] = state;
        seen[state - MATCH_ACCEPT] = true;
    }
    return (MatchChoices){states, count};
}

static MatchChoices either(Compiler *self, MatchChoices preferred, MatchChoices other)
{
    return splice(self, preferred, preferred.count, other);
}

static MatchChoices followed_by(Compiler *self, MatchChoices first, MatchChoices second)
{
    for (int i = 0; i < first.count; i++)
        if (first.states[i] == MATCH_ACCEPT)
            return splice(self, first, i, second);
    return first;
}

static Sequel *sequel_of(Compiler *self, MatchChoices first, const Sequel *then)
{
    return arena_copy(self->arena, &(Sequel){first, then}, sizeof(Sequel));
}

static bool is_too_large(const Compiler *self)
{
    return self->size > MAX_PATTERN_SIZE;
}

static MatchChoices compile(Compiler *self, const AstPattern *pattern, const Sequel *sequel);

static MatchChoices compile_before(Compiler *self, const AstPattern *part, MatchChoices rest,
                                   const Sequel *sequel)
{
    return followed_by(self, compile(self, part, sequel_of(self, rest, sequel)), rest);
}

static MatchChoices compile_repeat(Compiler *self, const AstPattern *repeat, const Sequel *sequel)
{
    const AstPattern *body = repeat->parts.items[0];
    bool loops = repeat->max == AST_REPEAT_UNBOUNDED;
    MatchChoices rest = no_row;
    for (int left = loops ? 1 : repeat->max - repeat->min; left > 0 && !is_too_large(self);
         left--) {
        Sequel *again = sequel_of(self, rest, sequel);
        MatchChoices once = compile(self, body, again);
        rest = repeat->reluctant ? either(self, no_row, once) : either(self, once, no_row);
        if (loops)
            again->first = rest;
    }
    for (int left = repeat->min; left > 0 && !is_too_large(self); left--)
        rest = compile_before(self, body, rest, sequel);
    return rest;
}

static MatchChoices compile(Compiler *self, const AstPattern *pattern, const Sequel *sequel)
{
    self->size++;
    if (is_too_large(self))
        return no_row;
    MatchChoices first = pattern->kind == AST_PATTERN_SEQUENCE ? no_row : (MatchChoices){0};
    switch (pattern->kind) {
    case AST_PATTERN_VARIABLE: {
        int state = (int)self->drafts.count;
        Draft draft = {automaton_find_variable(self->variables, pattern->variable), sequel};
        list_push_in(self->arena, &self->drafts, draft);
        return (MatchChoices){arena_copy(self->arena, &state, sizeof state), 1};
    }
    case AST_PATTERN_SEQUENCE:
        for (size_t i = pattern->parts.count; i-- > 0 && !is_too_large(self);)
            first = compile_before(self, pattern->parts.items[i], first, sequel);
        return first;
    case AST_PATTERN_ALTERNATION:
        for (size_t i = 0; i < pattern->parts.count && !is_too_large(self); i++)
            first = either(self, first, compile(self, pattern->parts.items[i], sequel));
        return first;
    default:
        return compile_repeat(self, pattern, sequel);
    }
}

static MatchChoices keep(Arena *arena, MatchChoices choices)
{
    size_t size = sizeof(int) * (size_t)choices.count;
    return (MatchChoices){arena_copy(arena, choices.states, size), choices.count};
}

static const MatchState *finish_states(Compiler *self, Arena *arena)
{
    MatchState *states = ARENA_ARRAY(arena, MatchState, self->drafts.count);
    for (size_t i = 0; i < self->drafts.count; i++) {
        ArenaMark mark = arena_mark(self->arena);
        MatchChoices next = no_row;
        for (const Sequel *at = self->drafts.items[i].sequel; at != NULL; at = at->then)
            next = followed_by(self, next, at->first);
        states[i] = (MatchState){self->drafts.items[i].variable, keep(arena, next)};
        arena_rewind(self->arena, mark);
    }
    return states;
}

bool automaton_compile(Planner *planner, const AstPattern *pattern, MatchVariables *variables,
                       MatchAutomaton *out)
{
    if (!add_variables(planner, pattern, variables))
        return false;
    Arena scratch = {0};
    Compiler self = {&scratch, variables};
    MatchChoices start = compile(&self, pattern, NULL);
    if (!is_too_large(&self))
        *out = (MatchAutomaton){keep(planner->arena, start), finish_states(&self, planner->arena),
                                (int)self.drafts.count};
    arena_deinit(&scratch);
    if (!is_too_large(&self))
        return true;
    planner_fail(planner, pattern->position, SQLSTATE_TOO_COMPLEX,
                 "a pattern can have at most %d parts, with its quantifiers written out",
                 MAX_PATTERN_SIZE);
    return error_hint(planner->err, "use + and limit the count in DEFINE");
}

const int *automaton_earliest_rows(const MatchAutomaton *automaton, int variable_count,
                                   Arena *arena)
{
    int *earliest = ARENA_ARRAY(arena, int, variable_count);
    for (int i = 0; i < variable_count; i++)
        earliest[i] = MAX_PATTERN_SIZE;
    int *lengths = ARENA_ARRAY(arena, int, automaton->state_count); /* 0 until it is reached. */
    int *queue = ARENA_ARRAY(arena, int, automaton->state_count);
    for (int done = -1, count = 0; done < count; done++) {
        MatchChoices next = done < 0 ? automaton->start : automaton->states[queue[done]].next;
        int before = done < 0 ? 0 : lengths[queue[done]];
        for (int i = 0; i < next.count; i++) {
            int state = next.states[i];
            if (state == MATCH_ACCEPT || lengths[state] > 0)
                continue;
            lengths[state] = before + 1;
            queue[count++] = state;
            int variable = automaton->states[state].variable;
            earliest[variable] = MIN(earliest[variable], before);
        }
    }
    return earliest;
}
