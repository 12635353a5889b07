/* Learns seven letters, recalls them from noise, and reads handwritten digits. */
#include "jobs.h"
#include "runtime.h"

#define FLIPS 15
#define DIGIT_SIDE 8
#define DIGITS_A_ROW 8

typedef unsigned char picture_t[MEMORY_SIZE];

/* The latest probes and digits, so that the software can be given the same ones. */
static picture_t probes[COUNT(letters)];
static int first_digit = -DIGITS_A_ROW;

static int checked(int outcome)
{
    if (outcome < 0)
        print("Error %d: the exported header lists what it means.\n", outcome);
    return outcome;
}

static uint32_t random_below(uint32_t bound)
{
    static uint32_t state = 2463534242u;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state % bound;
}

static void make_probes(void)
{
    memcpy(probes, letters, sizeof probes);
    for (int letter = 0; letter < COUNT(letters); letter++)
        for (int flipped = 0; flipped < FLIPS;) {
            const int pixel = random_below(MEMORY_SIZE);
            flipped += probes[letter][pixel] == letters[letter][pixel];
            probes[letter][pixel] = !letters[letter][pixel];
        }
}

/* Square pictures side by side. A pixel is an index into the shades. */
static void draw(const unsigned char *pixels, int count, int side, const char *shades)
{
    for (int row = 0; row < side; row++)
        for (int picture = 0; picture < count; picture++) {
            for (int column = 0; column < side; column++)
                put_char(shades[pixels[(picture * side + row) * side + column]]);
            put_char(picture < count - 1 ? ' ' : '\n');
        }
}

static void learn(const jobs_t *jobs)
{
    const uint32_t start = cycles();
    const int passes = checked(jobs->learn()), taken = cycles() - start;
    uint32_t checksum = 0;
    int8_t weights[MEMORY_SIZE];
    for (int column = 0; column < MEMORY_SIZE && !checked(jobs->read_column(column, weights));
         column++)
        for (int i = 0; i < MEMORY_SIZE; i++)
            checksum = 31 * checksum + weights[i];
    print("Learned %s in %d passes and %d cycles. ", letter_names, passes, taken);
    print("The weights' checksum is %d.\n", checksum % 1000000);
}

static void recall(const jobs_t *jobs)
{
    picture_t states[COUNT(letters)];
    int taken = 0, right = 0;
    memcpy(states, probes, sizeof states);
    for (int letter = 0; letter < COUNT(letters); letter++) {
        const uint32_t start = cycles();
        checked(jobs->recall(states[letter]));
        taken += cycles() - start;
        right += !memcmp(states[letter], letters[letter], MEMORY_SIZE);
    }
    print("\nWith %d pixels flipped:\n", FLIPS);
    draw((unsigned char *)probes, COUNT(letters), MEMORY_WIDTH, ".#");
    print("\nRecalled %d of %d exactly, in %d cycles each:\n", right, COUNT(letters),
          taken / COUNT(letters));
    draw((unsigned char *)states, COUNT(letters), MEMORY_WIDTH, ".#");
}

static void classify(const jobs_t *jobs)
{
    int taken = 0, right = 0;
    print("\nDigits that the network has not seen:\n");
    draw((const unsigned char *)&digits[first_digit], DIGITS_A_ROW, DIGIT_SIDE, "  ..::--++**##@@@");
    for (int digit = first_digit; digit < first_digit + DIGITS_A_ROW; digit++) {
        int32_t pixels[PIXELS];
        for (int i = 0; i < PIXELS; i++)
            pixels[i] = digits[digit][i];
        const uint32_t start = cycles();
        const int answer = checked(jobs->classify(pixels));
        taken += cycles() - start;
        right += answer == digit_labels[digit];
        print(digit == first_digit ? "%5d" : "%9d", answer);
    }
    print("\nClassified %d of %d rightly, in %d cycles each.\n", right, DIGITS_A_ROW,
          taken / DIGITS_A_ROW);
}

static void recall_more(void)
{
    make_probes();
    recall(&on_engines);
}

static void classify_more(void)
{
    first_digit = (first_digit + DIGITS_A_ROW) % COUNT(digits);
    classify(&on_engines);
}

int main(void)
{
    print("\nthresyn's engines, beside a VexRiscv\n\n");
    const uint32_t start = cycles();
    checked(load_network());
    print("Loaded the network in %d cycles.\n", cycles() - start);
    learn(&on_engines);
    recall_more();
    classify_more();
    for (;;) {
        print("\nr: recall more   c: classify more   s: the same jobs in software\n> ");
        const char key = wait_for_key() | ('a' ^ 'A');
        print("%c\n", key);
        if (key == 'r')
            recall_more();
        else if (key == 'c')
            classify_more();
        else if (key == 's') {
            print("\nOn the processor alone:\n");
            learn(&in_software);
            recall(&in_software);
            classify(&in_software);
        }
    }
}
