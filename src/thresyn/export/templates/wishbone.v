    localparam [1:0] `registers;
    localparam `state_bits;  // The bits of STATE.

    reg wb_stb_i = 0, wb_we_i = 0;
    reg [1:0] wb_adr_i = STATE;
    reg [31:0] wb_dat_i = 0, state = 0;
    wire [3:0] wb_sel_i = 4'hf;
    wire [31:0] wb_dat_o;
    wire wb_cyc_i = wb_stb_i;
    wire wb_ack_o, irq;

    `name core (
`connections
    );

    // Reads STATE, makes the access that it allows, and reads STATE again.
    always @(posedge clk) if (!rst) begin
        if (!wb_stb_i || wb_ack_o) wb_stb_i <= ($random(seed) & 3) != 0;
        if (wb_ack_o) begin
            wb_adr_i <= STATE;
            wb_we_i <= 0;
            if (wb_adr_i == RESULT) received(wb_dat_o, state[LAST]);
            else if (wb_adr_i == COMMAND) sent;
            else begin
                state <= wb_dat_o;
                if (wb_dat_o[FAULT] !== 0) $fatal(1, "FAIL: STATE shows a fault");
                if (wb_dat_o[READABLE]) wb_adr_i <= RESULT;
                else if (wb_dat_o[WRITABLE] && to_send < COUNT) begin
                    wb_adr_i <= COMMAND;
                    wb_we_i <= 1;
                    wb_dat_i <= vectors[to_send][31:0];
                end
            end
        end
    end
