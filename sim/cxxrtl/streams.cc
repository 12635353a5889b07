// Clocks an engine: offers command words as fast as it takes them, and collects result words.
#include "clock.cc"

// Stops when `wanted` words have come back, or after `cycles`. Advances `moved`: {sent, received}.
extern "C" void run(Top *top, const uint32_t *commands, size_t count, uint32_t *results,
                    size_t wanted, size_t *moved, size_t cycles) {
    top->p_result____ready.set(true);
    while (moved[1] < wanted && cycles--) {
        bool offered = moved[0] < count;
        top->p_command____valid.set(offered);
        top->p_command____payload.set(offered ? commands[moved[0]] : 0u);
        before_edge(top);
        moved[0] += offered && top->p_command____ready.get<bool>();
        if (top->p_result____valid.get<bool>())
            results[moved[1]++] = top->p_result____payload.get<uint64_t>();
        top->commit();
    }
}
