/* Tables as a later or an earlier generator might write them. */
#include "spy.h"

#include <stdio.h>

#define LAUNCH "(launch \"twice\" (group 8) (groups n) (arguments (int n) (output y)))"

static hone_status call_only(const struct fixture *fixture, const char *plan)
{
    const struct sketch sketch = {"only", .plan = plan};
    hone_table *table = (hone_table *)sketch_table((struct sketch[]){sketch, sketch}, 2);
    ((hone_row *)table->rows)[1].role = HONE_FALLBACK;
    table->row_count = 2;
    return call_twice(fixture, table, 8);
}

static void unknown_in_plans(void)
{
    static const char *const cases[][2] = {
        {"(plan (steps " LAUNCH " (fill y 0)))", "the step 'fill'"},
        {"(plan (locals i) (steps " LAUNCH " (repeat i 2 (fill y 0))))", "the step 'fill'"},
        {"(plan (needs (need \"\" (xor n 1))) (steps " LAUNCH "))", "the operator 'xor'"},
        {"(plan (steps (launch \"twice\" (group 8) (groups (+ (<< n 1) 1)) (arguments))))",
         "the operator '<<'"},
        {"(plan (steps (launch \"twice\" (group 8) (groups (min n 1 2)) (arguments))))",
         "'min' with 3 items"},
        {"(plan (steps (launch \"twice\" (group 8) (groups n) (arguments (volume y)))))",
         "argument 'volume'"},
        {"(plan (steps (launch \"twice\" (group 8) (groups n) (arguments) (offset 1))))",
         "'launch' with 5 items"},
        {"(plan (steps (launch \"twice\" (group 1 1 1 8) (groups 1 1 1 n) (arguments))))",
         "1 to 3 dimensions"},
        {"(plan (steps (launch \"twice\" (group 8) (groups 1 n) (arguments))))", "1 to 3 dimensions"},
        {"(plan (steps (launch \"twice\" (group 8) (groups \"n\") (arguments))))",
         "'n' where it does not belong"},
        {"(plan (scratch (volume y 8)) (steps " LAUNCH "))", "the part 'volume'"},
        {"(plan (sub_group 16) (steps " LAUNCH "))", "the part 'sub_group'"},
        {"(plan (needs (need \"\" device.lanes)) (steps " LAUNCH "))", "the name 'device.lanes'"},
        {"(plan (steps (call \"xnew\" \"\" (arguments))))", "calls xnew"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
        EXPECT_ERROR(fixture.handle, call_only(&fixture, cases[i][0]), HONE_BAD_TABLE, "", cases[i][1]);
        EXPECT(spy.launches == 0);
        close_spy(&fixture);
    }
}

static void next_row_serves(void)
{
    struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
    const struct sketch later = {"later", .sizes = "n=8", .plan = "(plan (steps (fill y 0)))"};
    EXPECT_RUNS(&fixture, sketch_table(&later, 1), 8, "fallback");
    close_spy(&fixture);
}

/* A table of this one row, with `old` replaced in its interface. */
static const hone_table *with_interface_edit(struct sketch row, const char *old, const char *replacement)
{
    static char edited[1 << 16], whole[1 << 16];
    static const char *const text[] = {edited, NULL};
    hone_table *table = (hone_table *)sketch_table(&row, 1);
    size_t size = 0;
    for (hone_text line = table->interface_text; *line && size < sizeof whole; line++)
        size += (size_t)snprintf(whole + size, sizeof whole - size, "%s", *line);
    const char *found = strstr(whole, old);
    EXPECT_THAT(found, "the interface lacks '%s'", old);
    snprintf(edited, sizeof edited, "%.*s%s%s", (int)(found - whole), whole, replacement,
             found + strlen(old));
    table->interface_text = text;
    return table;
}

static void unknown_in_interfaces(void)
{
    static const char *const cases[][3] = {
        {"(vector x", "(volume x", "twice in single has the kind of argument 'volume'"},
        {"\"out\"", "\"atomic\"", "the access 'atomic'"},
        {"(element \"float\"", "(element \"posit\"", "'posit' elements"},
        {"(= n 0)", "(== n 0)", "the operator '=='"},
        {"(degenerate 0)", "(degenerate 0) (overlap x y)", "the part 'overlap'"},
        {"(default", "(structs pad) (default", "the part 'structs'"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
        const hone_table *table =
            with_interface_edit((struct sketch){.label = "row"}, cases[i][0], cases[i][1]);
        EXPECT_ERROR(fixture.handle, call_twice(&fixture, table, 8), HONE_BAD_TABLE, "", cases[i][2]);
        close_spy(&fixture);
    }
}

static void facts_by_name(void)
{
    static const char listed[] = "device.group_size device.local_bytes";
    static const char *const lists[] = {"", "device.local_bytes device.group_size",
                                        "device.later device.group_size"};
    const struct sketch row = {
        "suits", .sizes = "n=8",
        .plan = "(plan (needs (need \"\" (and (< device.group_size device.local_bytes) (= n 8))))"
                " (steps " LAUNCH "))"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
        EXPECT_RUNS(&fixture, with_interface_edit(row, listed, lists[i]), 8, "suits");
        close_spy(&fixture);
    }
}

static void later_format(void)
{
    struct fixture fixture = open_spy(&SOME_GPU, UNCACHED);
    hone_table future = *sketch_table(NULL, 0);
    future.format = HONE_PACKED_TABLE_FORMAT + 1;
    EXPECT_ERROR(fixture.handle, call_twice(&fixture, &future, 8), HONE_BAD_TABLE, "", "has format 3");
    close_spy(&fixture);
}

int main(void)
{
    check("a plan with anything unknown in it is refused by name, and none of it runs", unknown_in_plans);
    check("selection goes on past such a plan", next_row_serves);
    check("an interface with anything unknown in it is refused by name", unknown_in_interfaces);
    check("facts of the device are found by name, whichever of them the table lists", facts_by_name);
    check("a table of a later format is refused", later_format);
    return finish();
}
