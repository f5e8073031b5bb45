#include "adapter.h"

#include <ctype.h>
#include <stdio.h>

/* The test programs have their own, which checks the report. */
void xerbla_(const char *routine, const int *position, size_t length);

struct fixture fixture;

static struct symbol *called, *current;

static struct copy {
    cl_mem buffer;
    void *host;
    size_t bytes;
} copies[5];
static size_t copy_count;

static void report(void)
{
    for (const struct symbol *symbol = called; symbol; symbol = symbol->next)
        fprintf(stderr, "hone %s %ld\n", symbol->name, symbol->calls);
    close_fixture(&fixture);
}

const hone_precision *begin_call(struct symbol *symbol)
{
    if (!called) {
        fixture = open_fixture(NULL, UNCACHED);
        atexit(report);
    }
    if (!symbol->precision) {
        symbol->precision = hone_precision_named(symbol->precision_name);
        symbol->next = called;
        called = symbol;
    }
    current = symbol;
    return symbol->precision;
}

cl_mem copy_of(void *host, size_t bytes)
{
    copies[copy_count] = (struct copy){new_buffer(&fixture, CL_MEM_COPY_HOST_PTR, bytes, host), host, bytes};
    return copies[copy_count++].buffer;
}

cl_mem matrix(hone_layout layout, int rows, int columns, void *host, int ld)
{
    int length = layout == HONE_ROW_MAJOR ? columns : rows, lines = layout == HONE_ROW_MAJOR ? rows : columns;
    if (length <= 0 || lines <= 0 || ld < length)
        return NULL;
    return copy_of(host,
                   ((size_t)(lines - 1) * (size_t)ld + (size_t)length) * current->precision->input_bytes);
}

/* Reports the argument that Hone blames, by its place in the Fortran routine. */
static void refuse(const struct symbol *symbol)
{
    const hone_error *error = hone_last_error(fixture.handle);
    char word[32], name[8];
    snprintf(word, sizeof word, " %s ", error->argument);
    const char *found = strstr(symbol->arguments, word);
    EXPECT_THAT(found && error->status == HONE_INVALID_ARGUMENT, "%s: %s", symbol->name, error->message);
    int position = 1;
    for (const char *c = symbol->arguments; c < found; c++)
        position += *c == ' ';
    snprintf(name, sizeof name, "%-6s", symbol->name);
    for (char *c = name; *c; c++)
        *c = (char)toupper(*c);
    xerbla_(name, &position, strlen(name));
}

void end_call(struct symbol *symbol, hone_status status)
{
    if (status != HONE_OK)
        refuse(symbol);
    symbol->calls += status == HONE_OK;
    while (copy_count > 0) {
        const struct copy *copy = &copies[--copy_count];
        if (status == HONE_OK)
            EXPECT_CL(clEnqueueReadBuffer(fixture.queue, copy->buffer, CL_TRUE, 0, copy->bytes, copy->host, 0,
                                          NULL, NULL));
        clReleaseMemObject(copy->buffer);
    }
}
