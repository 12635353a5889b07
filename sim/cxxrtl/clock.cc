// What both harnesses share.
#include "design.cc"
using Top = cxxrtl_design::p_top;

extern "C" Top *create() { return new Top; }
extern "C" void destroy(Top *top) { delete top; }

// Gives the outputs before a rising edge, and the state that commit() then takes.
static void before_edge(Top *top) {
#ifndef ONE_PASS
    top->p_clk.set(false);
    top->step();
    top->p_clk.set(true);
#endif
    top->eval();
}
