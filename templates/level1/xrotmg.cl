// A modified Givens rotation. The flag in param says which entries of H follow it; the others are not written.
${helpers}

enum { IDENTITY = -2, FULL = -1, UNIT_DIAGONAL = 0, UNIT_ANTIDIAGONAL = 1 };
enum { GAMMA = 4096 };

// Brings a weight within a factor of GAMMA^2 of 1. Returns the factor for its row of H.
static inline number rescale(number *weight)
{
    const number limit = GAMMA * GAMMA;
    number factor = 1;
    for (; *weight != 0 && fabs(*weight) <= 1 / limit; *weight *= limit)
        factor *= (number)1 / GAMMA;
    for (; isfinite(*weight) && fabs(*weight) >= limit; *weight *= 1 / limit)
        factor *= GAMMA;
    return factor;
}

${kernel "xrotmg"}
{
    param += param_offset;
    const number old_d1 = load_output(d1 + d1_offset), old_d2 = load_output(d2 + d2_offset);
    const number x = load_output(x1 + x1_offset), y = load(y1 + y1_offset);
    const number p1 = old_d1 * x, p2 = old_d2 * y;
    if (!(old_d1 < 0) && p2 == 0) {
        store(IDENTITY, param);
        return;
    }

    // Where there is no such rotation, everything becomes 0.
    int flag = FULL;
    number h11 = 0, h21 = 0, h12 = 0, h22 = 0, new_d1 = 0, new_d2 = 0, new_x = 0;
    const bool keeps_order = fabs(p1 * x) > fabs(p2 * y);
    const number u = keeps_order ? 1 + p2 / p1 * (y / x) : 1 + p1 / p2 * (x / y);
    if (!(old_d1 < 0) && keeps_order && u > 0) {
        flag = UNIT_DIAGONAL;
        h11 = 1, h21 = -y / x, h12 = p2 / p1, h22 = 1;
        new_d1 = old_d1 / u, new_d2 = old_d2 / u, new_x = x * u;
    } else if (!(old_d1 < 0) && !keeps_order && !(p2 * y < 0)) {
        flag = UNIT_ANTIDIAGONAL;
        h11 = p1 / p2, h21 = -1, h12 = 1, h22 = x / y;
        new_d1 = old_d2 / u, new_d2 = old_d1 / u, new_x = y * u;
    }

    const number upper = rescale(&new_d1), lower = rescale(&new_d2);
    if (upper != 1 || lower != 1)
        flag = FULL;
    store(new_d1, d1 + d1_offset);
    store(new_d2, d2 + d2_offset);
    store(new_x * upper, x1 + x1_offset);
    store(flag, param);
    if (flag != UNIT_DIAGONAL) {
        store(h11 * upper, param + param_inc);
        store(h22 * lower, param + 4 * param_inc);
    }
    if (flag != UNIT_ANTIDIAGONAL) {
        store(h21 * lower, param + 2 * param_inc);
        store(h12 * upper, param + 3 * param_inc);
    }
}
