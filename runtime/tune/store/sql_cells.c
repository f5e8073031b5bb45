#include "sql_cells.h"
#include "runtime/tune/base/decimal.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static char *append(char *to, const char *text, size_t size)
{
    return (char *)memcpy(to, text, size) + size;
}

/* Appends the content of the JSON string that opens at *from, and moves *from to where it closes. */
static char *append_string(char *to, const char **from)
{
    const char *opening = *from, *closing = opening + 1;
    bool escaped = false;
    for (; *closing && *closing != '"'; closing++)
        if (*closing == '\\' && closing[1]) {
            escaped = true;
            closing++;
        }
    *from = *closing ? closing : closing - 1;
    json_t *decoded =
        escaped ? json_loadb(opening, (size_t)(*from + 1 - opening), JSON_DECODE_ANY, NULL) : NULL;
    if (!decoded)
        return append(to, opening + 1, (size_t)(closing - opening - 1));
    to = append(to, json_string_value(decoded), json_string_length(decoded));
    json_decref(decoded);
    return to;
}

/* Appends JSON without its spaces and quotation marks, and with = for a colon. */
static char *append_members(char *to, const char *from, const char *end)
{
    for (; from < end; from++)
        if (*from == '"')
            to = append_string(to, &from);
        else if (*from > ' ')
            *to++ = (char)(*from == ':' ? '=' : *from);
    return to;
}

void sql_flatten(sqlite3_context *context, int arguments, sqlite3_value **values)
{
    (void)arguments;
    const char *json = (const char *)sqlite3_value_text(*values);
    size_t size = json ? strlen(json) : 0;
    if (size <= 2) {
        sqlite3_result_text(context, "", 0, SQLITE_STATIC);
        return;
    }
    char *cell = malloc(3 * size), *to = cell; /* in damaged JSON, each of the parts may run to the end */
    if (!cell) {
        sqlite3_result_error_nomem(context);
        return;
    }
    const char *end = json + size - 1, *form = strstr(json, ", \"FORM\":"), *rest = json + 1;
    if (form) {
        rest = form + 1 + strcspn(form + 1, ",}");
        to = append(append_members(to, form + 1, rest), ",", 1);
        to = append_members(to, json + 1, form);
    }
    to = append_members(to, rest, end);
    sqlite3_result_text64(context, cell, (size_t)(to - cell), free, SQLITE_UTF8);
}

/* Text that a spreadsheet would run as a formula gets a space in front. */
static char *append_text(char *to, const char *text)
{
    bool quoted = false;
    for (const char *byte = text; *byte && !quoted; byte++)
        quoted = (unsigned char)*byte < ' ' || *byte == 127 || *byte == ',' || *byte == '"' || *byte == '#';
    if (quoted)
        *to++ = '"';
    if (*text == '-' || *text == '+' || *text == '=' || *text == '@')
        *to++ = ' ';
    for (const char *quote; quoted && (quote = strchr(text, '"')); text = quote + 1)
        to = append(append(to, text, (size_t)(quote - text)), "\"\"", 2);
    to = append(to, text, strlen(text));
    if (quoted)
        *to++ = '"';
    return to;
}

void sql_csv_cells(sqlite3_context *context, int arguments, sqlite3_value **values)
{
    size_t room = 1;
    for (int i = 0; i < arguments; i++) {
        bool is_real = sqlite3_value_type(values[i]) == SQLITE_FLOAT;
        room += DECIMAL_BYTES + (is_real ? 0 : 2 * (size_t)sqlite3_value_bytes(values[i]));
    }
    char *line = malloc(room), *to = line;
    if (!line) {
        sqlite3_result_error_nomem(context);
        return;
    }
    for (int i = 0; i < arguments; i++) {
        int type = sqlite3_value_type(values[i]);
        const char *text = type == SQLITE_FLOAT ? NULL : (const char *)sqlite3_value_text(values[i]);
        if (i > 0)
            *to++ = ',';
        if (type == SQLITE_FLOAT)
            to = append_real(to, sqlite3_value_double(values[i]), 14);
        else if (text)
            to = type == SQLITE_INTEGER ? append(to, text, strlen(text)) : append_text(to, text);
    }
    sqlite3_result_text64(context, line, (size_t)(to - line), free, SQLITE_UTF8);
}
