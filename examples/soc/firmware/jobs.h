/* The three jobs. The engines do them, and so does the processor alone, with the same answers. */
#ifndef JOBS_H
#define JOBS_H

#define MEMORY_NO_FLOAT
#define NETWORK_NO_FLOAT
#include "data.h"
#include "digits_contents.h"
#include "memory_contents.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define PIXELS COUNT(digits[0])
/* What Memory.store begins with, for these letters. */
#define MARGIN 635
#define MOST_PASSES 258

/* Each returns a negative error if it fails. */
typedef struct {
    /* Learns the letters from blank weights, by the perceptron rule. Returns its passes. */
    int (*learn)(void);
    /* Gives the weight from one input to each neuron. */
    int (*read_column)(int column, int8_t *weights);
    /* Cleans up a picture in place. Returns whether it settled. */
    int (*recall)(unsigned char *states);
    /* Returns the digit. */
    int (*classify)(const int32_t *pixels);
} jobs_t;

extern const jobs_t on_engines, in_software;

/* Gives the layer engine the network that was trained in Python. */
int load_network(void);

#endif
