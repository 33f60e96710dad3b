"""A self-signed certificate for 127.0.0.1, with its key beside it."""

import subprocess

from tests.parts import program


def make_certificate(folder):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.crt"
    command = [program("openssl"), *request.split(), *files.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "server.crt"
