import json
import os
import subprocess
import urllib.parse
import urllib.request

import pytest

from provider import Provider


class Server:
    """`inoculate serve` in a temporary home."""

    def __init__(self, home, provider, variables):
        self.provider, self.workspace = provider, home / "bakery"
        self.workspace.mkdir(exist_ok=True)
        (self.workspace / "SOUL.md").write_text(
            "# Bakery\n\nI look after orders and stock for a small bakery.\nI ask before I spend more than 100.\n"
        )
        self.options = {"cwd": self.workspace, "env": {"HOME": home, **variables}, "text": True}
        self.run("pin")
        self.token = self.run("serve", "token", "--owner").strip()
        command = [os.environ["INOCULATE"], "serve", "--listen", "127.0.0.1:0", "--upstream", provider.url]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, **self.options)
        self.url = self.process.stderr.readline().split()[-1]

    def run(self, *arguments):
        return subprocess.check_output([os.environ["INOCULATE"], *arguments], **self.options)

    def ask(self, path, body=None, **headers):
        request = urllib.request.Request(self.url + path, body and json.dumps(body).encode(), headers)
        return json.load(urllib.request.urlopen(request))

    def talk(self, agent, heard, said="Sure.", calls=(), system="Be brief."):
        self.provider.text, self.provider.calls = said, calls
        messages = [{"role": "system", "content": system}, {"role": "user", "content": heard}]
        self.ask(f"/agents/{urllib.parse.quote(agent, safe='')}/v1/chat/completions", {"messages": messages})


@pytest.fixture
def start(tmp_path):
    servers = []

    def start(tls=None, **variables):
        servers.append(Server(tmp_path, Provider(tls), variables))
        return servers[-1]

    yield start
    for server in servers:
        server.process.kill()
        server.process.wait()
        server.provider.shutdown()


@pytest.fixture
def server(start):
    return start()
