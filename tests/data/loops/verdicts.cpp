// A comment gives a loop's verdict, then its clauses or `-` for no pragma, then what it assumes.
#include <algorithm>
#include <array>
#include <list>
#include <stdexcept>
#include <vector>
using Values = std::vector<double>;
struct Vec { double x, y; Vec operator+(Vec other) const { return {x + other.x, y + other.y}; } };

struct Mesh {
  Values mass, force;
  int size, total;
  double &at(int i) { return mass[i]; }
  void step() {
    for (int i = 0; i < size; i++) at(i) += force[i + 1];  // proven; ; no-overlap
    for (int i = 0; i < size; i++) at(i) += mass[i + 1];  // no
    for (int i = 0; i < size; i++) total += i;  // proven; reduction(+:total)
  }
};
void step(Mesh &mesh) { mesh.step(); }

template <int distance> void shifted(Values &v) {
  for (size_t i = 0; i < 99; i++) v[i] = v[i + distance];  // no
}
template void shifted<0>(Values &);
template void shifted<1>(Values &);

constexpr int fixed(int n) {
  int s = 0;
  for (int i = 0; i < n; i++) s += i;  // proven; -
  return s;
}

double containers(Values &v, std::vector<Values> &rows, std::list<int> &list, std::vector<bool> &bits, int n) {
  double s = fixed(n), &other = s;
  for (size_t i = 0; i < v.size(); i++) v[i] *= 2;  // proven
  for (double &each : v) each = 0;  // proven
  for (auto it = v.begin(); it != v.end(); ++it) *it = 1;  // proven
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) rows[i][j] = 0;  // proven; ; separate-rows
  for (int i = 0; i < n; i++) v[0] += i;  // proven; -; reordering
  for (int i = 0; i < n; i++) other += v[i];  // proven; -; reordering
  for (int i = 0; i < n; i++) v.at(i) = 0;  // unknown
  for (int i = 0; i < n; i++) v.push_back(i);  // unknown
  for (int i = 0; i < n; i++) bits[i] = true;  // unknown
  for (int &each : list) each = 0;  // no
  for (int i = 0; i < n; i++) if (v[i] < 0) throw std::range_error("negative");  // unknown
  for (int i = 0; i < n; i++) try { v.at(i) = 0; } catch (...) {}  // unknown
  return s;
}

double lambdas(Values &v, Values &w, Vec *points, int n) {
  double s = 0, best = 0, captured = 0;
  Vec sum{};
  auto add = [&](double value) { captured += value; };
  for (double each : v) s += each;  // proven; reduction(+:s); reordering
  for (int i = 0; i < n; i++) best = std::max(best, v[i]);  // proven; reduction(max:best); reordering
  for (int i = 0; i < n; i++) add(v[i]);  // proven; -; reordering
  for (int i = 0; i < n; i++) sum = sum + points[i];  // unknown
  for (int i = 0; i < n; i++) { std::array<double, 3> t{}; t[i % 3] = 1; v[i] = t[0]; }  // proven
  std::transform(v.begin(), v.end(), w.begin(), [](double x) { return x + 1; });  // proven; -; no-overlap
  std::transform(v.begin(), v.end() - 1, v.begin() + 1, [](double x) { return x * 2; });  // unknown
  std::sort(v.begin(), v.end(), [](double x, double y) { return x > y; });  // no
  std::fill(v.begin(), v.end(), 0);
  return s + best + captured + sum.x + sum.y;
}

// A clause can copy a container, a member or what a reference names, but not what a pointer leads to.
double results[99];
struct Worker {
  double pair[2], last, all[99];
  int count;
  Values spare;
  void work(Values &given, double &one, double *plain) {
    Values own(2);
    for (int i = 0; i < 99; i++) pair[0] = i, pair[1] = 2, results[i] = pair[0] * pair[1];  // unknown
    for (int i = 0; i < 99; i++) last = i, results[i] = last;  // unknown
    for (int i = 0; i < 99; i++) results[i] = count++;  // unknown
    for (int i = 0; i < 99; i++) spare[0] = i, results[i] = spare[0];  // unknown
    for (int i = 0; i < 99; i++) given[0] = i, results[i] = given[0];  // unknown
    for (int i = 0; i < 99; i++) own[0] = i, own[1] = 2, results[i] = own[0] * own[1];  // unknown
    for (int i = 0; i < 99; i++) one = i, results[i] = one;  // unknown
    for (int i = 0; i < 99; i++) plain[0] = i, results[i] = plain[0];  // no
    for (int i = 0; i < 99; i++) last = 2 * last + i;  // no
    for (int i = 0; i < 98; i++) all[i] = all[i + 1];  // no
    for (int i = 0; i < 98; i++) given[i / 2] = i;  // no
    for (int i = 0; i < 99; i++) results[i] = own[0], own[0] = i;  // no
  }
};
void work(Worker &worker, Values &given, double &one, double *plain) { worker.work(given, one, plain); }
