"""The served page behind nginx with TLS, configured as docs/guide/team.md says, for a campaign on S3."""

import re
import shutil
import socket
import subprocess

import pytest
from playwright.sync_api import expect
from served import Server, eventually
from support import ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_open(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")
def test_an_answer_comes_through_the_proxy(team, bucket, device, tmp_path):
    team = team(f"{bucket}/campaign", team=["a"], n=4, checks=0)
    outer = free_port()
    team.round()
    server = Server(team.location, "--url", f"https://localhost:{outer}/", port=free_port())
    names = ["-keyout", tmp_path / "labels.example.org.key", "-out", tmp_path / "labels.example.org.pem"]
    subprocess.run(["openssl", "req", "-x509", "-nodes", "-subj", "/CN=localhost", *names], check=True)
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/guide/team.md").read_text(), re.DOTALL)[1]
    block = (
        block.replace("443", f"127.0.0.1:{outer}").replace("8377", str(server.port)).replace("/etc/ssl", str(tmp_path))
    )
    block = block.replace("http://127.0.0.1", "http://inner")  # a name, as for a server on another host
    block = f"upstream inner {{ server 127.0.0.1:{server.port}; }} {block.replace(f'inner:{server.port}', 'inner')}"
    folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = (
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ access_log off; {folders} {block} }}"
    )
    (tmp_path / "nginx.conf").write_text(main)
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as proxy:
        try:
            eventually(lambda: is_open(outer))
            tab = device(ignore_https_errors=True).new_page()
            tab.goto(server.links["a"])
            tab.click("#accept")
            expect(tab.locator("#saving")).to_have_text("All saved")
            assert len(eventually(team.labels)) == 1
        finally:
            proxy.terminate()
            server.stop(kill=True)
