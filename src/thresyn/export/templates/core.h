/* The `engine engine in `name.v. Written by thresyn `thresyn.

   To use it, see `{name}_open and the calls after it: load, and those that recall, classify and
   regress. Define `{NAME}_NO_FLOAT before this header to leave out all floating point.

   A command is the words that its function here writes and counts, and then its data words. Its
   reply is its report words, then its data words, then a trailer. */

#ifndef `{NAME}_H
#define `{NAME}_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>

/* Data words hold values in cells of 1, 8, 16 or 32 bits, the first value lowest. Start from words
   that are zero. Cells of more than one bit are signed. */
static inline size_t `{name}_words_for(size_t count, unsigned cell_bits)
{
    return (count * cell_bits + 31) / 32;
}
static inline void `{name}_put(uint32_t *data, size_t index, unsigned cell_bits, int32_t value)
{
    uint32_t mask = 0xFFFFFFFFu >> (32 - cell_bits), *word = data + index * cell_bits / 32;
    size_t shift = index * cell_bits % 32;
    *word = (*word & ~(mask << shift)) | ((uint32_t)value & mask) << shift;
}
static inline int32_t `{name}_get(const uint32_t *data, size_t index, unsigned cell_bits)
{
    uint32_t mask = 0xFFFFFFFFu >> (32 - cell_bits);
    uint32_t cell = data[index * cell_bits / 32] >> index * cell_bits % 32 & mask;
    return cell_bits > 1 && cell > mask / 2 ? -(int32_t)(mask - cell) - 1 : (int32_t)cell;
}

`body

#endif
