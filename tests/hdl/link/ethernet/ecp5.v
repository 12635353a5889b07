// The ECP5's cells around the RGMII pins. Times are in nanoseconds.
`timescale 1ns / 1ps
module DELAYG #(parameter DEL_MODE = "", DEL_VALUE = 0) (input A, output Z);
    assign #(DEL_VALUE * 0.025) Z = A;
endmodule

module FD1S3BX (input D, PD, CK, output reg Q = 1);
    always @(posedge CK or posedge PD) Q <= PD | D;
endmodule

module IDDRX1F (input D, SCLK, output reg Q0 = 0, output reg Q1 = 0);
    reg rising = 0, falling = 0;
    always @(posedge SCLK) {Q0, Q1, rising} <= {rising, falling, D};
    always @(negedge SCLK) falling <= D;
endmodule

module ODDRX1F (input D0, D1, SCLK, output reg Q = 0);
    reg second = 0;
    always @(posedge SCLK) {Q, second} <= {D0, D1};
    always @(negedge SCLK) Q <= second;
endmodule
