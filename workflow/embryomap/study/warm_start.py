"""Start a local run's scripts from one process that has loaded the libraries.

Loading them takes a job longer than most of a small study's steps. Each script still has a process
of its own, forked from the warm one.
"""

import atexit
import json
import os
import runpy
import select
import socket
import socketserver
import subprocess
import sys
from importlib import import_module
from tempfile import TemporaryDirectory

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
SUCCESS = b"done"


class WarmStart:
    """Its server ends with this process, however that ends."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(dir="/tmp")  # A socket's path must be short.
        self._address = f"{self._folder.name}/jobs"
        with socket.create_server(self._address, family=socket.AF_UNIX) as listener:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=os.environ | ONE_THREAD,
            )
        self._is_used = False
        atexit.register(self._stop)

    def _stop(self) -> None:
        if not self._is_used:
            self._server.kill()
        self._server.communicate()

    def run(self, script: str) -> None:
        self._is_used = True
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(self._address)
            connection.sendall(json.dumps([script, os.getcwd(), dict(os.environ)]).encode() + b"\n")
            if connection.recv(len(SUCCESS)) != SUCCESS:
                raise subprocess.CalledProcessError(1, [sys.executable, script])


class _Script(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        script, folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.update(environment | ONE_THREAD)
        try:
            runpy.run_path(script, run_name="__main__")
        except Exception:
            sys.excepthook(*sys.exc_info())
        else:
            sys.stdout.flush()
            self.wfile.write(SUCCESS)


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = sys.maxsize  # Snakemake decides how many run.


def _serve(listener: int) -> None:
    import_module("embryomap.study.preloaded")
    with _Server("", _Script, bind_and_activate=False) as server:
        server.socket = socket.socket(fileno=listener)
        while sys.stdin not in select.select([sys.stdin, server], [], [])[0]:
            server.handle_request()
            server.collect_children()


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
