/* Every wait ends after as many polls as the command can take cycles. Define this to end it sooner. */
#ifndef `{NAME}_MOST_POLLS
#define `{NAME}_MOST_POLLS UINT64_MAX
#endif

static inline uint64_t `{name}_polls_for(const uint32_t *command)
{
    const uint64_t cycles = `{name}_most_cycles(command), most = `{NAME}_MOST_POLLS;
    return cycles < most ? cycles : most;
}

/* Runs one whole command, and waits for its reply. Returns the reply's length, trailer included.
   Returns 0 if the command was refused, its reply had no room, a word was lost, or time ran out. */
static inline size_t `{name}_exchange(
    volatile uint32_t *base, const uint32_t *command, size_t count, uint32_t *reply, size_t room)
{
    uint64_t polls = count ? `{name}_polls_for(command) : 0;
    size_t sent = 0, received = 0;
    while (polls && received < `{NAME}_LONGEST_REPLY) {
        uint32_t word = 0;
        int moved = sent < count ? `{name}_try_send(base, command[sent]) : 0;
        if (moved > 0) {
            sent++;
            continue;
        }
        if (moved < 0 || (moved = `{name}_try_receive(base, &word)) < 0)
            return 0;
        if (!moved)
            polls--;
        else if (received++ < room)
            reply[received - 1] = word;
        if (moved == 2)
            return received > room || `{name}_trailer_refused(word) ? 0 : received;
    }
    `{name}_abandon(base);
    return 0;
}

/* One engine. After TIMED_OUT or FAULT it holds nothing, until the next load. */
typedef struct {
    volatile uint32_t *base;
    const `{name}_contents_t *contents;
    uint32_t cycles; /* What the engine counted for its last command, waits for the bus included. */
} `{name}_engine_t;

/* The engine at base, which holds what it did at power-up. */
static inline `{name}_engine_t `{name}_open(volatile uint32_t *base)
{
    `{name}_engine_t engine = {base, `preloaded, 0};
    return engine;
}

/* A command under way, whose words go straight to the bus. After an error, its steps do nothing. */
typedef struct {
    `{name}_engine_t *engine;
    uint64_t polls;
    int error;
    uint32_t word; /* The data word being filled or emptied, */
    unsigned bits; /* and how many of its bits have been. */
} `{name}_call_t;

static inline int `{name}_call_waits(`{name}_call_t *call, int moved)
{
    if (moved > 0)
        return 0;
    call->error = moved < 0 ? `{NAME}_FAULT : call->polls-- ? 0 : `{NAME}_TIMED_OUT;
    return !call->error;
}

static inline void `{name}_call_send(`{name}_call_t *call, uint32_t word)
{
    if (!call->error)
        while (`{name}_call_waits(call, `{name}_try_send(call->engine->base, word)))
            continue;
}

static inline uint32_t `{name}_call_receive(`{name}_call_t *call, int is_trailer)
{
    uint32_t word = 0;
    int moved = 0;
    if (!call->error)
        while (`{name}_call_waits(call, moved = `{name}_try_receive(call->engine->base, &word)))
            continue;
    if (!call->error && (moved == 2) != is_trailer)
        call->error = `{NAME}_FAULT;
    return word;
}

static inline `{name}_call_t `{name}_call_begin(
    `{name}_engine_t *engine, const uint32_t *words, size_t count)
{
    `{name}_call_t call = {engine, `{name}_polls_for(words), 0, 0, 0};
    size_t i;
    for (i = 0; i < count; i++)
        `{name}_call_send(&call, words[i]);
    return call;
}

/* Ends a run of cells, so that the next begins a new word. */
static inline void `{name}_call_flush(`{name}_call_t *call)
{
    if (call->bits)
        `{name}_call_send(call, call->word);
    call->word = call->bits = 0;
}

static inline void `{name}_call_put(`{name}_call_t *call, unsigned cell_bits, int32_t value)
{
    call->word |= ((uint32_t)value & 0xFFFFFFFFu >> (32 - cell_bits)) << call->bits;
    if ((call->bits += cell_bits) == 32)
        `{name}_call_flush(call);
}

static inline int32_t `{name}_call_get(`{name}_call_t *call, unsigned cell_bits)
{
    const unsigned index = call->bits / cell_bits;
    if (!index)
        call->word = `{name}_call_receive(call, 0);
    call->bits = (call->bits + cell_bits) % 32;
    return `{name}_get(&call->word, index, cell_bits);
}

/* Returns the trailer's flag, or an error. */
static inline int `{name}_call_end(`{name}_call_t *call)
{
    const uint32_t trailer = `{name}_call_receive(call, 1);
    if (call->error) {
        `{name}_abandon(call->engine->base);
        call->engine->contents = NULL;
        return call->error;
    }
    call->engine->cycles = `{name}_trailer_cycles(trailer);
    return `{name}_trailer_refused(trailer) ? `{NAME}_REFUSED : (int)`{name}_trailer_flag(trailer);
}

static inline int `{name}_holds(const `{name}_engine_t *engine, int kind, size_t inputs)
{
    return engine->contents && engine->contents->kind == kind && engine->contents->inputs == inputs;
}

/* Resets the engine, and gives it the contents from a header that the export wrote. The other calls
   then use their size, scaling and names. Returns 0, or an error. */
static inline int `{name}_load(`{name}_engine_t *engine, const `{name}_contents_t *contents)
{
    const uint32_t *next = contents ? contents->commands : NULL;
    if (!next)
        return `{NAME}_WRONG_CONTENTS;
    engine->contents = NULL;
    `{name}_reset(engine->base);
    for (; *next; next += 1 + *next) {
        `{name}_call_t call = `{name}_call_begin(engine, next + 1, *next);
        const int outcome = `{name}_call_end(&call);
        if (outcome < 0)
            return outcome;
    }
    engine->contents = contents;
    return 0;
}
