"""The golden model: number formats, configurations, command sets and rules. numpy only."""
