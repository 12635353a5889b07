/* Ends a call that has sent a sample. Returns its class, or an error. Two classes share an output. */
static inline int32_t `{name}_call_class(`{name}_call_t *call, uint32_t *distance)
{
    const size_t outputs = call->engine->contents->outputs;
    int32_t largest = `{name}_call_get(call, 32), best = outputs == 1 && largest >= 0;
    size_t output;
    int outcome;
    for (output = 1; output < outputs; output++) {
        const int32_t sum = `{name}_call_get(call, 32);
        if (sum > largest) {
            largest = sum;
            best = (int32_t)output;
        }
    }
    *distance = 0;
    outcome = `{name}_call_end(call);
    return outcome < 0 ? outcome : best;
}
