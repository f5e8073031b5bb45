#include "base/element.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* (struct BYTES (field "name" OFFSET COUNT ELEMENT)...) */
static bool read_struct(const struct hone_node *description, struct hone_element *element)
{
    int64_t bytes = hone_integer_at(description, 0), length = hone_length(description);
    *element = (struct hone_element){.bytes = (size_t)bytes, .word_bytes = 1};
    if (length < 1 || bytes < 1 || bytes > HONE_MAX_ELEMENT_BYTES ||
        !(element->fields = calloc((size_t)length, sizeof *element->fields)))
        return false;
    for (const struct hone_node *node = hone_item(description, 1); node; node = node->next) {
        struct hone_member *field = &element->fields[element->field_count++];
        const struct hone_element *own = &field->element;
        *field = (struct hone_member){.name = hone_text_at(node, 0),
                                      .offset = (size_t)hone_integer_at(node, 1),
                                      .count = (size_t)hone_integer_at(node, 2)};
        if (!hone_read_element(hone_item(node, 3), &field->element) || field->offset > element->bytes ||
            field->count > (element->bytes - field->offset) / own->bytes)
            return false;
        if (own->floating && (!element->floating || own->fraction_bits < element->fraction_bits)) {
            element->floating = true;
            element->word_bytes = own->word_bytes;
            element->fraction_bits = own->fraction_bits;
        }
    }
    return true;
}

void hone_release_element(struct hone_element *element)
{
    for (int i = 0; i < element->field_count; i++)
        hone_release_element(&element->fields[i].element);
    free(element->fields);
}

static const void *member_at(const void *bytes, const struct hone_member *field, size_t index)
{
    return bytes ? (const char *)bytes + field->offset + index * field->element.bytes : NULL;
}

bool hone_read_element(const struct hone_node *description, struct hone_element *element)
{
    if (description && strcmp(description->text, "struct") == 0)
        return read_struct(description, element);
    const char *kind = hone_text_at(description, 0);
    int64_t word_bytes = hone_integer_at(description, 1), fraction_bits = hone_integer_at(description, 2);
    int64_t words = hone_integer_at(description, 3), padding = hone_integer_at(description, 5) != 0;
    if (!hone_lists_word("float finite signed unsigned", kind, strlen(kind)) || word_bytes < 1 ||
        word_bytes > 8 || words < 1 || words > 16 || fraction_bits < 0 || fraction_bits > 8 * word_bytes - 3)
        return false;
    const struct hone_node *values = hone_item(description, 6);
    if (values &&
        (values->kind != HONE_STRING || values->integer != 4 << 8 || word_bytes != 1 || values->next))
        return false;
    *element = (struct hone_element){.floating = hone_lists_word("float finite", kind, strlen(kind)),
                                     .finite = strcmp(kind, "finite") == 0,
                                     .is_signed = strcmp(kind, "unsigned") != 0,
                                     .summed = hone_integer_at(description, 4) != 0,
                                     .word_bytes = (int)word_bytes,
                                     .fraction_bits = (int)fraction_bits,
                                     .words = (int)words,
                                     .bytes = (size_t)(word_bytes * (words + padding)),
                                     .values = values ? values->text : NULL};
    const uint16_t one = 1; /* whose first byte tells the host's order */
    element->is_native =
        strcmp(kind, "float") == 0 && *(const char *)&one == 1 &&
        ((word_bytes == 4 && fraction_bits == 23) || (word_bytes == 8 && fraction_bits == 52));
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
static double decode_magnitude(const struct hone_element *element, uint64_t magnitude)
{
    int fraction_bits = element->fraction_bits, exponent_bits = 8 * element->word_bytes - 1 - fraction_bits;
    int field = (int)(magnitude >> fraction_bits), top = (1 << exponent_bits) - 1;
    uint64_t fraction = magnitude & ((UINT64_C(1) << fraction_bits) - 1);
    if (field == top && !element->finite)
        return fraction ? NAN : INFINITY;
    if (field == top && fraction + 1 == UINT64_C(1) << fraction_bits)
        return NAN;
    double significand = (double)(int64_t)fraction * power_of_two(-fraction_bits) + (field > 0);
    return significand * power_of_two((field > 0 ? field : 1) - top / 2);
}

static uint64_t little_endian(const void *bytes, int count)
{
    uint64_t bits = 0;
    for (int i = 0; i < count; i++)
        bits |= (uint64_t)((const unsigned char *)bytes)[i] << 8 * i;
    return bits;
}

static double listed_value(const char *values, uint64_t index)
{
    uint32_t bits = (uint32_t)little_endian(values + 4 * index, 4);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Test data has millions of floats and doubles, which the host can read as they are. */
static inline double decode_native(const char *bytes, int size)
{
    float single;
    double wide;
    if (size == sizeof single) {
        memcpy(&single, bytes, sizeof single);
        return single;
    }
    memcpy(&wide, bytes, sizeof wide);
    return wide;
}

static double decode_word(const struct hone_element *element, const void *bytes, int word)
{
    int size = element->word_bytes;
    if (element->is_native)
        return decode_native((const char *)bytes + (ptrdiff_t)word * size, size);
    uint64_t bits = little_endian((const char *)bytes + (ptrdiff_t)word * size, size);
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    if (element->values)
        return listed_value(element->values, bits);
    if (!element->floating)
        return element->is_signed ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
    double magnitude = decode_magnitude(element, bits & ~sign);
    return bits & sign ? -magnitude : magnitude;
}

int hone_classify(const struct hone_element *element, const void *bytes)
{
    if (element->fields)
        return 2;
    for (int word = 1; word < element->words; word++)
        if (decode_word(element, bytes, word) != 0)
            return 2;
    double first = decode_word(element, bytes, 0);
    return first == 0 ? 0 : first == 1 ? 1 : 2;
}

static double integer_distance(const struct hone_element *element, const void *a, const void *b)
{
    return b && memcmp(a, b, (size_t)element->words * (size_t)element->word_bytes) != 0 ? INFINITY : 0;
}

static double element_distance(const struct hone_element *element, const void *a, const void *b,
                               bool only_unlike)
{
    double largest = 0, sum = 0;
    for (int i = 0; i < element->field_count; i++) {
        const struct hone_member *field = &element->fields[i];
        for (size_t at = 0; at < field->count; at++) {
            const void *x = member_at(a, field, at), *y = member_at(b, field, at);
            double own = field->element.floating || field->element.fields
                             ? element_distance(&field->element, x, y, only_unlike)
                             : integer_distance(&field->element, x, y);
            largest = own > largest ? own : largest;
        }
    }
    for (int word = 0; word < element->words; word++) {
        double x = decode_word(element, a, word), y = b ? decode_word(element, b, word) : 0;
        double difference = only_unlike && (x == y || (isnan(x) && isnan(y))) ? 0 : x - y;
        if (isnan(difference))
            return INFINITY;
        sum += difference;
        if (fabs(difference) > largest)
            largest = fabs(difference);
    }
    return element->summed && !isnan(sum) ? fabs(sum) : largest;
}

double hone_distance(const struct hone_element *element, const void *a, const void *b)
{
    return element_distance(element, a, b, false);
}

double hone_distance_where_unlike(const struct hone_element *element, const void *a, const void *b)
{
    return element_distance(element, a, b, true);
}

bool hone_is_whole(const struct hone_element *element, const void *bytes)
{
    for (int i = 0; i < element->field_count; i++)
        for (size_t at = 0; at < element->fields[i].count; at++)
            if (!hone_is_whole(&element->fields[i].element, member_at(bytes, &element->fields[i], at)))
                return false;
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
    for (int i = 0; i < element->field_count; i++) {
        hone_print(text, "%s%s =", i > 0 ? "; " : "{", element->fields[i].name);
        for (size_t at = 0; at < element->fields[i].count; at++) {
            hone_print(text, " ");
            hone_print_element(text, &element->fields[i].element, member_at(bytes, &element->fields[i], at));
        }
        hone_print(text, "%s", i + 1 == element->field_count ? "}" : "");
    }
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
