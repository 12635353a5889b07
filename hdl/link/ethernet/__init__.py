"""The link over Gigabit Ethernet: LiteEth for the standard protocols, and our datagrams on top."""
