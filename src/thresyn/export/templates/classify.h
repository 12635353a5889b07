/* The code for a measurement times 10**DECIMALS, exactly as Python computes it. */
static inline int32_t `{name}_code_fixed(
    const `{name}_contents_t *contents, size_t feature, int32_t measurement)
{
    const `{name}_line_t *line = contents->lines + feature;
    const `{name}_exception_t *exception = contents->exceptions + line->first_exception;
    const uint64_t along = (uint32_t)((uint32_t)measurement - (uint32_t)line->low);
    uint64_t height;
    if (measurement < line->low)
        return -`{NAME}_INPUT_LIMIT;
    if (measurement > line->high)
        return `{NAME}_INPUT_LIMIT;
    for (; exception->feature == feature; exception++)
        if (exception->measurement == measurement)
            return exception->code;
    height = along * line->gain + (along * line->fine_gain >> 32) + line->offset;
    return (int32_t)(height >> `line_shift) - `{NAME}_INPUT_LIMIT;
}

static inline `{name}_call_t `{name}_call_sample_fixed(
    `{name}_engine_t *engine, const int32_t *measurements)
{
    const `{name}_contents_t *held = engine->contents;
    uint32_t header;
    const size_t words = `{name}_`forward(&header);
    `{name}_call_t call = `{name}_call_begin(engine, &header, words);
    size_t i = 0;
    while (i < held->inputs) {
        uint32_t word = 0;
        unsigned cell;
        for (cell = 0; cell < 32 / `cell_bits && i < held->inputs; cell++, i++)
            `{name}_put(&word, cell, `cell_bits, `{name}_code_fixed(held, i, measurements[i]));
        `{name}_call_send(&call, word);
    }
    return call;
}

/* Returns the index of a sample's class, as predict does, or an error. Each measurement is a whole
   number: its value times 10**DECIMALS. A classifier with a max_distance needs floating point. */
static inline int32_t `{name}_classify_fixed(
    `{name}_engine_t *engine, const int32_t *measurements, size_t count)
{
    `{name}_call_t call;
    uint32_t distance;
    if (!`{name}_holds(engine, `{NAME}_HOLDS_CLASSIFIER, count) || engine->contents->rejects)
        return `{NAME}_WRONG_CONTENTS;
    call = `{name}_call_sample_fixed(engine, measurements);
    return `{name}_call_class(&call, &distance);
}

#ifndef `{NAME}_NO_FLOAT
/* The code for a measurement. Ties round to even, as they did in training. */
static inline int32_t `{name}_code(
    const `{name}_contents_t *contents, size_t feature, double measurement)
{
    const int32_t limit = `{NAME}_INPUT_LIMIT;
    const double *reals = (const double *)contents->reals + 2 * feature;
    const double centre = reals[0], spread = reals[1];
    double value, rest;
    int32_t code;
    if (!(spread > 0))
        return 0;
    value = (measurement / spread - centre / spread) * `{NAME}_INPUT_SCALE;
    if (!(value > -limit && value < limit))
        return value < 0 ? -limit : limit;
    code = (int32_t)value;
    rest = value < 0 ? code - value : value - code;
    if (rest > 0.5 || (rest >= 0.5 && code % 2))
        code += value < 0 ? -1 : 1;
    return code;
}

/* Begins a call with a sample. Returns 0, or an error if it sent nothing. */
static inline int `{name}_call_sample(
    `{name}_call_t *call, `{name}_engine_t *engine, int kind, const double *measurements,
    size_t count)
{
    uint32_t header;
    size_t i;
    if (!`{name}_holds(engine, kind, count) || !engine->contents->reals)
        return `{NAME}_WRONG_CONTENTS;
    for (i = 0; i < count; i++)
        if (!(measurements[i] >= -DBL_MAX && measurements[i] <= DBL_MAX))
            return `{NAME}_BAD_INPUT;
    `{name}_`forward(&header);
    *call = `{name}_call_begin(engine, &header, 1);
    for (i = 0; i < count; i++)
        `{name}_call_put(call, `cell_bits, `{name}_code(engine->contents, i, measurements[i]));
    `{name}_call_flush(call);
    return 0;
}

/* Returns the index of a sample's class, as predict does, or an error. */
static inline int32_t `{name}_classify(
    `{name}_engine_t *engine, const double *measurements, size_t count)
{
    `{name}_call_t call;
    uint32_t distance;
    int32_t answer = `{name}_call_sample(&call, engine, `{NAME}_HOLDS_CLASSIFIER, measurements, count);
    if (answer < 0)
        return answer;
    answer = `{name}_call_class(&call, &distance);
#ifdef `{NAME}_OP_MATCH
    if (answer >= 0 && engine->contents->rejects)
        return `{name}_is_far(engine->contents, measurements, distance) ? `{NAME}_UNKNOWN : answer;
#endif
    return answer;
}
#endif
