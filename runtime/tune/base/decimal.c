#include "decimal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Appends scaled / 10^decimals, without the zeros at its end but with at least one decimal. */
static char *append_scaled(char *to, long long scaled, int decimals)
{
    for (; decimals > 1 && scaled % 10 == 0; scaled /= 10)
        decimals--;
    char text[DECIMAL_BYTES], *start = text + sizeof text;
    for (; scaled > 0 || decimals >= 0; scaled /= 10) {
        if (decimals-- == 0)
            *--start = '.';
        *--start = (char)('0' + scaled % 10);
    }
    size_t size = (size_t)(text + sizeof text - start);
    return (char *)memcpy(to, start, size) + size;
}

char *append_real(char *to, double number, int digits)
{
    if (number >= 1e-4 && number < 1e13) {
        int decimals = 1;
        double scale = 10, least = digits == 15 ? 1e14 : 1e13;
        for (; number * scale < least; decimals++)
            scale *= 10;
        /* The scale is exact, and the product is off by at most 1/16, so only a near tie needs printf. */
        double scaled = rint(number * scale);
        if (fabs(number * scale - scaled) < 0.4)
            return append_scaled(to, (long long)scaled, decimals);
    }
    int size = snprintf(to, DECIMAL_BYTES - 2, "%.*g", digits, number);
    if (!strpbrk(to, ".en"))
        size += snprintf(to + size, 3, ".0");
    return to + size;
}
