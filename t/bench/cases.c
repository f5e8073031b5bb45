/* Lists of cases, and the text that names a case. */
#include "routine.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { LARGEST_SIZE = 1 << 30 };

void add_problem(struct cases *cases, const char *table, struct problem problem)
{
    cases->items = realloc(cases->items, (cases->count + 1) * sizeof *cases->items);
    if (!cases->items)
        fail("out of memory");
    cases->items[cases->count++] = (struct bench_case){table, problem, false};
}

static bool sizes_suit_routine(const struct problem *p)
{
    const char *form = p->routine->form;
    const size_t sizes[] = {p->m, p->n, p->k};
    bool suits = (p->batch == 1 || p->routine->batched_name) && form[6] != "TN"[p->transa] &&
                 form[7] != "TN"[p->transb];
    for (size_t i = 0; i < COUNT(sizes); i++)
        suits &= sizes[i] == (form[2 * i] == '1' ? 1 : form[2 * i] == 'M' ? p->m : sizes[i]);
    const double volume = (double)p->m * (double)p->n * (double)p->k * (double)p->batch;
    return suits && volume > 0 && volume < 0x1p56 && p->m <= LARGEST_SIZE && p->n <= LARGEST_SIZE &&
           p->k <= LARGEST_SIZE && p->batch <= LARGEST_SIZE;
}

static bool parse_sizes(const char *text, struct problem *problem)
{
    size_t *const sizes[] = {&problem->m, &problem->n, &problem->k, &problem->batch};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char *end;
        *sizes[i] = strtoul(text, &end, 10);
        if (!*end)
            return i >= 2;
        text = end + 1;
    }
    return false;
}

void add_case(struct cases *cases, const char *table, const char *text)
{
    char routine[32], precision[32], sizes[64], modes[3];
    int length = 0;
    struct problem problem = {.batch = 1};
    sscanf(text, "%31[^/]/%31[^/]/%63[0-9xX]/%2[NTnt]%n", routine, precision, sizes, modes, &length);
    if (!length || text[length] || !modes[1] || !parse_sizes(sizes, &problem))
        fail("'%s' is not a case, such as gemm/single/64x64x64/NT", text);
    problem.transa = modes[0] == 'T' || modes[0] == 't';
    problem.transb = modes[1] == 'T' || modes[1] == 't';
    problem.routine = routine_named(routine);
    if (!problem.routine)
        fail("%s: unknown routine '%s'", text, routine);
    while (strcasecmp(precisions[problem.precision].name, precision) != 0)
        if (++problem.precision == PRECISIONS)
            fail("%s: unknown precision '%s'", text, precision);
    if (!sizes_suit_routine(&problem))
        fail("%s: %s cannot be timed with these sizes and modes", text, routine);
    add_problem(cases, table, problem);
}

void label_case(const struct bench_case *item, char label[LABEL_SIZE])
{
    const struct problem *p = &item->problem;
    char batch[24] = "";
    if (p->batch > 1)
        snprintf(batch, sizeof batch, "x%zu", p->batch);
    snprintf(label, LABEL_SIZE, "%s:%s/%s/%zux%zux%zu%s/%c%c", item->table, p->routine->name,
             precisions[p->precision].name, p->m, p->n, p->k, batch, "NT"[p->transa], "NT"[p->transb]);
}
