/* The console, the cycle counter, and the little of a C library that the firmware needs. */
#ifndef RUNTIME_H
#define RUNTIME_H

#include <stddef.h>
#include <stdint.h>

void put_char(char character);
/* Knows %c, %s and %d, which groups its thousands. A width, as in %9d, pads a number on the left. */
void print(const char *format, ...);
char wait_for_key(void);

/* Clock cycles since reset, modulo 2**32. */
uint32_t cycles(void);

void *memcpy(void *to, const void *from, size_t count);
void *memset(void *to, int byte, size_t count);
int memcmp(const void *one, const void *other, size_t count);

#endif
