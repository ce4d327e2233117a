"""TLS on loopback, with a certificate that nobody has signed."""

import contextlib
import select
import socket
import ssl
import subprocess
import threading


def make_certificate(host="IP:127.0.0.1"):
    request = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName={host}"
    subprocess.run([*request.split(), "-keyout", "key.pem", "-out", "cert.pem"], check=True, capture_output=True)


@contextlib.contextmanager
def tls_proxy(port):
    """In front of a plain server, with the certificate that `make_certificate` wrote."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")

    def relay(client):
        with (
            contextlib.suppress(OSError),
            context.wrap_socket(client, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", port)) as inner,
        ):
            while True:
                source = outer if outer.pending() else select.select([outer, inner], [], [])[0][0]
                if not (content := source.recv(1 << 16)):
                    return
                (inner if source is outer else outer).sendall(content)

    def serve(listener):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=relay, args=listener.accept()[:1], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=(listener,), daemon=True).start()
        yield listener.getsockname()[1]
