#include "calls.h"

bool small;
enum precision current;
struct fixture fixture;
uint64_t seed;

bool is_complex(void)
{
    return precisions[current].parts == 2;
}

double random_whole(size_t largest)
{
    return (double)draw(&seed, 0, 2 * largest) - (double)largest;
}

double complex random_number(size_t largest)
{
    const double re = random_whole(largest);
    return is_complex() ? re + I * random_whole(largest) : re;
}
