#include "corpus.h"

enum { AMPLITUDES = 1024, SENSORS = 16, BEAMS = 32, TERMS = 24, SAMPLES = 256 };
typedef struct {
    double real, imaginary;
} number;
static number state[AMPLITUDES], heard[SENSORS], steering[BEAMS][SENSORS];
static double power[BEAMS], series[TERMS], places[SAMPLES], heights[SAMPLES], phases[SAMPLES];

static number times(number a, number b)
{
    return (number){a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

static void turn_phases(number turn)
{
    for (int i = 0; i < AMPLITUDES; i++)
        if (i & 4)
            state[i] = times(state[i], turn);
}

static void exchange_pairs(int mask)
{
    for (int i = 0; i < AMPLITUDES / 2; i++) {
        int low = (i & (mask - 1)) | (i & -mask) << 1;
        double held = state[low].real;
        state[low].real = state[low | mask].real;
        state[low | mask].real = held;
    }
}

static double total_chance(const number *amplitudes, int count)
{
    double chance = 0;
    for (int i = 0; i < count; i++)
        chance += amplitudes[i].real * amplitudes[i].real + amplitudes[i].imaginary * amplitudes[i].imaginary;
    return chance;
}

static void form_beams(void)
{
    for (int beam = 0; beam < BEAMS; beam++) {
        number sum = {0, 0};
        for (int s = 0; s < SENSORS; s++) {
            number term = times(steering[beam][s], heard[s]);
            sum.real += term.real, sum.imaginary += term.imaginary;
        }
        power[beam] = sum.real * sum.real + sum.imaginary * sum.imaginary;
    }
}

static void sum_series(void)
{
    for (int i = 0; i < SAMPLES; i++) {
        double last = 0, before = 0;
        for (int k = TERMS - 1; k >= 0; k--) {
            double next = series[k] + 2 * places[i] * last - before;
            before = last, last = next;
        }
        heights[i] = last;
    }
}

static void oscillate(number step)
{
    number now = {1, 0};
    for (int i = 0; i < SAMPLES; i++) {
        now = times(now, step);
        heights[i] += now.real;
    }
}

static void unwrap(void)
{
    for (int i = 0; i < SAMPLES; i++)
        phases[i] = atan2(state[i].imaginary, state[i].real);
    for (int i = 1; i < SAMPLES; i++)
        phases[i] -= 0.5 * rint(2 * (phases[i] - phases[i - 1]));
}

int main(void)
{
    FILL_DOUBLES(state), FILL_DOUBLES(heard), FILL_DOUBLES(steering), FILL_DOUBLES(series),
        FILL_DOUBLES(places);
    turn_phases((number){0.6, 0.8});
    exchange_pairs(8);
    form_beams();
    sum_series();
    oscillate((number){0.8, 0.6});
    unwrap();
    kept = total_chance(state, AMPLITUDES);
}
