/* The code that the engine takes for a measurement. Ties round to even, as they did in training. */
static inline int32_t `{name}_input(size_t feature, double measurement)
{
    const int32_t limit = ((int32_t)1 << (`{NAME}_CONFIG_VALUE_BITS - 1)) - 1;
    double spread = `{name}_spread(feature), value, rest;
    int32_t code;
    if (spread == 0)
        return 0;
    value = measurement / spread - `{name}_centre(feature) / spread;
    value *= (int32_t)1 << `{NAME}_CONFIG_VALUE_FRACTION;
    if (!(value > -limit && value < limit))
        return value < 0 ? -limit : limit;
    code = (int32_t)value;
    rest = value < 0 ? code - value : value - code;
    if (rest > 0.5 || (rest == 0.5 && code % 2))
        code += value < 0 ? -1 : 1;
    return code;
}

/* The index of the class, from the reply to PREDICT. Two classes share one output. */
static inline size_t `{name}_class(const uint32_t *reply)
{
    size_t best = 0, output;
    if (`{NAME}_OUTPUTS == 1)
        return `{name}_get(reply, 0, 32) >= 0;
    for (output = 1; output < `{NAME}_OUTPUTS; output++)
        if (`{name}_get(reply, output, 32) > `{name}_get(reply, best, 32))
            best = output;
    return best;
}
