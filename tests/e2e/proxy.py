"""deploy/nginx.conf in a real nginx, and a stand-in for the campus's sign-in service behind it."""

import contextlib
import getpass
import http.cookies
import http.server
import os
import re
import socket
import subprocess
import threading
import urllib.parse
from types import SimpleNamespace

from server import wait_for
from support import ROOT, write

SECRET = "5" * 64


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


def make_certificate(folder):
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -days 2"
    names = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    command = f"{request} {names} -keyout privkey.pem -out fullchain.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "fullchain.pem"


def configure(folder, judge_port, plain_port, tls_port, sign_in):
    """The shipped file, with only its addresses and paths changed."""
    site = re.sub(r" *listen \[::\].*\n", "", (ROOT / "deploy/nginx.conf").read_text())
    if sign_in:
        site = site.replace("# include /etc/kjudge/nginx-sign-in.conf;", sign_in)
    for shipped, here in {
        "server 127.0.0.1:8080;": f"server 127.0.0.1:{judge_port};",
        "listen 80;": f"listen 127.0.0.1:{plain_port};",
        "listen 443 ": f"listen 127.0.0.1:{tls_port} ",
        "/etc/kjudge/tls": str(folder),
    }.items():
        assert shipped in site
        site = site.replace(shipped, here)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    user = f"user {getpass.getuser()};" if os.getuid() == 0 else ""
    head = f"{user} daemon off; pid {folder}/pid; error_log stderr; events {{}}"
    return write(folder / "nginx.conf", f"{head} http {{ access_log off; {paths}\n{site}\n}}")


@contextlib.contextmanager
def nginx_before(judge, folder, sign_in=None):
    certificate = make_certificate(folder)
    plain_port, tls_port = free_ports()
    configuration = configure(folder, judge.port, plain_port, tls_port, sign_in)
    with subprocess.Popen(["/usr/sbin/nginx", "-e", "stderr", "-c", configuration]) as nginx:
        try:
            wait_for(lambda: (folder / "pid").exists() or nginx.poll() is not None)
            assert nginx.returncode is None
            url = f"https://127.0.0.1:{tls_port}"
            yield SimpleNamespace(
                judge=judge, url=url, certificate=certificate, ports=(plain_port, tls_port)
            )
        finally:
            nginx.terminate()


class Campus(http.server.BaseHTTPRequestHandler):
    """Has oauth2-proxy's paths and header. It believes any name, and keeps it in a cookie."""

    def do_GET(self):
        address = urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(address.query))
        session = http.cookies.SimpleCookie(self.headers["Cookie"]).get("campus")
        if address.path == "/oauth2/auth":
            self.reply(
                202 if session else 401, {"X-Auth-Request-User": session.value} if session else {}
            )
        elif "name" in query:
            self.reply(
                302, {"Set-Cookie": f"campus={query['name']}; Path=/", "Location": query["rd"]}
            )
        else:
            form = f'<form><input type=hidden name=rd value="{query["rd"]}">'
            form += "<label>Campus ID<input name=name>"
            self.reply(200, {"Content-Type": "text/html"}, f'<link rel=icon href="data:,">{form}')

    def reply(self, status, headers, body=""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def sign_in_settings(folder, **fields):
    secret = write(folder / "proxy.secret", SECRET + "\n")
    secret.chmod(0o600)
    return {"secret_file": str(secret), **fields}


@contextlib.contextmanager
def campus_before(judge, folder):
    """With deploy/nginx-sign-in.conf, in which only an address and a path are changed."""
    secret = write(folder / "secret.conf", f"proxy_set_header X-Kjudge-Secret {SECRET};\n")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Campus) as campus:
        threading.Thread(target=campus.serve_forever, daemon=True).start()
        text = (ROOT / "deploy/nginx-sign-in.conf").read_text()
        text = text.replace("127.0.0.1:4180", f"127.0.0.1:{campus.server_port}")
        text = text.replace("/etc/kjudge/nginx-secret.conf", str(secret))
        try:
            with nginx_before(judge, folder, text) as site:
                yield site
        finally:
            campus.shutdown()
