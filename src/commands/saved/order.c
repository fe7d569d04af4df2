#include "commands/saved/order.h"

#include "sql/lexer.h"

typedef struct Body {
    SavedDefinition *definition;
    List(struct Body *) needs;
    size_t next_need;
    bool is_reached;
} Body;

typedef struct Provision {
    const char *name;
    Body *body;
} Provision;

typedef List(Provision) Provisions;

static int compare_provisions(const void *left, const void *right)
{
    return strcasecmp(((const Provision *)left)->name, ((const Provision *)right)->name);
}

static void add_provisions(Body *body, const Statement *statement, Provisions *out, Arena *arena)
{
    list_each (member, &statement->members)
        add_provisions(body, *member, out, arena);
    if (statement->kind != STATEMENT_INSERT)
        list_push_in(arena, out, ((Provision){statement->name.name, body}));
}

static void add_needs(Body *body, const char *name, const Provisions *all, Arena *arena)
{
    Provision wanted = {name};
    const Provision *found =
        bsearch(&wanted, all->items, all->count, sizeof wanted, compare_provisions);
    while (found != NULL && found > all->items && compare_provisions(found - 1, &wanted) == 0)
        found--;
    for (; found != NULL && found < all->items + all->count &&
           compare_provisions(found, &wanted) == 0;
         found++)
        list_push_in(arena, &body->needs, found->body);
}

/* A pipeline's flows, and some functions' bodies, have their names in strings. */
static void find_needs(Body *body, const Provisions *all, Arena *arena)
{
    static const char separators[] = " \t\r\n>&|.,()\"";
    Lexer lexer = {.sql = body->definition->statement->text, .arena = arena};
    Token token;
    while (lexer_next(&lexer, &token, &(Error){0}) && token.kind != TOKEN_END_OF_INPUT) {
        if (token.kind == TOKEN_ID)
            add_needs(body, token.text, all, arena);
        char *rest = token.kind == TOKEN_STRING ? arena_strdup(arena, token.text) : NULL;
        while (rest != NULL)
            add_needs(body, strsep(&rest, separators), all, arena);
    }
}

/* Depth first, with a stack of its own, since a chain may be as long as the folder. */
static void add_after_needs(Body *first, SavedDefinitions *out, Arena *arena)
{
    List(Body *) stack = {0};
    if (!first->is_reached)
        list_push(&stack, first);
    while (stack.count > 0) {
        Body *body = stack.items[stack.count - 1];
        body->is_reached = true;
        if (body->next_need == body->needs.count) {
            list_push_in(arena, out, body->definition);
            stack.count--;
        } else if (!body->needs.items[body->next_need++]->is_reached) {
            list_push(&stack, body->needs.items[body->next_need - 1]);
        }
    }
    list_deinit(&stack);
}

static void add_bodies(const SavedDefinitions *definitions, SavedDefinitions *out, Arena *arena)
{
    Arena scratch = {0};
    Body *bodies = ARENA_ARRAY(&scratch, Body, definitions->count);
    size_t count = 0;
    Provisions provisions = {0};
    list_each (definition, definitions) {
        if ((*definition)->stage != STAGE_BODIES)
            continue;
        bodies[count].definition = *definition;
        add_provisions(&bodies[count++], (*definition)->statement, &provisions, &scratch);
    }
    if (provisions.count > 0)
        qsort(provisions.items, provisions.count, sizeof(Provision), compare_provisions);
    for (size_t i = 0; provisions.count > 0 && i < count; i++)
        find_needs(&bodies[i], &provisions, &scratch);
    for (size_t i = 0; i < count; i++)
        add_after_needs(&bodies[i], out, arena);
    arena_deinit(&scratch);
}

SavedDefinitions saved_order(const SavedDefinitions *definitions, Arena *arena)
{
    SavedDefinitions ordered = {0};
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (stage == STAGE_BODIES)
            add_bodies(definitions, &ordered, arena);
        list_each (definition, definitions)
            if ((*definition)->stage == stage && stage != STAGE_BODIES)
                list_push_in(arena, &ordered, *definition);
    }
    return ordered;
}
