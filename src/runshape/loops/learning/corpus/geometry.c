#include "corpus.h"

enum { POINTS = 500, CORNERS = 24, SPHERES = 16 };
typedef struct {
    float x, y, z;
} point;
static point cloud[POINTS], moved[POINTS], outline[CORNERS], centres[SPHERES];
static float turn[3][4], depths[POINTS];
static int inside[POINTS], hull[POINTS];

static float dot(point a, point b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static void transform(const point *from, point *to, int count)
{
    for (int i = 0; i < count; i++) {
        point p = from[i];
        to[i].x = turn[0][0] * p.x + turn[0][1] * p.y + turn[0][2] * p.z + turn[0][3];
        to[i].y = turn[1][0] * p.x + turn[1][1] * p.y + turn[1][2] * p.z + turn[1][3];
        to[i].z = turn[2][0] * p.x + turn[2][1] * p.y + turn[2][2] * p.z + turn[2][3];
    }
}

static void normalise(point *points, int count)
{
    for (point *p = points; p < points + count; p++) {
        float scale = 1 / sqrtf(dot(*p, *p));
        p->x *= scale, p->y *= scale, p->z *= scale;
    }
}

static float area_of_outline(void)
{
    float twice = 0;
    for (int i = 1; i < CORNERS; i++)
        twice += outline[i - 1].x * outline[i].y - outline[i].x * outline[i - 1].y;
    return twice / 2;
}

static void test_against_outline(void)
{
    for (int i = 0; i < POINTS; i++) {
        int crossings = 0;
        for (int k = 1; k < CORNERS; k++) {
            point a = outline[k - 1], b = outline[k];
            if ((a.y > cloud[i].y) != (b.y > cloud[i].y))
                crossings += cloud[i].x < a.x + (b.x - a.x) * (cloud[i].y - a.y) / (b.y - a.y);
        }
        inside[i] = crossings & 1;
    }
}

static void cast_rays(void)
{
    for (int ray = 0; ray < POINTS; ray++) {
        float nearest = 1e9f;
        for (int s = 0; s < SPHERES; s++) {
            float along = dot(moved[ray], centres[s]);
            float room = along * along - dot(centres[s], centres[s]) + 0.05f;
            if (room > 0)
                nearest = fminf(nearest, along - sqrtf(room));
        }
        depths[ray] = nearest;
    }
}

static int lower_hull(void)
{
    int size = 0;
    for (int i = 0; i < POINTS; i++) {
        while (size > 1 && (hull[size - 1] - hull[size - 2]) * (cloud[i].y - cloud[hull[size - 2]].y) <
                               (i - hull[size - 2]) * (cloud[hull[size - 1]].y - cloud[hull[size - 2]].y))
            size--;
        hull[size++] = i;
    }
    return size;
}

static float width_of_box(void)
{
    float low = 1, high = 0;
    for (int i = 0; i < POINTS; i++) {
        low = fminf(low, cloud[i].x);
        high = fmaxf(high, cloud[i].x);
    }
    return high - low;
}

int main(void)
{
    FILL_FLOATS(cloud), FILL_FLOATS(outline), FILL_FLOATS(centres), FILL_FLOATS(turn);
    transform(cloud, moved, POINTS);
    normalise(moved, POINTS);
    test_against_outline();
    cast_rays();
    kept = area_of_outline() + lower_hull() + width_of_box();
}
