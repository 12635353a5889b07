    reg [31:0] s_axis_tdata = 0;
    reg s_axis_tvalid = 0, m_axis_tready = 0;
    wire [31:0] m_axis_tdata;
    wire s_axis_tready, m_axis_tvalid, m_axis_tlast;

    `name core (
`connections
    );

    always @(posedge clk) if (!rst) begin
        if (s_axis_tvalid && s_axis_tready) sent;
        if (!s_axis_tvalid || s_axis_tready) begin
            s_axis_tvalid <= to_send < COUNT && ($random(seed) & 3) != 0;
            s_axis_tdata <= to_send < COUNT ? vectors[to_send][31:0] : 0;
        end
        if (m_axis_tvalid && m_axis_tready) received(m_axis_tdata, m_axis_tlast);
        m_axis_tready <= ($random(seed) & 3) != 0;
    end
