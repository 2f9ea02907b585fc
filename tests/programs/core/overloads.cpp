// Overloads, a method and template instances, each called a different number of times.
namespace solver
{

__attribute__((noinline)) int step(int value)
{
    return value + 1;
}

__attribute__((noinline)) int step(double value, int times)
{
    return static_cast<int>(value) * times;
}

template <typename Number> struct Grid {
    __attribute__((noinline)) Number sum() const
    {
        return 2;
    }
};

} // namespace solver

int main()
{
    int total = 0;

    for (int i = 0; i < 2; i++)
        total += solver::step(0);
    for (int i = 0; i < 3; i++)
        total += solver::step(1.0, 1);
    for (int i = 0; i < 5; i++)
        total += solver::Grid<int>{}.sum();
    for (int i = 0; i < 7; i++)
        total += static_cast<int>(solver::Grid<float>{}.sum());
    return total == 29 ? 0 : 3;
}
