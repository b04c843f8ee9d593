/* Weighted Lloyd iterations with Hamerly's bounds ("Making k-means even faster", SDM 2010): a row is looked
 * at only once the centres have moved far enough for its nearest one to change. We keep the gap between his
 * two bounds as one number, and go straight to all centres when it closes, since vectors make that cheap. */
#include <math.h>
#include <stdlib.h>

#include "kmeans.h"

enum { MAX_ITERATIONS = 300, STRIDE = 2048, AHEAD = 12 };

/* Iterations end when moving the centres gains less than this share of the error that seeding left. */
static const double TOLERANCE = 1e-5;

struct lloyd {
    struct rs_kmeans *run;
    int64_t panel_count;
    float *panels;
    float *found;     /* The squared distance from RS_ROWS rows to each centre. */
    float *margins;   /* Per row: at least how much nearer its centre is than any other. */
    float *shrinks;   /* Per cluster: at most how much its rows' margins fell in the last move. */
    double *sums;     /* Per cluster: the weighted sum of its rows, then their weight. */
    int64_t *members; /* Per cluster. */
};

static int lloyd_init(struct lloyd *s, struct rs_kmeans *run)
{
    s->run = run;
    s->panel_count = (run->clusters + RS_LANES - 1) / RS_LANES;
    s->panels = malloc(s->panel_count * run->dimensions * sizeof(rs_lanes));
    s->found = malloc(RS_ROWS * s->panel_count * sizeof(rs_lanes));
    s->margins = calloc(run->rows, sizeof(float));
    s->shrinks = calloc(run->clusters, sizeof(float));
    s->sums = calloc(run->clusters * (run->dimensions + 1), sizeof(double));
    s->members = calloc(run->clusters, sizeof(int64_t));
    if (!(s->panels && s->found && s->margins && s->shrinks && s->sums && s->members))
        return 0;
    /* Spare lanes are never the nearest. */
    for (int64_t i = 0; i < s->panel_count * run->dimensions * RS_LANES; i++)
        s->panels[i] = INFINITY;
    for (int64_t c = 0; c < run->clusters; c++)
        rs_panel_set(s->panels, run->dimensions, c, run->centres + c * run->dimensions);
    return 1;
}

static void lloyd_deinit(struct lloyd *s)
{
    free(s->panels);
    free(s->found);
    free(s->margins);
    free(s->shrinks);
    free(s->sums);
    free(s->members);
}

/* Adds a row to its cluster's sums (sign 1), or takes it out (sign -1). */
RS_INLINE void tally(struct lloyd *s, int64_t row, int sign)
{
    int64_t dimensions = s->run->dimensions, label = s->run->labels[row];
    const float *vector = s->run->vectors + row * dimensions;
    double weight = sign * s->run->weights[row], *sums = s->sums + label * (dimensions + 1);
    for (int64_t j = 0; j < dimensions; j++)
        sums[j] += weight * vector[j];
    sums[dimensions] += weight;
    s->members[label] += sign;
}

RS_DISPATCH static void tally_all(struct lloyd *s)
{
    memset(s->sums, 0, s->run->clusters * (s->run->dimensions + 1) * sizeof(double));
    memset(s->members, 0, s->run->clusters * sizeof(int64_t));
    for (int64_t row = 0; row < s->run->rows; row++)
        tally(s, row, 1);
}

/* Moves each centre to the mean of its rows. Returns the error that this saves. */
static double move_centres(struct lloyd *s)
{
    struct rs_kmeans *run = s->run;
    int64_t dimensions = run->dimensions, farthest = 0;
    double gain = 0;
    float largest = 0, second = 0;
    for (int64_t c = 0; c < run->clusters; c++) {
        float *centre = run->centres + c * dimensions;
        const double *sums = s->sums + c * (dimensions + 1);
        double squared = 0;
        for (int64_t j = 0; j < dimensions && sums[dimensions] > 0; j++) {
            float mean = sums[j] / sums[dimensions];
            squared += (double)(mean - centre[j]) * (mean - centre[j]);
            centre[j] = mean;
        }
        rs_panel_set(s->panels, dimensions, c, centre);
        gain += sums[dimensions] * squared;
        float step = s->shrinks[c] = sqrt(squared);
        if (step > largest) {
            second = largest;
            largest = step;
            farthest = c;
        } else if (step > second) {
            second = step;
        }
    }
    for (int64_t c = 0; c < run->clusters; c++)
        s->shrinks[c] += c == farthest ? second : largest;
    return gain;
}

/* Fills `found` for up to RS_ROWS rows. */
RS_INLINE void find_distances(struct lloyd *s, const int64_t *rows, int64_t count)
{
    int64_t dimensions = s->run->dimensions;
    const float *vectors[RS_ROWS];
    for (int r = 0; r < RS_ROWS; r++)
        vectors[r] = s->run->vectors + rows[r < count ? r : 0] * dimensions;
    for (int64_t i = 0; i < s->panel_count; i++)
        rs_panel_distances(s->panels + i * dimensions * RS_LANES, dimensions, vectors, s->found + i * RS_LANES,
                           s->panel_count * RS_LANES);
}

/* The least of a row's distances, leaving one out. Floats that are not negative are ordered as their bits are,
 * and a minimum of integers is one that compilers will vectorise. */
RS_INLINE float least_except(const float *found, int count, int excepted)
{
    uint32_t least = 0x7f800000;
    for (int i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, found + i, sizeof bits);
        bits |= -(uint32_t)(i == excepted);
        least = bits < least ? bits : least;
    }
    float distance;
    memcpy(&distance, &least, sizeof distance);
    return distance;
}

RS_INLINE int32_t index_of(const float *found, float distance)
{
    int32_t index = 0;
    while (found[index] != distance)
        index++;
    return index;
}

/* Gives every row to its nearest seed, and returns the error. */
RS_DISPATCH static double assign_first(struct lloyd *s)
{
    struct rs_kmeans *run = s->run;
    int width = s->panel_count * RS_LANES;
    double error = 0;
    for (int64_t row = 0; row < run->rows; row++) {
        if (row % RS_ROWS == 0) {
            int64_t rows[RS_ROWS];
            for (int r = 0; r < RS_ROWS; r++)
                rows[r] = row + r;
            find_distances(s, rows, run->rows - row);
        }
        const float *found = s->found + row % RS_ROWS * width;
        float own = least_except(found, width, -1);
        run->labels[row] = index_of(found, own);
        s->margins[row] = sqrtf(least_except(found, width, run->labels[row])) - sqrtf(own);
        error += run->weights[row] * own;
    }
    return error;
}

/* Gives a row to its nearest centre and renews its margin. A cluster keeps its last row, so none is empty. */
RS_INLINE int assign_row(struct lloyd *s, int64_t row, const float *found)
{
    int32_t label = s->run->labels[row];
    float own = found[label], other = least_except(found, s->panel_count * RS_LANES, label);
    s->margins[row] = sqrtf(other) - sqrtf(own);
    if (own <= other || s->members[label] == 1)
        return 0;
    /* The margin is now negative, so the next pass renews it. */
    tally(s, row, -1);
    s->run->labels[row] = index_of(found, other);
    tally(s, row, 1);
    return 1;
}

/* Returns how many rows changed cluster. */
RS_DISPATCH static int64_t assign_rows(struct lloyd *s)
{
    int64_t changed = 0, rows = s->run->rows;
    const int32_t *labels = s->run->labels;
    for (int64_t first = 0; first < rows && !*s->run->cancelled; first += STRIDE) {
        /* Listing the doubtful rows first avoids a branch that cannot be predicted. */
        int64_t doubtful[STRIDE], count = 0, end = first + STRIDE < rows ? first + STRIDE : rows;
        for (int64_t row = first; row < end; row++) {
            doubtful[count] = row;
            count += (s->margins[row] -= s->shrinks[labels[row]]) <= 0;
        }
        for (int64_t i = 0; i < count; i++) {
            if (i + AHEAD < count) {
                const float *later = s->run->vectors + doubtful[i + AHEAD] * s->run->dimensions;
                __builtin_prefetch(later);
                __builtin_prefetch(later + s->run->dimensions - 1);
            }
            if (i % RS_ROWS == 0)
                find_distances(s, doubtful + i, count - i);
            changed += assign_row(s, doubtful[i], s->found + i % RS_ROWS * s->panel_count * RS_LANES);
        }
    }
    return changed;
}

RS_DISPATCH static void measure(struct rs_kmeans *run)
{
    int64_t dimensions = run->dimensions;
    double error = 0;
    for (int64_t row = 0; row < run->rows; row++) {
        const float *centre = run->centres + run->labels[row] * dimensions;
        run->distances[row] = rs_distance(run->vectors + row * dimensions, centre, dimensions);
        error += run->weights[row] * run->distances[row];
    }
    run->squared_error = error;
}

/* The centres start as distinct rows, and end as the means of their rows. Returns 0 if memory ran out. */
int rs_kmeans_refine(struct rs_kmeans *run)
{
    struct lloyd s = {0};
    int allocated = lloyd_init(&s, run);
    if (allocated) {
        double seeded_error = assign_first(&s);
        tally_all(&s);
        for (int i = 0; i < MAX_ITERATIONS; i++) {
            double gain = move_centres(&s);
            if (!assign_rows(&s) || gain <= TOLERANCE * seeded_error)
                break;
        }
        /* Afresh, without the rounding that taking rows out has left. */
        tally_all(&s);
        move_centres(&s);
        measure(run);
    }
    lloyd_deinit(&s);
    return allocated;
}
