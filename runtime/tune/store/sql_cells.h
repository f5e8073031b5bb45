/* SQL functions that turn values into the text of a listing. Lua takes ten times as long over it. */
#ifndef SQL_CELLS_H
#define SQL_CELLS_H

#include <sqlite3.h>

/* flatten(json): a list or a map as text such as 1,2 or FORM=a,A=1 */
void sql_flatten(sqlite3_context *context, int arguments, sqlite3_value **values);

/* csv_cells(value, ...): the values with commas between them, as formats/csv.lua writes a line */
void sql_csv_cells(sqlite3_context *context, int arguments, sqlite3_value **values);

#endif
