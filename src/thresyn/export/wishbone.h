/* Define both before this header if the registers are not plain memory. */
#ifndef `{NAME}_READ
#define `{NAME}_READ(base, reg) ((base)[reg])
#define `{NAME}_WRITE(base, reg, word) ((base)[reg] = (word))
#endif

/* Runs one whole command, and waits for its reply. Returns the reply's length, trailer included.
   Returns 0 if the command was refused, its reply had no room, or a word was lost. */
static inline size_t `{name}_exchange(volatile uint32_t *base, const uint32_t *command,
                                      size_t count, uint32_t *reply, size_t room)
{
    size_t sent = 0, received = 0;
    for (;;) {
        uint32_t state = `{NAME}_READ(base, `{NAME}_REG_STATE);
        if (state & `{NAME}_STATE_FAULT)
            return 0;
        if (state & `{NAME}_STATE_READABLE) {
            uint32_t word = `{NAME}_READ(base, `{NAME}_REG_RESULT);
            if (received++ < room)
                reply[received - 1] = word;
            if (state & `{NAME}_STATE_LAST)
                return received > room || `{name}_trailer_refused(word) ? 0 : received;
        } else if (sent < count && state & `{NAME}_STATE_WRITABLE) {
            `{NAME}_WRITE(base, `{NAME}_REG_COMMAND, command[sent]);
            sent++;
        }
    }
}
