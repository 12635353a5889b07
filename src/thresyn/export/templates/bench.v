// Checks `name.v against `{name}_vectors.hex, with random stalls. Run it in their folder:
//
//     iverilog -o bench `{name}_tb.v `name.v && vvp bench
//
// Each vector is a digit and a word. The digit says: `send, send the word; `expect, expect it;
// `trailer, expect it as a trailer, whatever its count of cycles.
``timescale 1ns / 1ps
module `{name}_tb;
    localparam COUNT = `count;
    localparam SEND = `send, TRAILER = `trailer;
    localparam [31:0] CYCLES_MASK = 32'h`cycles_mask;
    localparam PATIENCE = `patience;  // Cycles without a word, after which the core has hung.
    localparam CYCLES = `cycles;  // About the length of the run, for its progress.
    localparam STDERR = 32'h8000_0002;

    reg [35:0] vectors [0:COUNT-1];
    reg clk = 0, rst = 1;
    integer to_send = 0, to_expect = 0, checked = 0, waited = 0, cycle = 0, seed = 1;

    always #5 clk = !clk;

    task advance;
        begin
            while (to_send < COUNT && vectors[to_send][35:32] != SEND) to_send = to_send + 1;
            while (to_expect < COUNT && vectors[to_expect][35:32] == SEND) to_expect = to_expect + 1;
            waited = 0;
        end
    endtask

    task sent;
        begin
            to_send = to_send + 1;
            advance;
        end
    endtask

    task received(input [31:0] word, input last);
        reg trailer;
        begin
            trailer = vectors[to_expect][35:32] == TRAILER;
            if (last !== trailer || (trailer ? word & ~CYCLES_MASK : word) !== vectors[to_expect][31:0])
                $fatal(1, "FAIL at line %0d of the vectors: expected %h with last=%b, got %h with last=%b",
                       to_expect + 1, vectors[to_expect][31:0], trailer, word, last);
            checked = checked + 1;
            to_expect = to_expect + 1;
            advance;
            if (to_expect == COUNT) begin
                $display("PASS: %0d result words as expected", checked);
                $finish;
            end
        end
    endtask

    initial begin
        $readmemh("`{name}_vectors.hex", vectors);
        if (vectors[COUNT-1][35:32] !== TRAILER)
            $fatal(1, "FAIL: `{name}_vectors.hex is missing or cut short");
        advance;
        repeat (4) @(negedge clk);
        rst = 0;
        forever @(negedge clk) begin
            waited = waited + 1;
            cycle = cycle + 1;
            if (cycle % (CYCLES / 10 + 1) == 0 && cycle < CYCLES)
                $fdisplay(STDERR, "%0d%%: line %0d of %0d", 10 * (cycle / (CYCLES / 10 + 1)), to_expect + 1, COUNT);
            if (waited > PATIENCE)
                $fatal(1, "FAIL at line %0d of the vectors: the core has hung", to_expect + 1);
        end
    end

`host
endmodule
