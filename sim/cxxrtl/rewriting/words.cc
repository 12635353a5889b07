// What CXXRTL's output calls once streamline.py has rewritten it.
#include <cxxrtl/cxxrtl.h>
using cxxrtl::value;

// Every signal but the ports, in one array. Each starts at a whole word.
template<size_t Count> struct words {
    uint32_t word[Count] = {};

    template<size_t Bits> CXXRTL_ALWAYS_INLINE value<Bits> &at(size_t first) {
        return reinterpret_cast<value<Bits> &>(word[first]);
    }

    template<size_t Bits> CXXRTL_ALWAYS_INLINE value<Bits> read(size_t first, unsigned shift) {
        value<Bits> bits;
        for (size_t n = 0; n < bits.chunks; n++) {
            bits.data[n] = word[first + n] >> shift;
            if (shift && shift + Bits > 32 * (n + 1))
                bits.data[n] |= word[first + n + 1] << (32 - shift);
        }
        bits.data[bits.chunks - 1] &= bits.msb_mask;
        return bits;
    }

    // `Length` values that start at bit `First` of the array, and are `Stride` bits apart.
    template<size_t Bits, int Length, int First, int Stride>
    CXXRTL_ALWAYS_INLINE void spread(value<Bits> *values) {
#pragma GCC unroll 32
        for (int i = 0; i < Length; i++)
            values[i] = read<Bits>((First + Stride * i) / 32, (First + Stride * i) % 32);
    }
};

// `choice ? one : zero`, without a branch.
template<size_t Bits>
CXXRTL_ALWAYS_INLINE value<Bits> mux(value<1> choice, value<Bits> one, value<Bits> zero) {
    for (size_t n = 0; n < zero.chunks; n++)
        zero.data[n] ^= (zero.data[n] ^ one.data[n]) & -choice.data[0];
    return zero;
}

template<size_t Bits> CXXRTL_ALWAYS_INLINE void put(uint32_t *word, size_t low, value<Bits> bits) {
    for (size_t n = 0, shift = low % 32; n < bits.chunks; n++) {
        word[low / 32 + n] |= bits.data[n] << shift;
        if (shift && shift + Bits > 32 * (n + 1))
            word[low / 32 + n + 1] |= bits.data[n] >> (32 - shift);
    }
}

// The pieces side by side, the highest first.
template<size_t... Bits> CXXRTL_ALWAYS_INLINE auto join(value<Bits>... pieces) {
    value<(Bits + ...)> whole;
    size_t low = whole.bits;
    (put(whole.data, low -= Bits, pieces), ...);
    return whole;
}
