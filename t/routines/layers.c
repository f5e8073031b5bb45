#include "layers.h"

#include <float.h>
#include <math.h>

void softmax(double *scores, size_t count)
{
    double largest = -DBL_MAX, sum = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, scores[i]);
    for (size_t i = 0; i < count; i++)
        sum += scores[i] = exp(scores[i] - largest);
    for (size_t i = 0; i < count; i++)
        scores[i] = sum == 0 ? 0 : scores[i] / sum;
}

void normalise(double *y, const struct tensor *x, size_t row, bool is_centred, double epsilon)
{
    double mean = 0, variance = 0;
    for (size_t i = 0; is_centred && i < x->length; i++)
        mean += get(x, row, i);
    mean /= (double)x->length;
    for (size_t i = 0; i < x->length; i++)
        variance += pow(get(x, row, i) - mean, 2) / (double)x->length;
    for (size_t i = 0; i < x->length; i++)
        y[i] = variance == 0 ? 0 : (get(x, row, i) - mean) / sqrt(variance + epsilon);
}

double activate(hone_activation activation, double x)
{
    const double results[] = {[HONE_NO_ACTIVATION] = x,
                              [HONE_RELU] = fmax(x, 0),
                              [HONE_GELU] = x / 2 * erfc(-x / sqrt(2)),
                              [HONE_GELU_TANH] =
                                  x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3)))),
                              [HONE_SILU] = x / (1 + exp(-x))};
    return results[activation];
}

double *attend(const struct tensor *q, const struct tensor *k, const struct tensor *v,
               const struct tensor *mask, int causal, double scale)
{
    const size_t queries = q->count[0], keys = k->count[0], siblings = q->count[1] / k->count[1];
    double *o = new_doubles(lines_of(q) * v->length), *scores = new_doubles(keys);
    for (size_t line = 0; line < lines_of(q); line++) {
        const size_t first_key = line / queries / siblings * keys;
        for (size_t key = 0; key < keys; key++) {
            double dot = 0;
            for (size_t l = 0; l < q->length; l++)
                dot += get(q, line, l) * get(k, first_key + key, l);
            const bool is_ahead = causal && key + queries > line % queries + keys;
            scores[key] = is_ahead ? -INFINITY : scale * dot + (mask->image ? get(mask, line, key) : 0);
        }
        softmax(scores, keys);
        for (size_t key = 0; key < keys; key++)
            for (size_t i = 0; i < v->length; i++)
                o[line * v->length + i] += scores[key] * get(v, first_key + key, i);
    }
    free(scores);
    return o;
}
