/* The index of the class, from the reply to PREDICT. Two classes share one output. */
static inline size_t `{name}_class(const uint32_t *reply)
{
    const size_t outputs = `{NAME}_OUTPUTS;
    size_t best = 0, output;
    if (outputs == 1)
        return `{name}_get(reply, 0, 32) >= 0;
    for (output = 1; output < outputs; output++)
        if (`{name}_get(reply, output, 32) > `{name}_get(reply, best, 32))
            best = output;
    return best;
}
