/* The references of the layers of neural networks, in double precision. */
#ifndef ROUTINES_LAYERS_H
#define ROUTINES_LAYERS_H

#include "tensor.h"

void softmax(double *scores, size_t count);
void normalise(double *y, const struct tensor *x, size_t row, bool is_centred, double epsilon);
double activate(hone_activation activation, double x);
double *attend(const struct tensor *q, const struct tensor *k, const struct tensor *v,
               const struct tensor *mask, int causal, double scale);

#endif
