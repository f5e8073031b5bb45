/* Real numbers as text, in a fifth of printf's time. Listing or importing a million points prints many. */
#ifndef DECIMAL_H
#define DECIMAL_H

enum { DECIMAL_BYTES = 32 };

/* Writes what %.*g would with 14 or 15 digits, and then .0 if that looks like an integer. Returns its end. */
char *append_real(char *to, double number, int digits);

#endif
