/* What queries ask of every point, and plain SQL cannot do, or not within a second for a million. */
#include "sql_functions.h"
#include "sql_cells.h"

#include "measure/timing.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Whether Jansson can write this text. */
static bool is_utf8(const unsigned char *text, int size)
{
    int ascii = 0;
    while (ascii < size && text[ascii] > 0 && text[ascii] < 0x80)
        ascii++;
    json_t *rest = ascii < size && !memchr(text, 0, (size_t)size) ? json_string((const char *)text) : NULL;
    json_decref(rest);
    return ascii == size || rest;
}

/* is_text(value): whether it is UTF-8 text */
static void is_text(sqlite3_context *context, int arguments, sqlite3_value **values)
{
    (void)arguments;
    const unsigned char *text =
        sqlite3_value_type(*values) == SQLITE_TEXT ? sqlite3_value_text(*values) : NULL;
    sqlite3_result_int(context, text && is_utf8(text, sqlite3_value_bytes(*values)));
}

/* The statistics of the latest list. A listing asks for all of them in turn, and parsing takes the time. */
struct summary {
    char *list;
    size_t count;
    double min, median, mean, max;
};

static void free_summary(void *summary)
{
    free(((struct summary *)summary)->list);
    free(summary);
}

static void summarise(struct summary *summary, const char *text)
{
    free(summary->list);
    *summary = (struct summary){.list = strdup(text)};
    double *numbers = malloc((strlen(text) / 2 + 1) * sizeof *numbers), sum = 0;
    size_t count = 0;
    for (char *end; numbers && (text = strpbrk(text, "[,")); text = end) {
        numbers[count] = strtod(text + 1, &end);
        sum += end > text + 1 ? numbers[count++] : 0;
    }
    if (count > 0) {
        summary->count = count;
        summary->median = hone_median(numbers, count); /* which sorts them */
        summary->min = numbers[0];
        summary->mean = sum / (double)count;
        summary->max = numbers[count - 1];
    }
    free(numbers);
}

/* statistic(list, name): the min, median, mean, max or range of a JSON list of numbers */
static void statistic(sqlite3_context *context, int arguments, sqlite3_value **values)
{
    (void)arguments;
    struct summary *summary = sqlite3_user_data(context);
    const char *text = (const char *)sqlite3_value_text(values[0]);
    const char *name = (const char *)sqlite3_value_text(values[1]);
    if (!text || !name)
        return;
    if (!summary->list || strcmp(summary->list, text) != 0)
        summarise(summary, text);
    if (summary->count > 0)
        sqlite3_result_double(context, strcmp(name, "min") == 0      ? summary->min
                                       : strcmp(name, "max") == 0    ? summary->max
                                       : strcmp(name, "median") == 0 ? summary->median
                                       : strcmp(name, "mean") == 0   ? summary->mean
                                                                     : summary->max - summary->min);
}

/* integer_member(map, key): the whole number after a key, which comes with its quotation marks and colon.
 * NULL for anything else, which json_extract must then find. */
static void integer_member(sqlite3_context *context, int arguments, sqlite3_value **values)
{
    (void)arguments;
    const char *map = (const char *)sqlite3_value_text(values[0]);
    const char *key = (const char *)sqlite3_value_text(values[1]);
    const char *found = map && key ? strstr(map, key) : NULL;
    if (!found || found == map || found[-1] == '\\')
        return;
    char *end;
    long long number = strtoll(found + strlen(key), &end, 10);
    if (*end == ',' || *end == '}')
        sqlite3_result_int64(context, number);
}

int add_sql_functions(sqlite3 *db)
{
    static const struct {
        const char *name;
        int arguments;
        void (*function)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {{"is_text", 1, is_text},
                     {"integer_member", 2, integer_member},
                     {"flatten", 1, sql_flatten},
                     {"csv_cells", -1, sql_csv_cells}};
    struct summary *summary = calloc(1, sizeof *summary);
    if (!summary)
        return SQLITE_NOMEM;
    int code = sqlite3_create_function_v2(db, "statistic", 2, SQLITE_UTF8, summary, statistic, NULL, NULL,
                                          free_summary);
    for (size_t i = 0; code == SQLITE_OK && i < sizeof functions / sizeof *functions; i++)
        code = sqlite3_create_function(db, functions[i].name, functions[i].arguments, SQLITE_UTF8, NULL,
                                       functions[i].function, NULL, NULL);
    return code;
}
