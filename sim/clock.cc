// What both harnesses share.
#include "design.cc"
using Top = cxxrtl_design::p_top;

extern "C" Top *create() { return new Top; }
extern "C" void destroy(Top *top) { delete top; }

// CXXRTL needs several passes to settle a design in which a word depends on its own other bits.
static bool has_loops(Top *top) {
    top->p_clk.set(false);
    bool converged = top->eval();
    top->commit();
    return !converged;
}

// One evaluation gives the outputs before a rising edge, and the state that commit() then takes.
static void before_edge(Top *top, bool loops) {
    if (loops) {
        top->p_clk.set(false);
        top->step();
    }
    top->p_clk.set(true);
    top->prev_p_clk.set(false);
    top->eval();
}
