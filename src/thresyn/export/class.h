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
