/* A comment gives a loop's verdict, then its clauses or `-` for no pragma, then what it assumes. */
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define N 64
#define EACH(i, n) for (int i = 0; i < (n); i++)
int a[4 * N], b[4 * N], index_[N], total, scratch, counter, shared_bound = N;
double x[N], y[N], grid[N][N];
struct point { int x, y; char tag; } points[N];
union word { int whole; char bytes[4]; } words[N];
_Thread_local int own;
int mine;
#pragma omp threadprivate(mine)
void outside(int);
static int square(int v) { return v * v; }
static void bump(int v) { total += v; }
static void put(int *place, int v) { *place = v; }
static int factorial(int v) { return v < 2 ? 1 : v * factorial(v - 1); }
static int peek(int v) { return v < 2 ? a[0] : peek(v - 1); }

void subscripts(int n, int m) {
  for (int i = 0; i < N; i++) a[2 * i] = a[2 * i + 1];  // proven
  for (int i = 0; i < N; i++) a[i] = a[i + N];  // proven
  for (int i = 0; i <= N; i++) a[i] = a[i + N];  // no
  for (int i = 0; i < n; i++) a[i] = a[i + n];  // proven
  for (int i = 0; i < n; i++) a[i] = a[i + m];  // unknown
  for (int i = 0; i < n; i++) a[i] = a[n - 1 - i];  // no
  for (int i = 0; i < n / 2; i++) a[i] = a[n - 1 - i];  // proven
  for (int t = 0; t < n; t += 8) for (int i = t; i < (t + 8 < n ? t + 8 : n); i++) a[i]++;  // proven
  for (int t = 0; t < n; t += 8) for (int i = t; i < (t + 8 > n ? t + 8 : n); i++) a[i] = t;  // no
  for (int i = 0; i < N; i++) a[i / 2] = i;  // no
  for (int i = 0; i < N; i++) a[i % N] = i;  // proven
  for (int i = 0; i <= N; i++) a[i & (N - 1)] = i;  // no
  for (int i = 0; i < 300; i++) a[(unsigned char)i] = i;  // unknown
  for (unsigned i = 0; i < N; i++) a[i * 0x80000000u] = i;  // unknown
  for (int i = 0; i < N; i++) a[index_[i]] = i;  // unknown
  for (int i = 0; i < N; i++) points[i].x = points[b[i]].y;  // proven
  for (int i = 0; i < N; i++) points[i].y = points[b[i]].y;  // unknown
  for (int i = 0; i < N; i++) a[i] = b[index_[i]];  // proven
  for (int i = 0; i < N; i++) a[i * i % N] = i;  // unknown
  for (int i = 0; i < N; i++) if (i % 2) a[i] = a[i - 1];  // proven
  for (int i = 0; i < N; i++) if (i == 3) scratch = i;  // proven
  for (int i = 0; i < N; i++) if (i - 2u > 100u) a[0] += a[0] + i;  // no
  for (int i = 1; i < N; i++) if (b[i]) a[i] = a[i - 1];  // unknown
  for (int i = 1; i < N; i++) points[i].x = points[i - 1].y;  // proven
  for (int i = 1; i < N; i++) points[i].x = points[i - 1].x;  // no
  for (int i = 1; i < N; i++) words[i].whole = words[i - 1].bytes[3];  // no
  for (int i = 0; i < N; i++) memcpy(&a[i], &b[i], 8);  // no
  for (int i = 0; i < N; i++) memset(grid[i], 0, sizeof grid[i]);  // proven
}

void shapes(int n, int m, int lda, double *restrict c, double v[restrict n][m][lda], double **rows) {
  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) c[i * m + j] += 1;  // proven
  for (int i = 0; i < n; i++) for (int j = 0; j <= m; j++) c[i * m + j] = j;  // no
  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) c[i * m + j] = c[i * m + j + 1];  // no
  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) c[i * m + 2 * j] = j;  // no
  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) c[i * lda + j] = 1;  // proven; ; row-length
  for (int i = 1; i < n; i++) for (int j = 0; j < m; j++) c[i * m + m - 1 - j] = c[i * m - m + j];  // no
  for (int i = 0; i < n; i++) c[i * m] = i;  // proven; ; row-length
  for (int i = 0; i < n; i++) EACH(j, m) EACH(k, lda) v[i][j][k] *= 2;  // proven; ; no-wrap
  for (int i = 1; i < n; i++) EACH(j, m) EACH(k, lda) v[i][j][k] = v[i - 1][j][k];  // no
  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) grid[i][j] = 1;  // proven; ; in-bounds
  for (int i = 1; i < N; i++) for (int j = 0; j < N; j++) grid[i][j] = grid[i][j - 1];  // no
  for (int j = 0; j < m; j++) for (int k = 1; k < n; k++) grid[0][j] += grid[k][j];  // proven; ; in-bounds
  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) rows[i][j] = 1;  // proven; ; separate-rows
  for (int i = 1; i < n; i++) for (int j = 0; j < m; j++) rows[i][j] = rows[i - 1][j];  // no
}

struct buffer { int *data, *spare, size; };
struct flexible { int size, data[1]; };
static void shift(int *to, int *from) {
  for (int i = 0; i < N; i++) to[i] = from[i];  // unknown
}
static void smooth(int *to, int *from) {
  for (int i = 0; i < N; i++) to[i] = from[i + 1];  // proven; ; no-overlap
}
int *alias = a + 1;
void pointers(int *p, int *q, float *f, struct buffer *s, struct flexible *t, int n) {
  shift(a + 1, a), smooth(a, b), smooth(b, a);
  for (int i = 0; i < n; i++) p[i] = q[i + 1];  // proven; ; no-overlap
  for (int i = 0; i < n; i++) f[i] = q[i + 1];  // proven
  for (int i = 0; i < n; i++) alias[i] = a[i];  // unknown
  for (int i = 0; i < s->size; i++) s->data[i] = s->spare[i];  // proven; ; no-overlap
  for (int i = 0; i < n; i++) t->data[i + 1] = t->data[i];  // no
  int *early = s->data, *either = n ? a : b;
  for (int i = 0; i < n; i++) early[i] = s->data[i + 1];  // unknown
  for (int i = 0; i < n; i++) either[i] = a[i + 1];  // unknown
  for (int i = 0; i < n; i++) (i & 1 ? a : b)[i] = 0;  // proven
  for (int *r = p; r != p + n; r++) *r = 0;  // proven
  int *old = a, *new = b, *swap;
  for (int step = 0; step < n; step++) {  // no
    for (int i = 0; i < N; i++) new[i] = old[i + 1];  // proven; ; no-overlap
    swap = old, old = new, new = swap;
  }
}
struct node { struct node *parent; int count; };
void tables(struct node *nodes, int **rows, int *one) {
  for (int i = 0; i < N; i++) nodes[i].parent->count++;  // unknown
  for (int i = 0; i < N; i++) rows[i] = one + i;  // proven
  for (int i = 0; i < N; i++) EACH(j, 4) rows[i][j] = i;  // unknown
}
void unnamed(void) {
  int *cell = (int[]){0};
  for (int i = 0; i < N; i++) *cell = a[i], b[i] = *cell;  // proven; -
}
void stored(struct buffer *s) {
  s->spare = s->data + 1;
  for (int i = 0; i < N; i++) s->spare[i] = s->data[i];  // unknown
}

int scalars(int n, int *restrict out) {
  int s = 0, t = 0, k = 0, at = 0, j, same = 5, *through = &t, unset;
  unsigned u = 0;
  double d = 0;
  for (int i = 0; i < n; i++) s += a[i], u ^= b[i];  // proven; reduction(+:s) reduction(^:u)
  for (int i = 0; i < n; i++) if (a[i]) s -= a[i];  // proven; reduction(+:s)
  for (int i = 0; i < n; i++) s = a[i] - s;  // no
  for (int i = 0; i < n; i++) s = s * 2 + a[i];  // no
  for (int i = 0; i < n; i++) b[i] = s += a[i];  // no
  for (int i = 0; i < n; i++) s += x[i];  // no
  for (int i = 0; i < n; i++) if (s < 100) s += a[i];  // no
  for (int i = 0; i < n; i++) if (a[i]) s += 1; else s = 0;  // no
  for (int i = 0; i < n; i++) d += x[i] * y[i];  // proven; reduction(+:d); reordering
  for (int i = 0; i < n; i++) d = fmax(d, x[i]);  // proven; reduction(max:d); reordering
  for (int i = 0; i < n; i++) if (a[i] < s) s = a[i];  // proven; reduction(min:s)
  for (int i = 0; i < n; i++) s = s > a[i] ? s : a[i];  // proven; reduction(max:s)
  for (int i = 0; i < n; i++) if (a[i] < s) s = b[i];  // no
  for (int i = 0; i < n; i++) if (a[i] < s) s = a[i], b[i] = 1;  // no
  for (int i = 0; i < n; i++) if (a[i] < s) s = a[i], k++;  // no
  for (int i = 0; i < n; i++) if (a[i] < s) s = a[i]; else at = i;  // no
  for (int i = 0; i < n; i++) if (a[i] < s) s = a[i], at = i;  // proven; -
  for (int i = 0; i < n; i++) if ((int)u < a[i]) u = a[i];  // proven; -
  for (int i = 0; i < n; i++) s = s && a[i];  // unknown
  for (int i = 0; i < n; i++) if (a[i]) at = i;  // unknown
  for (int i = 0; i < n; i++) b[k] = i, k += 2;  // proven; linear(k:2)
  for (int i = 0; i < n; i++) if (a[i]) b[k++] = i;  // no
  for (int i = 0; i < n; i++) for (j = 0; j < 3; j++) out[3 * i + j] = 0;  // proven; private(j)
  for (int i = 0; i < n; i++) *out++ = i;  // proven; linear(out)
  for (int i = 0; i < n; i++) b[i] = same, same = 5;  // unknown
  for (int i = 0; i < n; i++) { if (a[i]) unset = 5; b[i] = unset; }  // unknown
  for (int i = 0; i < n; i++) { int v; if (a[i]) v = a[i]; if (a[i]) b[i] = v; }  // proven
  for (int i = 0; i < n; i++) *through += a[i];  // proven; -
  for (int i = s; i < n; i++) s += a[i];  // proven; -; range
  for (int i = 0; i < n; i++) k = a[i];  // proven; firstprivate(k) lastprivate(k)
  for (j = 0; j < n; j++) a[j] = 0;  // proven; lastprivate(j); runs-once
  return s + t + k + at + j + u + d;
}

void in_memory(int n, int *restrict sum, int (*restrict c)[N]) {
  for (int i = 0; i < n; i++) total += a[i];  // proven; reduction(+:total)
  for (int i = 0; i < n; i++) bump(a[i]);  // proven; -
  for (int i = 0; i < n; i++) total += a[i], b[i] = total;  // no
  for (int i = 0; i < n; i++) total += total;  // no
  for (int i = 0; i < n; i++) *sum += a[i];  // proven; reduction(+:sum[0:1]); section
  for (int i = 0; i < n; i++) if (sum) *sum += a[i];  // proven; -
  for (int i = 0; i < n; i++) c[n][2] += a[i];  // proven; reduction(+:c[n][2]); section
  for (int i = 1; i < n; i++) a[0] += a[i];  // proven; -
  for (int i = 0; i < n; i++) a[0] += a[i];  // no
  for (int i = 0; i < n; i++) a[b[i]]++;  // proven; reduction(+:a)
  for (int i = 0; i < n; i++) { static int calls; calls++; }  // proven; -
  for (int i = 0; i < N; i++) scratch = a[i], b[i] = scratch;  // proven; lastprivate(scratch)
  for (int i = 0; i < n; i++) put(&scratch, a[i]), b[i] = scratch;  // proven; firstprivate(scratch) lastprivate(scratch)
  for (int i = 0; i < n; i++) b[i] = scratch, scratch = a[i];  // no
  for (int i = 0; i < shared_bound; i++) shared_bound--;  // unknown
  for (counter = 0; counter < n; counter++) a[counter] = 0;  // unknown
}

int arrays(int n) {
  int whole[4], half[4] = {0}, kept[4], t;
  struct point p = {1, 2};
  for (int i = 0; i < n; i++) { int inner[4]; EACH(j, 4) inner[j] = a[j]; b[i] = inner[i & 3]; }  // proven
  for (int i = 0; i < n; i++) { int inner[n]; inner[0] = i; b[i] = inner[0]; }  // proven; ; stack
  for (int i = 0; i < n; i++) { int *heap = malloc(8); *heap = i; b[i] = *heap; free(heap); }  // proven
  for (int i = 0; i < n; i++) { EACH(j, 4) whole[j] = a[i]; b[i] = whole[a[i]]; }  // proven; private(whole)
  for (int i = 0; i < n; i++) { EACH(j, 4) b[i] += half[j]; EACH(j, 2) half[j] = i; }  // no
  for (int i = 0; i < n; i++) { if (a[i]) half[0] = i; EACH(j, 4) b[i] += half[j]; }  // unknown
  for (int i = 0; i < N; i++) { EACH(j, 4) kept[j] = i; b[i] = kept[1]; }  // proven; lastprivate(kept)
  for (int i = 0; i < n; i++) p.x = a[i], b[i] = p.x + p.y;  // proven; firstprivate(p)
  for (int i = 0; i < n; i++) put(&t, a[i]), b[i] = t;  // proven; firstprivate(t)
  return kept[n];
}

void control(int n, void (*visit)(int), volatile int *port) {
  int i = 0;
  while (i < n) a[i++] = 0;  // proven; -; runs-once
  do a[i] = 0; while (++i < n);  // proven; -; range
  for (int i = 0, j = n; i < n; i++, j--) a[i] = b[j];  // proven; -
  EACH(k, n) a[k] = 0;  // proven; -
  for (int i = 0; i < n; i++) a[i] = 0, i++;  // proven; -
  for (int i = 0; i + 1 < n; i++) a[i] = 0;  // proven; -
  for (int i = 0; i != n; i += 2) a[i] = 0;  // proven; -
  for (int i = a[0]; i < n; i++) a[i] = 0;  // proven; -; range
  for (int i = rand(); i < n; i++) a[i] = 0;  // proven; -; range
#pragma omp for
  for (int i = 0; i < n; i++) a[i] = 0;  // proven; -
  for (int i = n; i > 0; i -= 3) a[i] = 0;  // proven
  for (size_t i = 0; i < n; ++i) { if (b[i]) continue; a[i] = 0; }  // proven
  for (unsigned i = 0; i < 4000000000u; i++) a[0] += a[0] + i;  // unknown
  for (int i = 1; i < n; i *= 2) a[i] = 0;  // no
  for (int i = 0; a[i]; i++) b[i] = 0;  // unknown
  for (int i = 0; i < n; i++) { if (a[i]) break; b[i] = 0; }  // no
  for (int i = 0; i < n; i++) { assert(a[i]); b[i] = 0; }  // proven; ; no-abort
  for (int i = 0; i < n; i++) b[i] = square(i) + factorial(a[i]);  // proven
  for (int i = 0; i < n; i++) a[i] = peek(i);  // unknown
  for (int i = 0; i < n; i++) y[i] = sqrt(x[i]);  // proven; ; errno
  for (int i = 0; i < n; i++) outside(i);  // unknown
  for (int i = 0; i < n; i++) visit(i);  // unknown
  for (int i = 0; i < n; i++) printf("%d", i);  // no
  for (int i = 0; i < n; i++) if (a[i]) puts("odd");  // unknown
  for (int i = 0; i < n; i++) a[i] = rand();  // no
  for (int i = 0; i < n; i++) a[i] = errno;  // unknown
  for (int i = 0; i < n; i++) a[i] = own;  // unknown
  for (int i = 0; i < n; i++) a[i] = mine;  // unknown
  for (int i = 0; i < n; i++) a[i] = port[i];  // unknown
  for (int i = 0; i < n; i++) __atomic_fetch_add(&a[i], 1, __ATOMIC_SEQ_CST);  // unknown
  for (int i = 0; i < n; i++) __asm__ volatile("" ::: "memory");  // unknown
  for (int i = 0; i < n; i++) if (a[i]) goto failed;  // no
  return;
failed:
  exit(1);
}

void jumps(int n, int i) {
again:
  a[i] = 0;  // proven; -; range
  if (++i < n) goto again;
  switch (n % 2) {
  case 0: do { a[i++] = 0;  // unknown
  case 1:      a[i++] = 1; } while (i < n);
  }
}

void products_of_invariants(int n, int m, double *p) {
  for (int i = 0; i < n; i++)  // no
    for (int j = i; j < m; j++) p[i * m + j] = p[i - 1];  // unknown
  for (int i = 0; i < n; i++)  // no
    for (int j = i; j < m; j++) p[i * m + j] = p[i + 1];  // no
}

void unsigned_against_zero(size_t n, double *p) {
  for (size_t j = n; j >= 0; j -= 2) p[j] = 1;  // unknown
  for (size_t j = n; 0 > j; j++) p[j] = 1;  // unknown
  for (size_t j = n; j > 0; j--) p[j] = 1;  // proven
}
