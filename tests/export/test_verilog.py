import itertools
import operator
import subprocess

from amaranth.hdl import Cat, Const, Module, Signal, signed
from amaranth.lib import wiring

from thresyn.export.verilog import lint_clean_verilog
from thresyn.hdl.verilog import to_verilog

OPERATORS = "add sub mul and_ or_ xor eq ne lt le gt ge"
BENCH = """
module bench;
    reg [6:0] inputs;
    wire [4095:0] plain_results, explicit_results;
    integer n, wrong = 0;
    plain one (.inputs(inputs), .results(plain_results));
    explicit other (.inputs(inputs), .results(explicit_results));
    initial begin
        for (n = 0; n < 128; n = n + 1) begin
            inputs = n;
            #1 wrong = wrong + (plain_results !== explicit_results || ^explicit_results === 1'bx);
        end
        $display("%0d of %0d", wrong, n);
    end
endmodule
"""


class Everything(wiring.Component):
    """Each operator, on every mixture of widths, signs and constants at the ends of a range."""

    def __init__(self):
        super().__init__({"inputs": wiring.In(7), "results": wiring.Out(4096)})

    def elaborate(self, platform):
        m, short, long = Module(), self.inputs[:3], self.inputs[3:]
        left = [short, short.as_signed()]
        right = [long, long.as_signed(), Const(0, 3), Const(7), Const(-4), Const(3, signed(3))]
        results = [
            getattr(operator, name)(*pair)
            for name, a, b in itertools.product(OPERATORS.split(), left, right)
            for pair in ((a, b), (b, a))
        ]
        for a in (long, long.as_signed()):
            results += [-a, ~a, a << short, a >> short, a.bit_select(short, 2)]
        chosen = Signal(5)
        with m.Switch(short):
            for case, value in ((0, long), (2, ~long), (5, long + 1)):
                with m.Case(case):
                    m.d.comb += chosen.eq(value)
        everything = Cat(*results, chosen)
        assert len(everything) <= len(self.results)
        m.d.comb += self.results.eq(everything)
        return m


def test_explicit_widths_pass_lint_and_change_no_result(tmp_path):
    (tmp_path / "plain.v").write_text(to_verilog(Everything(), "plain"))
    (tmp_path / "explicit.v").write_text(lint_clean_verilog(Everything(), "explicit"))
    (tmp_path / "bench.v").write_text(BENCH)

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert "%Warning-WIDTH" in run("verilator", "--lint-only", "plain.v")[1]
    status, log = run("verilator", "--lint-only", "explicit.v")
    assert (status, "%" in log.replace("% ", "")) == (0, False), log
    assert run("iverilog", "-obench", "bench.v", "plain.v", "explicit.v") == (0, "")
    assert run("vvp", "bench") == (0, "0 of 128\n")
