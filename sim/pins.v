// Each line of standard input holds levels for the receive pin, one for each clock cycle.
// Each is answered with a line of the levels on the send pin.
`timescale 1ns / 1ps
module pins;
  localparam STDIN = 32'h8000_0000, END_OF_FILE = -1;
  reg clock = 0, rx = 1;
  wire clock_pin = clock, rx_pin = rx;
  wire tx;
  integer character;

  `TOP chip (.`CLOCK(clock_pin), .`RX(rx_pin), .`TX(tx));

  initial begin
    for (character = $fgetc(STDIN); character != END_OF_FILE; character = $fgetc(STDIN))
      if (character == "\n") begin
        $display;
        $fflush;
      end else begin
        rx = character == "1";
        #20 clock = 1;
        #20 clock = 0;
        $write("%b", tx);
      end
    $finish;
  end
endmodule
