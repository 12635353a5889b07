/* The code that the engine takes for a measurement. Ties round to even, as they did in training. */
static inline int32_t `{name}_input(size_t feature, double measurement)
{
    const int32_t limit = `{NAME}_INPUT_LIMIT;
    double spread = `{name}_spread(feature), value, rest;
    int32_t code;
    if (spread == 0)
        return 0;
    value = measurement / spread - `{name}_centre(feature) / spread;
    value *= `{NAME}_INPUT_SCALE;
    if (!(value > -limit && value < limit))
        return value < 0 ? -limit : limit;
    code = (int32_t)value;
    rest = value < 0 ? code - value : value - code;
    if (rest > 0.5 || (rest == 0.5 && code % 2))
        code += value < 0 ? -1 : 1;
    return code;
}
