// The three jobs in plain C, with no intrinsics. SIZE, the length of a pattern, is defined outside.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROUNDS = 50, HIDDEN = 32, CLASSES = 10 };

static void flip(const int8_t *weights, int16_t *sums, int8_t *states, int neuron) {
    const int8_t *column = weights + neuron * SIZE;
    int16_t change = 2 * (states[neuron] = -states[neuron]);
    for (int i = 0; i < SIZE; i++)
        sums[i] += change * column[i];
}

// Settles each probe of -1 and +1 in place, in synchronous rounds. As in the gateware, the sums
// follow the states, and only a change reads a column.
void recall(const int8_t *weights, int8_t *probes, int count) {
    int8_t states[SIZE];
    int16_t sums[SIZE] = {0};
    int changed[SIZE];
    memset(states, 1, SIZE);
    for (int j = 0; j < SIZE; j++)
        for (int i = 0; i < SIZE; i++)
            sums[i] += weights[j * SIZE + i];
    for (int8_t *probe = probes; count--; probe += SIZE) {
        int changes = 0;
        for (int i = 0; i < SIZE; i++) {
            changed[changes] = i;
            changes += probe[i] != states[i];
        }
        for (int round = 0; round == 0 || (changes && round < MOST_ROUNDS); round++) {
            for (int k = 0; k < changes; k++)
                flip(weights, sums, states, changed[k]);
            changes = 0;
            for (int i = 0; i < SIZE; i++) {
                changed[changes] = i;
                changes += sums[i] * states[i] < 0;
            }
        }
        memcpy(probe, states, SIZE);
    }
}

// For each probe, the prototype at the least L1 distance.
void match(const uint8_t *prototypes, int held, const uint8_t *probes, int count, int *winners) {
    for (const uint8_t *probe = probes; count--; probe += SIZE, winners++) {
        int least = INT32_MAX;
        for (int k = 0; k < held; k++) {
            int distance = 0;
            for (int i = 0; i < SIZE; i++)
                distance += abs(prototypes[k * SIZE + i] - probe[i]);
            if (distance < least)
                least = distance, *winners = k;
        }
    }
}

// One pass of backpropagation, a sample at a time: rectified hidden neurons and squared error.
// Each layer has a row of biases, and the output layer is padded to whole vectors.
// Returns how many samples it got right.
int train(float (*restrict first)[HIDDEN], float (*restrict second)[16], const float *samples,
          const int *labels, int count, float rate) {
    int right = 0;
    for (const float *x = samples; count--; x += SIZE, labels++) {
        float hidden[HIDDEN], error[16], back[HIDDEN];
        memcpy(hidden, first[SIZE], sizeof hidden);
        for (int i = 0; i < SIZE; i++)
            for (int h = 0; h < HIDDEN; h++)
                hidden[h] += x[i] * first[i][h];
        for (int h = 0; h < HIDDEN; h++)
            hidden[h] = hidden[h] > 0 ? hidden[h] : 0;
        memcpy(error, second[HIDDEN], sizeof error);
        for (int h = 0; h < HIDDEN; h++)
            for (int c = 0; c < 16; c++)
                error[c] += hidden[h] * second[h][c];
        int best = 0;
        for (int c = 1; c < CLASSES; c++)
            best = error[c] > error[best] ? c : best;
        right += best == *labels;
        error[*labels] -= 1;
        for (int h = 0; h < HIDDEN; h++) {
            float sum = 0;
            for (int c = 0; c < CLASSES; c++)
                sum += error[c] * second[h][c];
            back[h] = hidden[h] > 0 ? rate * sum : 0;
        }
        for (int h = 0; h <= HIDDEN; h++)
            for (int c = 0; c < 16; c++)
                second[h][c] -= rate * (h < HIDDEN ? hidden[h] : 1) * error[c];
        for (int i = 0; i <= SIZE; i++)
            for (int h = 0; h < HIDDEN; h++)
                first[i][h] -= (i < SIZE ? x[i] : 1) * back[h];
    }
    return right;
}
