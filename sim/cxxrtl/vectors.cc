// Clocks a design that has all its inputs in one port and all its outputs in another.
#include "clock.cc"

extern "C" void run(Top *top, const uint64_t *inputs, uint64_t *outputs, size_t cycles) {
    for (size_t cycle = 0; cycle < cycles; cycle++) {
        top->p_inputs.set(inputs[cycle]);
        before_edge(top);
        outputs[cycle] = top->p_outputs.get<uint64_t>();
        top->commit();
    }
}
