// Clocks a core whose `mutation` input selects one of the faults planted in it. See mutations.py.
#include "design.cc"

struct Core : cxxrtl_design::p_top, cxxrtl::performer {
    bool asserted = false;
    void on_check(cxxrtl::flavor, bool holds, const cxxrtl::lazy_fmt &,
                  const cxxrtl::metadata_map &) override { asserted |= !holds; }
};

extern "C" Core *create(uint32_t mutation) {
    Core *core = new Core;
    core->p_mutation.set(mutation);
    return core;
}
extern "C" void destroy(Core *core) { delete core; }
extern "C" bool asserted(Core *core) { return core->asserted; }

// From bit 0 up, `inputs` is the command word, its valid, the result's ready and the reset.
// Gives the result word and `last`, its valid, and whether the command word was taken.
extern "C" uint64_t cycle(Core *core, uint64_t inputs) {
    bool offered = inputs >> 32 & 1;
    core->p_command____payload.set(uint32_t(inputs));
    core->p_command____valid.set(offered);
    core->p_result____ready.set(bool(inputs >> 33 & 1));
    core->p_rst.set(bool(inputs >> 34 & 1));
    core->p_clk.set(false);
    core->step();
    uint64_t taken = offered && core->p_command____ready.get<bool>();
    uint64_t result = core->p_result____payload.get<uint64_t>() | 1ull << 33;
    uint64_t outputs = (core->p_result____valid.get<bool>() ? result : 0) | taken << 34;
    core->p_clk.set(true);
    core->eval(core);
    core->commit();
    return outputs;
}

// The first cycle in which the outputs are not the `expected` ones, or `count`.
// The result word is not compared where the top bit of `expected` is set.
extern "C" size_t replay(Core *core, const uint64_t *inputs, const uint64_t *expected, size_t count) {
    for (size_t at = 0; at < count; at++) {
        uint64_t difference = (cycle(core, inputs[at]) ^ expected[at]) << 1 >> 1;
        if (expected[at] >> 63 ? difference >> 32 : difference) return at;
    }
    return count;
}
