// Calls from known lines, which the tests find by their comments.
#include <cstdlib>

extern "C" double ddot_(const int *n, const double *x, const int *incx, const double *y,
                        const int *incy);

namespace solver
{

const int one = 1;
const double vector[1024] = {1};

__attribute__((always_inline)) inline double norm(int length)
{
    return ddot_(&length, vector, &one, vector, &one); // inlined
}

__attribute__((noinline)) double step(int count, int length)
{
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += ddot_(&length, vector, &one, vector, &one); // loop
    for (int i = 0; i < 3; i++)
        sum += norm(length);
    return sum;
}

} // namespace solver

int main(int argc, char **argv)
{
    int count = argc > 1 ? std::atoi(argv[1]) : 100;

    return solver::step(count, 1024) == count + 3 ? 0 : 1;
}
