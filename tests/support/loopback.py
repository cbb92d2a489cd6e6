"""An HTTP server on loopback, for the length of a `with` block."""

import threading
from http.server import ThreadingHTTPServer
from socketserver import TCPServer


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # Past it, Windows refuses a connection and macOS resets it.

    def server_bind(self):
        # HTTPServer would look up the machine's name, which can take half a minute on macOS.
        TCPServer.server_bind(self)
        self.server_name, self.server_port = self.server_address


class LoopbackServer:
    def __init__(self, handler):
        self._server = _Server(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
