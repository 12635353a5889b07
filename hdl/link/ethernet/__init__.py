"""The link over Gigabit Ethernet: LiteEth for the standard protocols, and our datagrams on top."""

import warnings

# LiteX has stray backslashes, of which Python warns whenever it compiles the file.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=r".*\blite(x|eth)\b")
