/* Define both before this header if the registers are not plain memory. */
#ifndef `{NAME}_READ
#define `{NAME}_READ(base, reg) ((base)[reg])
#define `{NAME}_WRITE(base, reg, word) ((base)[reg] = (word))
#endif

/* Offers a word once. Returns 1 if it was taken, 0 if it was not, or an error. */
static inline int `{name}_try_send(volatile uint32_t *base, uint32_t word)
{
    uint32_t state = `{NAME}_READ(base, `{NAME}_REG_STATE);
    if (state & `{NAME}_STATE_FAULT)
        return `{NAME}_FAULT;
    if (!(state & `{NAME}_STATE_WRITABLE))
        return 0;
    `{NAME}_WRITE(base, `{NAME}_REG_COMMAND, word);
    return 1;
}

/* Asks for a word once. Returns 1 for a word, 2 for a trailer, 0 for none, or an error. */
static inline int `{name}_try_receive(volatile uint32_t *base, uint32_t *word)
{
    uint32_t state = `{NAME}_READ(base, `{NAME}_REG_STATE);
    if (state & `{NAME}_STATE_FAULT)
        return `{NAME}_FAULT;
    if (!(state & `{NAME}_STATE_READABLE))
        return 0;
    *word = `{NAME}_READ(base, `{NAME}_REG_RESULT);
    return state & `{NAME}_STATE_LAST ? 2 : 1;
}

static inline void `{name}_reset(volatile uint32_t *base)
{
    (void)base; /* Your own WRITE may not use it. */
    `{NAME}_WRITE(base, `{NAME}_REG_RESET, 0);
}

/* Reads past the end of any reply, which sets the fault. So the late reply to a command that was
   given up cannot be taken for the next one's. */
static inline void `{name}_abandon(volatile uint32_t *base)
{
    size_t i;
    for (i = 0; i <= `{NAME}_LONGEST_REPLY; i++) {
        uint32_t word = `{NAME}_READ(base, `{NAME}_REG_RESULT);
        (void)word;
    }
}
