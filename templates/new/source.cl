// Each work-item smooths EACH elements: neighbours, or with INTERLEAVE one in every GROUP.
kernel void smooth(const int n, global const float *restrict x, global float *restrict y)
{
    const int first = get_group_id(0) * GROUP * EACH, item = get_local_id(0);
    for (int step = 0; step < EACH; step++) {
        const int i = first + (INTERLEAVE ? step * GROUP + item : item * EACH + step);
        if (i < n)
            y[i] = x[i] + 4 * x[i + 1] + 6 * x[i + 2] + 4 * x[i + 3] + x[i + 4];
    }
}
