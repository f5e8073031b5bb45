#include "base/element.h"

#include <math.h>
#include <string.h>

bool hone_read_element(const struct hone_node *description, struct hone_element *element)
{
    const char *kind = hone_text_at(description, 0);
    int64_t word_bytes = hone_integer_at(description, 1), fraction_bits = hone_integer_at(description, 2);
    int64_t words = hone_integer_at(description, 3), padding = hone_integer_at(description, 5) != 0;
    if (!hone_lists_word("float signed unsigned", kind, strlen(kind)) || word_bytes < 1 || word_bytes > 8 ||
        words < 1 || words > 16 || fraction_bits < 0 || fraction_bits > 8 * word_bytes - 3)
        return false;
    *element = (struct hone_element){.floating = strcmp(kind, "float") == 0,
                                     .is_signed = strcmp(kind, "unsigned") != 0,
                                     .summed = hone_integer_at(description, 4) != 0,
                                     .word_bytes = (int)word_bytes,
                                     .fraction_bits = (int)fraction_bits,
                                     .words = (int)words,
                                     .bytes = (size_t)(word_bytes * (words + padding))};
    return !element->floating || 8 * word_bytes - 1 - fraction_bits <= 11;
}

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* Decodes the bits below the sign, in any binary format that is laid out like those of IEEE 754. */
static double decode_magnitude(uint64_t magnitude, int exponent_bits, int fraction_bits)
{
    int field = (int)(magnitude >> fraction_bits), top = (1 << exponent_bits) - 1;
    uint64_t fraction = magnitude & ((UINT64_C(1) << fraction_bits) - 1);
    if (field == top)
        return fraction ? NAN : INFINITY;
    double significand = (double)(int64_t)fraction * power_of_two(-fraction_bits) + (field > 0);
    return significand * power_of_two((field > 0 ? field : 1) - top / 2);
}

static double decode_word(const struct hone_element *element, const void *bytes, int word)
{
    const unsigned char *first = (const unsigned char *)bytes + (ptrdiff_t)word * element->word_bytes;
    int width = 8 * element->word_bytes;
    uint64_t bits = 0, sign = UINT64_C(1) << (width - 1);
    for (int i = 0; i < element->word_bytes; i++)
        bits |= (uint64_t)first[i] << 8 * i;
    if (!element->floating)
        return element->is_signed ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
    double magnitude =
        decode_magnitude(bits & ~sign, width - 1 - element->fraction_bits, element->fraction_bits);
    return bits & sign ? -magnitude : magnitude;
}

int hone_classify(const struct hone_element *element, const void *bytes)
{
    for (int word = 1; word < element->words; word++)
        if (decode_word(element, bytes, word) != 0)
            return 2;
    double first = decode_word(element, bytes, 0);
    return first == 0 ? 0 : first == 1 ? 1 : 2;
}

double hone_distance(const struct hone_element *element, const void *a, const void *b)
{
    double largest = 0, sum = 0;
    for (int word = 0; word < element->words; word++) {
        double difference = decode_word(element, a, word) - (b ? decode_word(element, b, word) : 0);
        if (isnan(difference))
            return INFINITY;
        sum += difference;
        if (fabs(difference) > largest)
            largest = fabs(difference);
    }
    return element->summed && !isnan(sum) ? fabs(sum) : largest;
}

bool hone_is_whole(const struct hone_element *element, const void *bytes)
{
    for (int word = 0; element->floating && word < element->words; word++) {
        double value = decode_word(element, bytes, word);
        /* From here on the format has no bits for a fraction, so being whole says nothing. */
        double limit = element->word_bytes == 4 ? 0x1p24 : 0x1p53;
        if (!(fabs(value) < limit) || value != (double)(int64_t)value)
            return false;
    }
    return true;
}

void hone_print_element(struct hone_string *text, const struct hone_element *element, const void *bytes)
{
    for (int word = 0; word < element->words; word++) {
        double value = decode_word(element, bytes, word);
        uint64_t bits = 0;
        hone_print(text, "%s", word > 0 ? ", " : element->words > 1 ? "(" : "");
        if (element->floating || element->word_bytes < 8) {
            hone_print(text, "%.*g", element->word_bytes == 8 ? 17 : 10, isnan(value) ? fabs(value) : value);
            continue;
        }
        memcpy(&bits, (const char *)bytes + (ptrdiff_t)8 * word, sizeof bits);
        hone_print(text, "%s%llu", value < 0 ? "-" : "", (unsigned long long)(value < 0 ? -bits : bits));
    }
    hone_print(text, "%s", element->words > 1 ? ")" : "");
}
