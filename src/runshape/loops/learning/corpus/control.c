#include "corpus.h"

enum { TICKS = 500, STATES = 4, JOINTS = 7, POSES = 60, CELLS = 200 };
static float readings[TICKS], outputs[TICKS], model[STATES][STATES], angles[POSES][JOINTS], reach[POSES];
static float voltage[CELLS], recovery[CELLS], gains[17];
static int levels[TICKS];

static void regulate(float proportional, float integral)
{
    float level = 0, stored = 0;
    for (int t = 0; t < TICKS; t++) {
        float error = readings[t] - level;
        stored += error;
        level += proportional * error + integral * stored;
        outputs[t] = level;
    }
}

static float track(float noise)
{
    float estimate = 0, doubt = 1;
    for (int t = 0; t < TICKS; t++) {
        float gain = doubt / (doubt + noise);
        estimate += gain * (readings[t] - estimate);
        doubt = (1 - gain) * doubt + 0.01f;
    }
    return estimate;
}

static float step_states(void)
{
    float now[STATES] = {1}, next[STATES];
    for (int t = 0; t < TICKS; t++) {
        for (int i = 0; i < STATES; i++) {
            next[i] = readings[t];
            for (int j = 0; j < STATES; j++)
                next[i] += 0.2f * model[i][j] * now[j];
        }
        for (int i = 0; i < STATES; i++)
            now[i] = next[i];
    }
    return now[0];
}

static void reach_of_arms(void)
{
    for (int pose = 0; pose < POSES; pose++) {
        float heading = 0, x = 0;
        for (int joint = 0; joint < JOINTS; joint++) {
            heading += angles[pose][joint];
            x += cosf(heading);
        }
        reach[pose] = x;
    }
}

static void fire_cells(int ticks, int cells)
{
    for (int t = 0; t < ticks; t++)
        for (int c = 0; c < cells; c++) {
            float v = voltage[c];
            voltage[c] += 0.05f * (v - v * v * v / 3 - recovery[c] + readings[t]);
            recovery[c] += 0.004f * (v + 0.7f - 0.8f * recovery[c]);
        }
}

static void look_up_gains(void)
{
    for (int t = 0; t < TICKS; t++) {
        float place = 15 * readings[t];
        int below = place;
        outputs[t] = gains[below] + (place - below) * (gains[below + 1] - gains[below]);
    }
}

static void switch_with_slack(void)
{
    int is_on = 0;
    for (int t = 0; t < TICKS; t++) {
        if (readings[t] > 0.7f)
            is_on = 1;
        else if (readings[t] < 0.3f)
            is_on = 0;
        levels[t] = is_on;
    }
}

int main(void)
{
    FILL_FLOATS(readings), FILL_FLOATS(model), FILL_FLOATS(angles), FILL_FLOATS(voltage), FILL_FLOATS(gains);
    regulate(0.3f, 0.01f);
    reach_of_arms();
    fire_cells(10, CELLS);
    look_up_gains();
    switch_with_slack();
    kept = track(0.1f) + step_states();
}
