#include "corpus.h"

enum { OPTIONS = 400, STEPS = 48, DAYS = 600, ASSETS = 12 };
static double spot[OPTIONS], strike[OPTIONS], price[OPTIONS], lattice[STEPS + 1], closes[DAYS], smooth[DAYS];
static double returns[DAYS][ASSETS], holdings[ASSETS];

static double normal_below(double x)
{
    return 1 / (1 + exp(-1.702 * x));
}

static void price_calls(int count, double rate, double volatility)
{
    for (int i = 0; i < count; i++) {
        double d = (log(spot[i] / strike[i]) + rate + volatility * volatility / 2) / volatility;
        price[i] = spot[i] * normal_below(d) - strike[i] * exp(-rate) * normal_below(d - volatility);
    }
}

static void fold_lattice(double up, double discount)
{
    for (int step = STEPS; step > 0; step--)
        for (int node = 0; node < step; node++)
            lattice[node] = discount * (up * lattice[node + 1] + (1 - up) * lattice[node]);
}

static void value_bonds(int count, int years)
{
    for (int bond = 0; bond < count; bond++) {
        double value = 0, discount = 1;
        for (int year = 0; year < years; year++) {
            discount /= 1 + spot[bond] / 10;
            value += strike[bond] * discount;
        }
        price[bond] = value + discount;
    }
}

static double worst_fall(const double *values, int count)
{
    double peak = 0, worst = 0;
    for (int day = 0; day < count; day++) {
        peak = fmax(peak, values[day]);
        worst = fmax(worst, 1 - values[day] / peak);
    }
    return worst;
}

static void moving_mean(int window)
{
    double sum = 0;
    for (int day = window; day < DAYS; day++) {
        sum += closes[day] - closes[day - window];
        smooth[day] = sum / window;
    }
}

static int days_of_loss(double limit)
{
    int days = 0;
    for (int day = 0; day < DAYS; day++) {
        double gain = 0;
        for (int asset = 0; asset < ASSETS; asset++)
            gain += holdings[asset] * returns[day][asset];
        days += gain < limit;
    }
    return days;
}

static void pay_off(void)
{
    for (int i = 0; i < OPTIONS; i++)
        price[i] = spot[i] > strike[i] ? spot[i] - strike[i] : 0;
}

int main(void)
{
    FILL_DOUBLES(spot), FILL_DOUBLES(strike), FILL_DOUBLES(lattice), FILL_DOUBLES(closes);
    FILL_DOUBLES(returns), FILL_DOUBLES(holdings);
    price_calls(OPTIONS, 0.03, 0.2);
    fold_lattice(0.52, 0.999);
    value_bonds(OPTIONS, 10);
    moving_mean(20);
    pay_off();
    kept = worst_fall(closes, DAYS) + days_of_loss(2.5);
}
