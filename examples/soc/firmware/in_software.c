/* The same jobs on the processor alone, to compare cycles with. Like the array, it keeps each
   neuron's sum, and adds only what changes. */
#include "jobs.h"
#include "runtime.h"

#define N MEMORY_SIZE

static int8_t weights[N][N]; /* They stay symmetric, so a row is also a column. */
static int8_t spins[N];      /* The states, as -1 and +1. */
static int32_t sums[N];

static void flip(int neuron)
{
    const int8_t *row = weights[neuron];
    const int change = 2 * (spins[neuron] = -spins[neuron]);
#pragma clang loop unroll_count(10)
    for (int i = 0; i < N; i++)
        sums[i] += change * row[i];
}

static void move_to(const unsigned char *states)
{
    for (int i = 0; i < N; i++)
        if (states[i] != (spins[i] > 0))
            flip(i);
}

/* Lists the neurons whose sums support their states by no more than the margin. */
static int find_errors(int margin, unsigned char *errors)
{
    int count = 0;
    for (int i = 0; i < N; i++)
        if (spins[i] * sums[i] <= margin)
            errors[count++] = (unsigned char)i;
    return count;
}

/* Moves each synapse of one neuron a code towards the present states. */
static void correct(int i)
{
    const int spin = spins[i];
    int moved = 0;
    for (int j = 0; j < N; j++) {
        const int weight = weights[i][j] + spin * spins[j];
        if (j != i && weight >= -MEMORY_MAX_CODE && weight <= MEMORY_MAX_CODE) {
            weights[i][j] = weights[j][i] = (int8_t)weight;
            sums[j] += spins[j];
            moved++;
        }
    }
    sums[i] += spin * moved;
}

static int learn(void)
{
    unsigned char errors[N];
    int passes = 0, clean = 0;
    memset(weights, 0, sizeof weights);
    memset(sums, 0, sizeof sums);
    memset(spins, -1, sizeof spins);
    for (; !clean && passes < MOST_PASSES; passes++) {
        clean = 1;
        for (int slot = 0; slot < COUNT(letters); slot++) {
            move_to(letters[slot]);
            const int count = find_errors(MARGIN, errors);
            for (int each = 0; each < count; each++)
                correct(errors[each]);
            clean &= !count;
        }
    }
    return passes;
}

static int read_column(int column, int8_t *to)
{
    memcpy(to, weights[column], N);
    return 0;
}

/* The unstable neurons flip together while their number falls, and from then on one at a time. */
static int recall(unsigned char *states)
{
    unsigned char unstable[N];
    int steps = memory_preloaded()->limit, before = N + 1, count;
    move_to(states);
    for (; (count = find_errors(-1, unstable)) && count < before && steps; before = count, steps--)
        for (int each = 0; each < count; each++)
            flip(unstable[each]);
    for (int i = 0, stable = 0; count && steps && stable < N; i = (i + 1) % N, stable++)
        if (spins[i] * sums[i] < 0) {
            flip(i);
            steps--;
            stable = -1;
        }
    for (int i = 0; i < N; i++)
        states[i] = spins[i] > 0;
    return !count || !find_errors(-1, unstable);
}

/* A neuron's bias comes first. */
static inline int32_t weighted_sum(const int16_t *row, const int8_t *values, int count)
{
    int32_t sum = row[0] * NETWORK_INPUT_SCALE;
#pragma clang loop unroll_count(16)
    for (int j = 0; j < count; j++)
        sum += row[1 + j] * values[j];
    return sum;
}

static int classify(const int32_t *pixels)
{
    int8_t inputs[PIXELS], hidden[COUNT(hidden_weights)];
    int32_t largest = INT32_MIN;
    int best = 0;
    for (int j = 0; j < PIXELS; j++)
        inputs[j] = (int8_t)network_code_fixed(digits_contents(), j, pixels[j]);
    for (int i = 0; i < COUNT(hidden); i++) {
        const int32_t value =
            weighted_sum(hidden_weights[i], inputs, PIXELS) >> NETWORK_CONFIG_WEIGHT_FRACTION;
        hidden[i] = value < 0 ? 0 : value > NETWORK_INPUT_LIMIT ? NETWORK_INPUT_LIMIT : value;
    }
    for (int i = 0; i < COUNT(output_weights); i++) {
        const int32_t sum =
            weighted_sum(output_weights[i], hidden, COUNT(hidden)) >> NETWORK_CONFIG_VALUE_FRACTION;
        if (sum > largest) {
            largest = sum;
            best = i;
        }
    }
    return best;
}

const jobs_t in_software = {learn, read_column, recall, classify};
