/* A regressor's prediction times 10**DECIMALS, to within 1, from measurements in the same form.
   Returns 0, or an error. */
static inline int `{name}_regress_fixed(
    `{name}_engine_t *engine, const int32_t *measurements, size_t count, int32_t *prediction)
{
    const int64_t bias = (int64_t)1 << 62; /* C does not say how a negative number shifts. */
    const `{name}_target_t *target;
    `{name}_call_t call;
    int64_t value;
    int outcome;
    if (!`{name}_holds(engine, `{NAME}_HOLDS_REGRESSOR, count))
        return `{NAME}_WRONG_CONTENTS;
    target = &engine->contents->target;
    call = `{name}_call_sample_fixed(engine, measurements);
    value = (int64_t)`{name}_call_get(&call, 32) * target->gain;
    if ((outcome = `{name}_call_end(&call)) < 0)
        return outcome;
    value = (int64_t)(((uint64_t)(value + bias) + (uint64_t)target->fraction) >> target->shift);
    value += target->whole - (bias >> target->shift);
    if (value < INT32_MIN || value > INT32_MAX)
        return `{NAME}_TOO_LARGE;
    *prediction = (int32_t)value;
    return 0;
}

#ifndef `{NAME}_NO_FLOAT
/* A regressor's prediction, as predict gives it. Returns 0, or an error. */
static inline int `{name}_regress(
    `{name}_engine_t *engine, const double *measurements, size_t count, double *prediction)
{
    `{name}_call_t call;
    const double *target;
    volatile double change; /* So that no compiler fuses the product with the sum. */
    int outcome = `{name}_call_sample(&call, engine, `{NAME}_HOLDS_REGRESSOR, measurements, count);
    if (outcome < 0)
        return outcome;
    target = (const double *)engine->contents->reals + 2 * count;
    /* A sum comes rounded down, and stands for the middle of its step. */
    change = (`{name}_call_get(&call, 32) + 0.5) / `{NAME}_OUTPUT_SCALE * target[1];
    if ((outcome = `{name}_call_end(&call)) < 0)
        return outcome;
    *prediction = target[0] + change;
    return 0;
}
#endif
