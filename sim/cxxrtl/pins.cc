// Clocks a top level: drives its receive pin from one array, and records its send pin in another.
#include "clock.cc"

// Returns whether it was busy in the last cycle.
extern "C" bool run(Top *top, const uint8_t *rx, uint8_t *tx, size_t cycles) {
    for (size_t cycle = 0; cycle < cycles; cycle++) {
        top->p_rx.set(bool(rx[cycle]));
        before_edge(top);
        tx[cycle] = top->p_tx.get<bool>();
        top->commit();
    }
    return top->p_busy.get<bool>();
}
