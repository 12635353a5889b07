#include "runtime.h"

#include <stdarg.h>

#include "csr.h"

#define CSR(address) (*(volatile uint32_t *)(address))
#define UART_RECEIVED 2

void put_char(char character)
{
    if (character == '\n')
        put_char('\r');
    while (CSR(CSR_UART_TXFULL_ADDR))
        continue;
    CSR(CSR_UART_RXTX_ADDR) = (unsigned char)character;
}

static void put_number(int number, int width)
{
    char text[16];
    int length = 0;
    unsigned rest = number < 0 ? -(unsigned)number : (unsigned)number;
    do {
        if (length % 4 == 3)
            text[length++] = ',';
        text[length++] = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (number < 0)
        text[length++] = '-';
    while (width-- > length)
        put_char(' ');
    while (length)
        put_char(text[--length]);
}

void print(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    for (; *format; format++) {
        int width = 0;
        if (*format != '%') {
            put_char(*format);
            continue;
        }
        while (*++format >= '0' && *format <= '9')
            width = 10 * width + *format - '0';
        if (*format == 'd')
            put_number(va_arg(values, int), width);
        else if (*format == 'c')
            put_char((char)va_arg(values, int));
        else
            for (const char *text = va_arg(values, const char *); *text; text++)
                put_char(*text);
    }
    va_end(values);
}

char wait_for_key(void)
{
    while (CSR(CSR_UART_RXEMPTY_ADDR))
        continue;
    const char key = (char)CSR(CSR_UART_RXTX_ADDR);
    CSR(CSR_UART_EV_PENDING_ADDR) = UART_RECEIVED;
    return key;
}

uint32_t cycles(void)
{
    CSR(CSR_TIMER0_UPTIME_LATCH_ADDR) = 1;
    return CSR(CSR_TIMER0_UPTIME_CYCLES_ADDR + 4); /* The high word comes first. */
}

void *memcpy(void *to, const void *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((unsigned char *)to)[i] = ((const unsigned char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((unsigned char *)to)[i] = (unsigned char)byte;
    return to;
}

int memcmp(const void *one, const void *other, size_t count)
{
    int difference = 0;
    for (size_t i = 0; i < count && !difference; i++)
        difference = ((const unsigned char *)one)[i] - ((const unsigned char *)other)[i];
    return difference;
}
