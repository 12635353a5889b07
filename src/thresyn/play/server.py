"""The page's files and actions over HTTP, for this machine's browser alone."""

import inspect
import io
import json
import secrets
import socket
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import copy_context
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import flask
from flask import Response, request
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from thresyn.common.errors import InputError, ThresynError
from thresyn.devices.board import connect
from thresyn.devices.keeper import one_job
from thresyn.play import uploads
from thresyn.play.memory import MemoryHalf
from thresyn.play.perceptron import PerceptronHalf
from thresyn.play.sites import Sites
from thresyn.play.tasks import Tasks

LOOPBACK = "127.0.0.1"
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
"""Not left to `mimetypes`, which on Windows takes them from a registry that may be wrong."""
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
THREADS = 16
"""Each reload during a long task leaves one waiting for its turn."""


class Server:
    """Listens from the moment that it is made. The address holds a secret, since every user of a
    machine can reach its loopback."""

    def __init__(self, sites: Sites, memory: Path | None = None, port: int = 0) -> None:
        self.memory, self.perceptron = MemoryHalf(sites, memory), PerceptronHalf(sites)
        self.tasks, secret = Tasks(), secrets.token_urlsafe(12)
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise InputError(f"Cannot listen on port {port}: {error.strerror}.") from None
        port = self._socket.getsockname()[1]
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}
        self.address = f"http://{LOOPBACK}:{port}/{secret}/"

        self.app = app = flask.Flask(__name__, static_folder=None)
        app.config.update(
            MAX_CONTENT_LENGTH=uploads.MAX_BYTES + 2**22, MAX_FORM_PARTS=uploads.MAX_FILES + 1
        )
        app.before_request(self._refuse_strangers)
        app.after_request(_with_headers)
        app.register_error_handler(HTTPException, _refusal)
        app.get(f"/{secret}/")(_page_file)
        app.get(f"/{secret}/<name>")(_page_file)
        app.get(f"/{secret}/api/progress")(self._progress)
        app.post(f"/{secret}/api/stop")(self._stop)
        app.post(f"/{secret}/api/download")(self._download)
        app.post(f"/{secret}/api/<any(memory, perceptron):half>/<action>")(self._act)

    def run(self) -> None:
        """Until Ctrl-C. As one job, it backs up what a board holds only at the start."""
        with one_job(connect):
            self.tasks.context = copy_context()
            create_server(self.app, sockets=[self._socket], threads=THREADS).run()

    def close(self) -> None:
        self._socket.close()
        if not self.tasks.busy:  # A simulator must not be freed under a thread that runs it.
            self.memory.bench.release()

    def _refuse_strangers(self) -> None:
        if request.headers.get("Host") not in self._hosts:
            flask.abort(403, "This server answers only to its own address.")
        ours = request.headers.get("Origin") in (None, f"http://{request.host}")
        if not ours or request.headers.get("Sec-Fetch-Site") not in (None, "none", "same-origin"):
            flask.abort(403, "This server answers only its own page. Paste its address instead.")

    def _progress(self) -> Response:
        return _json({"tasks": self.tasks.running})

    def _stop(self) -> Response:
        self.tasks.stop()
        return _json({})

    def _download(self) -> Response:
        with TemporaryDirectory() as folder:
            path = Path(folder, "memory.npz")
            try:
                self.tasks.run(lambda: self.memory.bench.save(path))
            except (ThresynError, OSError) as error:
                return _json({"error": _described(error)}, 422)
            return flask.send_file(io.BytesIO(path.read_bytes()), "application/octet-stream")

    def _act(self, half: str, action: str) -> Response:
        """The reply has the result or the error, and the memory if the page's is out of date."""
        owner = getattr(self, half)
        if action not in owner.ACTIONS:
            flask.abort(404)
        method, seen = getattr(owner, action), request.args.get("seen", type=int)
        arguments = _arguments_for(method)

        def answer() -> dict[str, Any]:
            reply: dict[str, Any] = {}
            try:
                if half == "memory" and action != "look" and seen != self.memory.bench.version:
                    raise InputError("Another tab has changed the memory. This is how it is now.")
                with ExitStack() as stack:
                    if "files" in arguments:
                        arguments["files"] = stack.enter_context(
                            uploads.on_disk(arguments["files"])
                        )
                    reply["result"] = method(**arguments)
            except (ThresynError, OSError) as error:
                reply["error"] = _described(error)
            if half == "memory" and seen != self.memory.bench.version:
                reply["memory"] = self.memory.view()
            return reply

        reply = self.tasks.run(answer)
        return _json(reply, 422 if "error" in reply else 200)


def _arguments_for(action: Callable[..., Any]) -> dict[str, Any]:
    """The request's JSON, or else a form's `arguments` and `files`."""
    try:
        arguments = dict(request.json if request.is_json else json.loads(request.form["arguments"]))
        arguments.pop("files", None)  # Only uploads are files. No request names a path.
        if given := request.files.getlist("files"):
            arguments["files"] = given
        inspect.signature(action).bind(**arguments)
    except (TypeError, ValueError) as error:
        flask.abort(400, f"This request cannot be understood: {error}.")
    return arguments


def _page_file(name: str = "index.html") -> Response:
    for file in (files("thresyn.play") / "page").iterdir():
        if file.name == name:
            return Response(file.read_bytes(), mimetype=TYPES[Path(name).suffix])
    flask.abort(404)


def _described(error: Exception) -> dict[str, str]:
    return {"kind": type(error).__name__, "message": str(error)}


def _refusal(error: HTTPException) -> Response:
    message = {
        404: "There is no such page. Use the whole address that `thresyn play` printed.",
        413: uploads.TOO_LARGE,
        500: "thresyn has failed. Its terminal has the details, and the memory is as it was.",
    }.get(error.code or 0, error.description)
    return Response(message, error.code, mimetype="text/plain")


def _json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value), status, mimetype="application/json")


def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response
