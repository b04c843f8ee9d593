// Each call of mark(N) runs as often as tests/gcc_counts.py says. Tests compare that with what a compiler ends up with.
volatile unsigned sink;
__attribute__((noinline)) unsigned mark(int which)
{
    return sink + which;
}
#define APART __attribute__((noinline))
#define BRANCH(x, period, rare, usual) (x % period == 1 ? mark(rare) : mark(usual) + 1)

struct Item {
    unsigned value;
};

static inline unsigned mix(unsigned x)
{
    if (x % 64 == 0)
        mark(1);
    return x * 2654435761u >> 3;
}

APART unsigned one_line(unsigned n)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < n; i++)
        sum += BRANCH(i, 100, 2, 3);
    for (unsigned i = 0; i < n; i++) sum += mark(4) + mix(i);
    return sum;
}

template <class Visit> APART void each(unsigned n, Visit visit)
{
    for (unsigned i = 0; i < n; i++)
        visit(Item{i * 2654435761u});
}

struct Named {
    void operator()(const Item &item) const
    {
        if (item.value % 1000 == 0)
            sink = mark(5);
        else
            sink += mark(6);
    }
};

namespace {
struct Hidden {
    void operator()(const Item &item) const
    {
        if (item.value % 10 == 0)
            sink = mark(7);
        else
            sink += mark(8);
    }
};

static void once(unsigned x, const char *)
{
    if (x % 50 == 0)
        sink = mark(9);
    else
        sink += mark(10);
}
} // namespace

struct Guard {
    explicit Guard(unsigned x) : kept(x)
    {
        if (x % 20 == 0)
            sink = mark(11);
        else
            sink += mark(12);
    }
    ~Guard()
    {
        if (kept % 5 == 0)
            sink = mark(13);
        else
            sink += mark(14);
    }
    unsigned kept;
};

APART void guarded(unsigned n)
{
    for (unsigned i = 0; i < n; i++) {
        Guard guard(i);
        once(i, "");
    }
}

// GCC splits this into a test, which it inlines, and the rest.
void split(unsigned x)
{
    if (x % 4)
        return;
    if (x % 100 == 0)
        sink = mark(15);
    else
        sink += mark(16);
    sink += mark(0) * mark(0) + mark(0) * mark(0) + mark(0) * mark(0) + mark(0) * mark(0);
}

APART void calls_split(unsigned n)
{
    for (unsigned i = 0; i < n; i++)
        split(i);
}

// GCC clones this for its constant argument.
APART static void cloned(unsigned x, unsigned period, const Item *unused)
{
    if (x % period == 0)
        sink = mark(17);
    else
        sink += mark(18);
}

template <class Iterator, class Visit> void for_all(Iterator at, Iterator end, Visit visit)
{
    for (; at != end; ++at)
        visit(*at);
}

APART void searches(unsigned n)
{
    static unsigned values[1000];
    for (unsigned i = 0; i < 1000; i++)
        values[i] = i * n;
    for (unsigned i = 0; i < n / 1000; i++)
        for_all(values, values + 1000, [n](unsigned value) {
            if (value / n % 8 == 0)
                sink = mark(19);
            else
                sink += mark(20);
        });
}

int main()
{
    unsigned n = 100000 + sink;
    sink = one_line(n);
    each(n, [](const Item &item) {
        if (item.value % 1000 == 1)
            sink = mark(21);
        else
            sink += mark(22);
    });
    each(n, [](const Item &item) {
        if (item.value % 3 == 1)
            sink = mark(23);
        else
            sink += mark(24);
    });
    each(n, Named());
    each(n, Hidden());
    guarded(n);
    calls_split(n);
    for (unsigned i = 0; i < n; i++)
        cloned(i, 40, nullptr);
    searches(n);
}

#ifdef BARE
extern "C" __attribute__((force_align_arg_pointer)) void _start()
{
    __asm__ volatile("syscall" : : "a"(60), "D"(main()));
}
#endif
