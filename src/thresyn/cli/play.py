"""Open a page on which to draw, store, spoil and recall pictures, and to teach a perceptron.

The first line of output is the page's address, which only this machine can reach. Stop it with
Ctrl-C. Work that has not been saved then goes into a file, whose name is printed.
"""

import json
import logging
import signal
import sys
import threading
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from pathlib import Path
from typing import NoReturn

from thresyn.cli.options import add_device_options, chosen_device
from thresyn.common.errors import require_int
from thresyn.play.server import Server
from thresyn.play.sites import Sites


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "memory", nargs="?", type=Path, metavar="MEMORY", help="to open, and to save to"
    )
    add_device_options(parser, "sim")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--port", type=int, default=0, help="default: any that is free")


def run(args: Namespace) -> NoReturn:
    port = require_int("--port", args.port, 0, 65_535)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Waiting a turn is no fault.
    with closing(Server(Sites(**chosen_device(args)), args.memory, port)) as server:

        def interrupt(*_: object) -> NoReturn:
            server.tasks.stop()
            raise KeyboardInterrupt

        with suppress(KeyboardInterrupt):
            for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # The last is a terminal that is closed.
                if (
                    hasattr(signal, name)
                    and signal.getsignal(signal.Signals[name]) != signal.SIG_IGN
                ):
                    signal.signal(signal.Signals[name], interrupt)
            text = f"{server.address}\nOpen that in a browser on this machine. Ctrl-C stops it."
            print(json.dumps({"address": server.address}) if args.json else text, flush=True)
            if not args.no_browser:  # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
            server.run()
        if rescued := server.memory.bench.rescue():
            print(f"The unsaved memory is in {rescued}", file=sys.stderr)
    raise SystemExit(0)
