/* A program whose output must not change with its pragmas. The comments are as in verdicts.c. */
#define _GNU_SOURCE
#include <alloca.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define N 64
#define EACH(i, n) for (int i = 0; i < (n); i++)
int a[4 * N], b[4 * N], *kept[N], counter, peak, some[4];
double x[N], table[N][5], out[N];
static double huge[2000000];
static struct { double parts[400000]; } large;

static void show(const char *title, double value) {
  double sum = 0;
  EACH(i, N) sum = sum / 2 + a[i] + 3 * b[i] + 5 * out[i] + 7 * some[i & 3];  // no
  printf("%s %.9g %.9g\n", title, value, sum);
}

void stacks(int n) {
  for (int i = 0; i < 4; i++) { EACH(j, 2000000) huge[j] = i + j; out[i] = huge[5]; }  // proven; lastprivate(huge); stack
  for (int i = 0; i < 4; i++) { EACH(j, 400000) large.parts[j] = i; out[i] += large.parts[9]; }  // proven; lastprivate(large); stack
  for (int i = 0; i < 4; i++) { char own[6000000]; memset(own, i, sizeof own); b[i] = own[n]; }  // proven; ; stack
  for (int i = 0; i < 4; i++) huge[0] = i;  // unknown
  double t[n];
  for (int i = 0; i < N; i++) { t[0] = a[i]; t[1] = i; out[i] += t[0] * t[1]; }  // proven; private(t); stack
  for (int i = 0; i < N; i++) { int *cell = alloca(4); *cell = i; a[i] = *cell; }  // proven; ; stack
  double u[n], square[n][n];
  u[0] = 5;
  for (int i = 0; i < N; i++) { u[1] = i; out[i] += u[0] * u[1]; }  // proven; firstprivate(u) lastprivate(u); stack
  for (int i = 0; i < N; i++) { square[1][1] = i; out[i] += square[1][1]; }  // proven; private(square); no-wrap stack
  show("stacks", u[0] + u[1]);
}

void addresses(int n) {
  int t, u, v[2], sum = 0, *last = NULL;
  for (int i = 0; i < N; i++) { t = i; kept[i] = &t; }  // unknown
  for (int i = 0; i < N; i++) { counter = i; b[i] = kept[i] == &counter; }  // unknown
  for (int i = 0; i < N; i++) { sum += i; kept[i] = &sum; }  // unknown
  for (int i = 0; i < N; i++) { v[0] = v[1] = i; a[i] = (long)v % 4; }  // unknown
  for (int i = 0; i < N; i++) { u = i; last = &u; }  // unknown
  show("addresses", *last + *kept[3]);
  for (int i = 0; i < N; i++) { int *cell = alloca(4); *cell = i; kept[i] = cell; }  // unknown
  for (int i = 0; i < n; i++) { last = alloca(4); *last = i; }  // unknown
  show("alloca", *last + *kept[3]);
}

void counters(int low, int high, long wide, double *from, double *to) {
  long sum = 0;
  int one = 1;
  enum colour { RED, BLUE = 5 };
  for (int i = -2000000000; i < 2000000000; i += 1000000) sum += i / 1000000 + 1;  // proven; -; range
  for (int i = 2000000000; i >= -1000000000; i -= 1000000) sum++;  // proven; -; range
  for (int i = 0; i < 2146000000; i += 2000000) sum++;  // proven; -; range
  for (long i = -6000000000000000000; i < 6000000000000000000; i += 1000000000000000000) sum++;  // proven; -; range
  for (long i = -2000000000; i < 2000000000; i += 1000000) sum += i;  // proven; reduction(+:sum)
  for (int i = low; i < high; i++) sum += i;  // proven; reduction(+:sum); range
  for (int i = 0; i < N; i += high) sum += i;  // proven; reduction(+:sum); range
  for (int i = low; i < sizeof a; i++) sum += i;  // proven; reduction(+:sum); range
  for (unsigned i = 0; i < wide; i++) sum += i;  // proven; reduction(+:sum); no-wrap range
  for (size_t i = high; i > 0; i--) a[i] = i;  // proven
  for (unsigned i = high; i != 0; --i) a[i] += i;  // proven; ; no-wrap
  for (enum colour i = RED; i < BLUE; i++) b[i] = i;  // proven; -; no-wrap
  for (void *p = from; p != (void *)to; p++) *(char *)p = 0;  // proven; -
  for (short i = 0; i < 1; i++) sum = 2 * sum + 1;  // unknown
  for (unsigned char i = 250; i != 5; i++) b[i] = i;  // unknown
  for (double *p = from; p != to; p += 2) *p = 1;  // proven; -
  for (double *p = from; p < to; p += 2) *p += 2;  // proven
  for (double *p = to; p != from; p -= 1) p[-1] += 3;  // proven
  for (int i = 0; i != N; i += one) a[i]++;  // proven; -
  show("counters", sum);
}

void seldom(int n, int *restrict p) {
  int s = 1, k = 0, t = 9;
  for (int i = 0; i < 1; i++) s = 2 * s + 1;  // unknown
  for (int i = 0; i < 1; i++) puts("once");  // unknown
  for (int i = 0; i < N; i++) EACH(j, 1 - i) puts("once");  // unknown
  for (int i = 0; i < N; i++) { if (i == 0) b[0] = s; s = i; }  // unknown
  for (int i = 0; i < N; i++) { if (i > N) break; b[i] += i; }  // unknown
  for (int i = 0; i < n; i++) t = a[i];  // proven; firstprivate(t) lastprivate(t)
  for (int i = 0; i < n; i++) b[k] = i, k += 2;  // proven; linear(k:2)
  for (int i = 0; i < n; i++) counter = a[i];  // proven; firstprivate(counter) lastprivate(counter)
  for (int i = 0; i < n; i++) if (a[i] & 1) counter = i;  // unknown
  for (int i = 0; i < n; i++) if (i < 3) some[0] = i;  // no
  for (int i = 0; i < n; i++) some[1] = a[i], b[i] = some[1] + some[2];  // proven; firstprivate(some) lastprivate(some)
  for (int i = 0; i < n; i++) p[0] = i;  // no
  for (int i = 0; i < n; i++) a[i] = a[i + 2 * N];  // unknown
  show("seldom", s + k + t + counter);
}

void reductions(int n, int m, double rms[5], double *restrict y) {
  double sums[2][5] = {0}, quotient = 1;
  _Complex double z = 1;
  short most = 0;
  float widest = 0;
  for (int i = 0; i < n; i++) EACH(j, 5) rms[j] += table[i][j];  // proven; reduction(+:rms[:5]); no-overlap reordering section
  for (int i = 0; i < n; i++) EACH(j, 2) y[j + 2] += a[i];  // proven; reduction(+:y[2:2]); reordering section
  for (int i = 0; i < n; i++) EACH(j, 5) sums[i & 1][j] += a[i];  // proven; reduction(+:sums); reordering
  for (int i = 0; i < n; i++) some[i % 4] ^= a[i];  // proven; reduction(^:some)
  for (int i = 0; i < n; i++) quotient /= 2;  // proven; reduction(*:quotient); reordering
  for (int i = 0; i < n; i++) EACH(j, m) y[j] += a[i];  // unknown
  for (int i = 0; i < n; i++) EACH(j, 5) rms[j] = 2 * rms[j] + i;  // no
  for (int i = 0; i < n; i++) EACH(j, 4) some[j] += i, b[i] = some[j];  // no
  for (int i = 0; i < n; i++) if (a[i] > most) most = a[i];  // unknown
  for (int i = 0; i < n; i++) if (fabs(x[i]) > widest) widest = fabs(x[i]);  // unknown
  for (int i = 0; i < n; i++) peak = peak > a[i] ? peak : a[i];  // unknown
  for (int i = 0; i < n; i++) peak = peak + (a[i] ? 1 : b[i]);  // unknown
  for (int i = 0; i < n; i++) z *= I;  // unknown
  for (int i = 0; i < n; i++) b[counter++ % N] = i;  // unknown
  for (int i = 0; i < n; i++) __atomic_fetch_add(&peak, 1, __ATOMIC_RELAXED);  // unknown
  show("reductions", rms[4] + y[3] + sums[1][2] + quotient + most + widest + peak + creal(z));
}

static double cube[8][9][9][5];
int first, final, rows, steps;
void (*look)(void *) = free;
void scratch(int n, int w, int x0, int x1, double *d) {
  double t[5];
  int i, j, k, m;
  for (int step = 0; step < steps; step++) {  // unknown
    for (i = first; i <= final; i++)  // proven; private(j, k, m); in-bounds range
      for (j = first; j <= rows; j++) for (k = 1; k <= rows - 2; k++) for (m = 0; m < 5; m++) cube[i][j][k][m] *= 2;  // proven; private(k, m); in-bounds range
    look(NULL);
  }
  for (int r = 0; r < n; r++) EACH(s, rows) { EACH(q, 5) t[q] = r + s; EACH(q, 5) out[r] += t[q]; }  // proven; private(t)
  for (int r = 0; r < n; r++) EACH(s, rows) { EACH(q, 5) t[q] = r - s; EACH(q, 5) b[r] += t[q]; }  // proven; private(t)
  for (int r = 0; r < 4; r++) for (int c = x0 - 1; c <= x1; c++) d[c + r * w] = r;  // proven; ; row-length
  for (int r = 0; r < 4; r++) for (int c = x1; c >= x0; c--) d[c + r * w] += d[c - 1 + r * w];  // proven; ; row-length
  for (int r = 1; r < 4; r++) for (int c = -1; c <= x1; c++) d[c + r * w] += c;  // proven; ; row-length
  for (int r = 1; r < 4; r++) for (int c = x0 - 1; c <= x1; c++) d[c + r * w] += d[c + r * w - w];  // no
  show("scratch", cube[1][1][1][1]);
}

void libraries(void) {
  unsigned seed = 1;
  int exponent;
  double whole, sine, cosine;
  FILE *files[2] = {tmpfile(), tmpfile()};
  for (int i = 0; i < N; i++) b[i] = rand_r(&seed) % 100;  // no
  for (int i = 0; i < N; i++) { unsigned own = i; a[i] = rand_r(&own) % 100; }  // proven
  for (int i = 0; i < N; i++) out[i] = frexp(i, &exponent), b[i] += exponent;  // proven; private(exponent); errno
  for (int i = 0; i < N; i++) out[i] += modf(i / 4.0, &whole);  // proven; lastprivate(whole); errno
  for (int i = 0; i < N; i++) sincos(i, &sine, &cosine), out[i] += sine * cosine;  // proven; private(cosine, sine); errno
  for (int i = 0; i < 2; i++) fputc(i, files[i]);  // unknown
  for (int i = 0; i < 2; i++) fputc('0' + i, stdout);  // no
  show("libraries", whole);
}

int main(void) {
  double rms[5] = {1}, y[5] = {2};
  for (int i = 0; i < N; i++) x[i] = table[i][4] = a[i] = i * i % 7;  // proven
  first = steps = cube[1][1][1][1] = 1, final = rows = 7;
  stacks(2), addresses(5), counters(3, 9, 12, out, out + N);
  seldom(0, NULL), seldom(1, malloc(4)), seldom(9, malloc(4));
  reductions(0, 5, rms, y), reductions(N, 5, rms, y), scratch(9, 12, 1, 10, out), libraries();
}
