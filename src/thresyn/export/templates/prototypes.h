/* A level is V - 0.5, from -MAX_CODE to MAX_CODE. */
static inline int `{name}_levels_fit(const int16_t *levels, const unsigned char *known, size_t size)
{
    size_t i;
    for (i = 0; i < size; i++) {
        const int32_t level = !known || known[i] ? levels[i] : 0;
        if (level < -`{NAME}_MAX_CODE || level > `{NAME}_MAX_CODE)
            return 0;
    }
    return `{name}_any_known(known, size);
}

static inline void `{name}_call_levels(
    `{name}_call_t *call, const int16_t *levels, const unsigned char *known, size_t size,
    int32_t unknown)
{
    size_t i;
    for (i = 0; i < size; i++)
        `{name}_call_put(call, `{NAME}_THRESHOLD_CELL_BITS, !known || known[i] ? levels[i] : unknown);
    `{name}_call_flush(call);
}

/* Ends a MATCH, and keeps its report. */
static inline int `{name}_call_match(`{name}_call_t *call, uint32_t *report)
{
    size_t i;
    for (i = 0; i < `{NAME}_MATCH_REPORT_WORDS; i++)
        report[i] = `{name}_call_receive(call, 0);
    return `{name}_call_end(call);
}

/* Returns the index of the prototype that is nearest to a probe, or an error. known is NULL, or is
   0 where a level is unknown. */
static inline int32_t `{name}_nearest(
    `{name}_engine_t *engine, const int16_t *levels, const unsigned char *known, size_t size)
{
    `{name}_call_t call;
    uint32_t header, report[`{NAME}_MATCH_REPORT_WORDS];
    int outcome;
    if (!`{name}_holds(engine, `{NAME}_HOLDS_PROTOTYPES, size))
        return `{NAME}_WRONG_CONTENTS;
    if (!`{name}_levels_fit(levels, known, size))
        return `{NAME}_BAD_INPUT;
    `{name}_match_known(&header);
    call = `{name}_call_begin(engine, &header, 1);
    `{name}_call_levels(&call, levels, known, size, -`{NAME}_MAX_CODE - 1);
    outcome = `{name}_call_match(&call, report);
    return outcome < 0 ? outcome : (int32_t)`{name}_match_winner(report);
}

/* Begins the command whose data words are the levels that a probe recalls. */
static inline int `{name}_call_recall(
    `{name}_call_t *call, `{name}_engine_t *engine, const int16_t *levels,
    const unsigned char *known, size_t size)
{
    uint32_t words[2];
    int32_t winner;
#ifdef `{NAME}_OP_GRADED_RECALL
    if (`{name}_holds(engine, `{NAME}_HOLDS_LEVELS, size)) {
        const `{name}_contents_t *held = engine->contents;
        const uint32_t order = `{NAME}_ORDERS_ROUNDS;
        if (!`{name}_levels_fit(levels, known, size))
            return `{NAME}_BAD_INPUT;
        if (known)
            `{name}_graded_complete(words, held->limit, held->literal, order, 0, held->gain);
        else
            `{name}_graded_recall(words, held->limit, held->literal, order, held->gain);
        *call = `{name}_call_begin(engine, words, 2);
        `{name}_call_mask(call, known, size);
        `{name}_call_levels(call, levels, known, size, 0);
        return 0;
    }
#endif
    if ((winner = `{name}_nearest(engine, levels, known, size)) < 0)
        return (int)winner;
    `{name}_read_prototype(words, (uint32_t)winner);
    *call = `{name}_call_begin(engine, words, 1);
    `{name}_call_receive(call, 0);
    return 0;
}

/* Recalls from a graded memory or from prototypes, in place, as Memory.recall does. Returns 1 if it
   settled, 0 if it did not, or an error. */
static inline int `{name}_recall_levels(
    `{name}_engine_t *engine, int16_t *levels, const unsigned char *known, size_t size)
{
    const int always_settles = `{name}_holds(engine, `{NAME}_HOLDS_PROTOTYPES, size);
    `{name}_call_t call;
    size_t i;
    int outcome = `{name}_call_recall(&call, engine, levels, known, size);
    if (outcome < 0)
        return outcome;
    for (i = 0; i < size; i++) {
        const int32_t level = `{name}_call_get(&call, `{NAME}_THRESHOLD_CELL_BITS);
        if (!call.error)
            levels[i] = (int16_t)level;
    }
    outcome = `{name}_call_end(&call);
    return outcome < 0 ? outcome : outcome || always_settles;
}

/* Ends a call that has sent a sample. Returns its class, or an error. */
static inline int32_t `{name}_call_class(`{name}_call_t *call, uint32_t *distance)
{
    uint32_t report[`{NAME}_MATCH_REPORT_WORDS];
    const int outcome = `{name}_call_match(call, report);
    *distance = `{name}_match_distance(report);
    return outcome < 0 ? outcome : (int32_t)`{name}_match_label(report);
}

#ifndef `{NAME}_NO_FLOAT
/* Whether a sample is beyond max_distance, counting what its codes could not show. */
static inline int `{name}_is_far(
    const `{name}_contents_t *held, const double *measurements, uint32_t distance)
{
    const double *reals = (const double *)held->reals;
    double clipped = 0, departures = 0;
    size_t i;
    for (i = 0; i < held->inputs; i++, reals += 2) {
        const double centre = reals[0], spread = reals[1], x = measurements[i];
        double size = spread > 0 ? x / spread - centre / spread : x - centre;
        if (!(spread > 0) && (centre < 0 || centre > 0))
            size /= centre;
        size = size < 0 ? -size : size;
        if (spread > 0)
            clipped += size > 1 ? size - 1 : 0;
        else if (size > 1e-6)
            departures += size > 1 ? size : 1;
    }
    return ((double)distance / `{NAME}_MAX_CODE + clipped) / 2 + departures > *reals;
}
#endif
