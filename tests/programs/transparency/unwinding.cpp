// Leaves functions by other ways than returning, and prints where it lands.
#include <csetjmp>
#include <cstdio>
#include <execinfo.h>
#include <stdexcept>
#include <ucontext.h>

static std::jmp_buf back;
static ucontext_t outer, inner;
static long destroyed;

struct Counted {
    ~Counted()
    {
        destroyed++;
    }
};

[[gnu::noipa]] static void descend(int depth, bool throws)
{
    Counted counted;
    if (depth)
        descend(depth - 1, throws);
    else if (throws)
        throw std::runtime_error("deep");
}

[[gnu::noipa]] static int frames(int depth)
{
    void *addresses[99];
    volatile int found = depth ? frames(depth - 1) : backtrace(addresses, 99);
    return found;
}

static void coroutine()
{
    for (int turn = 0;; turn++) {
        std::printf("turn %d\n", turn);
        swapcontext(&inner, &outer);
    }
}

int main()
{
    for (int turn = 0; turn < 300; turn++) {
        try {
            descend(turn % 9, turn % 2);
        } catch (const std::exception &error) {
            destroyed += 1000;
        }
    }
    if (!setjmp(back))
        std::longjmp(back, 1);
    std::printf("%ld %d\n", destroyed, frames(5));

    static char stack[1 << 16];
    getcontext(&inner);
    inner.uc_stack = {stack, 0, sizeof stack};
    makecontext(&inner, coroutine, 0);
    for (int turn = 0; turn < 3; turn++)
        swapcontext(&outer, &inner);
    std::fflush(stdout);
    throw 1;
}
