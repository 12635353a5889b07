/* The code that the engine takes for a measurement. */
static inline int32_t `{name}_input_fixed(size_t feature, int32_t measurement)
{
    return `{name}_code_fixed(`{name}_preloaded(), feature, measurement);
}
#ifndef `{NAME}_NO_FLOAT
static inline int32_t `{name}_input(size_t feature, double measurement)
{
    return `{name}_code(`{name}_preloaded(), feature, measurement);
}
#endif
