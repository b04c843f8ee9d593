// Functions whose symbols GCC leaves out of debug information. Those of templates cannot be worked out.
#include <array>
#include <map>
#include <string>
#include <vector>

struct Point {
    struct Inner {};
    int visit(const Point &other) const
    {
        return [&](const Point &a, Inner *) { return &a == this; }(other, nullptr);
    }
};
enum class Colour { red };
typedef unsigned long Size;

static void plain() {}
static void numbers(bool, char, unsigned char, short, Size, long long, float, double, const int, ...) {}
static void pointers(const char *, const char *const *, volatile void *, Point &, const Point &, Point &&) {}
static void callback(int (*)(Point *, Point *), Point::Inner, Colour) {}
static void containers(const std::string &, std::vector<int> &, const std::map<std::string, Point> *) {}
static void arguments(std::array<int, 3> &, std::pair<int, Point>, std::vector<std::vector<Point>> *) {}

namespace outer {
static void nested(Point *) {}
namespace {
struct Hidden {
    Hidden(int) {}
    ~Hidden() {}
    bool operator<(const Hidden &) const { return true; }
    void operator()(Hidden *) & {}
    static void shared(Hidden &) {}
    void apart(Size);
};
void Hidden::apart(Size) {}
void free_standing(Hidden) {}
} // namespace
} // namespace outer

void lambdas(const Point &point, std::vector<Point> *points)
{
    [](int) {}(1);
    [](const Point &, const Point &) {}(point, point);
    {
        [](int) mutable {}(2);
    }
    [](std::vector<Point> *) { [](Point *) {}(nullptr); }(points);
    struct Local {
        void run(Local *) {}
    };
    Local().run(nullptr);
}

void unusual(int Point::*, int (&)[3])
{
    [](int) {}(1);
}

static void private_lambda(Colour colour)
{
    [](Colour) {}(colour);
}

int main()
{
    Point point;
    std::vector<int> list;
    std::array<int, 3> three;
    plain();
    numbers(0, 0, 0, 0, 0, 0, 0, 0, 0);
    pointers(nullptr, nullptr, nullptr, point, point, Point());
    callback(nullptr, {}, Colour::red);
    std::map<std::string, Point> named;
    std::vector<std::vector<Point>> rows(1);
    containers("", list, &named);
    arguments(three, {}, &rows);
    outer::nested(nullptr);
    outer::Hidden hidden(1);
    hidden(&hidden);
    hidden.shared(hidden);
    hidden.apart(hidden < hidden);
    outer::free_standing(hidden);
    private_lambda(Colour::red);
    return [](long) { return 0; }(point.visit(point));
}
