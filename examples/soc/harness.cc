// Clocks the system: drives its receive pin from one array, and records its send pin in another.
#include "clock.cc"

extern "C" void fill_rom(Top *top, const uint32_t *words, size_t count) {
    for (size_t address = 0; address < count; address++)
        top->memory_p_rom[address].set(words[address]);
}

extern "C" void run(Top *top, const uint8_t *rx, uint8_t *tx, size_t cycles) {
    for (size_t cycle = 0; cycle < cycles; cycle++) {
        top->p_serial__rx.set(bool(rx[cycle]));
        before_edge(top);
        tx[cycle] = top->p_serial__tx.get<bool>();
        top->commit();
    }
}
