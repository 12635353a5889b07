// What both harnesses share.
#include "design.cc"
#include <optional>

// Keeps the message of the first assertion that fails.
struct Checks : cxxrtl::performer {
    std::optional<std::string> failure;

    void on_check(cxxrtl::flavor kind, bool holds, const cxxrtl::lazy_fmt &message,
                  const cxxrtl::metadata_map &) override {
        if (kind == cxxrtl::flavor::ASSERT && !holds && !failure)
            failure = message();
    }
};

struct Top final : cxxrtl_design::p_top {
    Checks checks;
};

extern "C" Top *create() { return new Top; }
extern "C" void destroy(Top *top) { delete top; }
extern "C" const char *failure(Top *top) {
    return top->checks.failure ? top->checks.failure->c_str() : nullptr;
}

// Gives the outputs before a rising edge, and the state that commit() then takes.
static void before_edge(Top *top) {
#ifndef ONE_PASS
    top->p_clk.set(false);
    top->step(&top->checks);
    top->p_clk.set(true);
#endif
    top->eval(&top->checks);
}
