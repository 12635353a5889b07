static inline int `{name}_any_known(const unsigned char *known, size_t size)
{
    size_t i = 0;
    while (known && i < size && !known[i])
        i++;
    return i < size;
}
