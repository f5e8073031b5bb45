#ifndef SQL_FUNCTIONS_H
#define SQL_FUNCTIONS_H

#include <sqlite3.h>

/* Adds is_text, statistic, integer_member and those of sql_cells.h to a connection, and returns SQLite's
 * code. */
int add_sql_functions(sqlite3 *db);

#endif
