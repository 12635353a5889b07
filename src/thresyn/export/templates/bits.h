/* One data word: a bit for each of up to 32 bytes. */
static inline uint32_t `{name}_bits_from(const unsigned char *bytes, size_t first, size_t size)
{
    const unsigned char *next = bytes + (size - first > 32 ? first + 32 : size);
    uint32_t word = 0;
    while (next != bytes + first)
        word = word << 1 | (*--next != 0);
    return word;
}

/* Sends the mask of the states that are not known. */
static inline void `{name}_call_mask(`{name}_call_t *call, const unsigned char *known, size_t size)
{
    size_t i;
    for (i = 0; known && i < size; i++)
        `{name}_call_put(call, 1, !known[i]);
    `{name}_call_flush(call);
}

/* Recalls from a probe of 0s and 1s, in place, as Memory.recall does. known is NULL, or is 0 where
   a state is unknown. Returns 1 if it settled, 0 if it did not, or an error. */
static inline int `{name}_recall_bits(
    `{name}_engine_t *engine, unsigned char *states, const unsigned char *known, size_t size)
{
    `{name}_call_t call;
    uint32_t header;
    size_t i;
    if (!`{name}_holds(engine, `{NAME}_HOLDS_BITS, size))
        return `{NAME}_WRONG_CONTENTS;
    if (!`{name}_any_known(known, size))
        return `{NAME}_BAD_INPUT;
    if (known)
        `{name}_complete(&header, engine->contents->limit, `{NAME}_ORDERS_ROUNDS, 0);
    else
        `{name}_recall(&header, engine->contents->limit, `{NAME}_ORDERS_ROUNDS);
    call = `{name}_call_begin(engine, &header, 1);
    `{name}_call_mask(&call, known, size);
    for (i = 0; i < size; i += 32) {
        uint32_t word = `{name}_bits_from(states, i, size);
        `{name}_call_send(&call, known ? word & `{name}_bits_from(known, i, size) : word);
    }
    for (i = 0; i < size;) {
        uint32_t word = `{name}_call_receive(&call, 0);
        const size_t end = size - i > 32 ? i + 32 : size;
        if (call.error)
            break;
        for (; i < end; i++, word >>= 1)
            states[i] = word & 1;
    }
    return `{name}_call_end(&call);
}
