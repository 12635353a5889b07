/* The jobs on the two engines, through the headers that thresyn exported. */
#include "jobs.h"
#include "mem.h"

#define MEMORY_REGISTERS ((volatile uint32_t *)MEMORY_PORT_BASE)

static memory_engine_t memory;
static network_engine_t network;

int load_network(void)
{
    network = network_open((volatile uint32_t *)NETWORK_PORT_BASE);
    return network_load(&network, digits_contents());
}

/* Runs one command. Returns whether it was answered. */
#define RUN(command, words, reply) \
    memory_exchange(MEMORY_REGISTERS, command, words, reply, COUNT(reply))

static int learn(void)
{
    uint32_t command[1 + (MEMORY_SIZE + 31) / 32] = {0}, reply[MEMORY_STATUS_REPORT_WORDS + 1];
    memory = memory_open(MEMORY_REGISTERS);
    const int loaded = memory_load(&memory, memory_contents());
    if (loaded < 0)
        return loaded;
    for (int slot = 0; slot < COUNT(letters); slot++) {
        uint32_t *data = command + memory_write_pattern(command, slot);
        for (int i = 0; i < MEMORY_SIZE; i++)
            memory_put(data, i, 1, letters[slot][i]);
        if (!RUN(command, COUNT(command), reply))
            return MEMORY_FAULT;
    }
    if (!RUN(command, memory_hold(command, COUNT(letters), MEMORY_RULES_PERCEPTRON), reply)
        || !RUN(command, memory_perceptron(command, MOST_PASSES, MARGIN), reply)
        || !RUN(command, memory_status(command), reply))
        return MEMORY_FAULT;
    return memory_status_steps(reply);
}

static int read_column(int column, int8_t *weights)
{
    uint32_t command[1], reply[MEMORY_SIZE / 4 + 1];
    if (!RUN(command, memory_read_column(command, column), reply))
        return MEMORY_FAULT;
    for (int i = 0; i < MEMORY_SIZE; i++)
        weights[i] = (int8_t)memory_get(reply, i, MEMORY_THRESHOLD_CELL_BITS);
    return 0;
}

static int recall(unsigned char *states)
{
    return memory_recall_bits(&memory, states, NULL, MEMORY_SIZE);
}

static int classify(const int32_t *pixels)
{
    return network_classify_fixed(&network, pixels, PIXELS);
}

const jobs_t on_engines = {learn, read_column, recall, classify};
