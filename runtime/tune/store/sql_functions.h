#ifndef SQL_FUNCTIONS_H
#define SQL_FUNCTIONS_H

#include <sqlite3.h>

/* Adds is_text, statistic and integer_member to a connection, and returns SQLite's code. */
int add_sql_functions(sqlite3 *db);

#endif
