import functools
import hashlib
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import forecast_bench as fb
from forecast_bench.api import download as api

TABLE = "year,sold\n" + "".join(f"{2000 + i},{i}\n" for i in range(20))
HASH = hashlib.sha256(TABLE.encode()).hexdigest()
KEPT = Path("downloads", "sales.csv")


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if not self.path.startswith("/cut/"):
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Length", str(len(TABLE)))
        self.end_headers()
        return self.wfile.write(TABLE[:20].encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (site := tmp_path / "site").mkdir()
    (site / "sales.csv").write_bytes(TABLE.encode())
    handler = functools.partial(Handler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        running.asked = []
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


def declare(server, path="sales.csv", sha256=HASH):
    url = f"http://127.0.0.1:{server.server_port}/{path}"
    Path("datasets.yaml").write_text(f"sales: {{download: {{url: '{url}', sha256: '{sha256}'}}}}")


def test_only_download_fetches_and_it_fetches_once(cli, server):
    declare(server)
    refusal = cli("run", "-m", "naive", "-d", "sales", status=2).stderr
    assert "forecast-bench download sales" in refusal
    assert server.asked == []

    assert "sales: ready in" in cli("download", "sales").stdout
    assert fb.download("sal*") == {"sales": [KEPT.resolve()]}
    assert server.asked == ["/sales.csv"]
    assert fb.describe("sales")["mean"] == 9.5


@pytest.mark.parametrize(
    ("path", "sha256", "words"),
    [
        ("sales.csv", "0" * 64, "did not send a file with the SHA-256"),
        ("gone.csv", HASH, "the server answered 404"),
        ("cut/sales.csv", HASH, "Cannot download"),
    ],
)
def test_a_failed_download_leaves_nothing_behind(server, path, sha256, words):
    declare(server, path, sha256)
    with pytest.raises(fb.InputError, match=words):
        fb.download("sales")
    assert list(KEPT.parent.iterdir()) == []


def test_another_file_of_the_same_name_is_neither_used_nor_replaced(server):
    declare(server)
    KEPT.parent.mkdir()
    KEPT.write_text("my own work")
    for command in (fb.download, fb.describe):
        with pytest.raises(fb.InputError, match="does not have the SHA-256"):
            command("sales")
    assert (KEPT.read_text(), server.asked) == ("my own work", [])


def test_a_data_folder_that_is_a_file_is_refused(server):
    declare(server)
    KEPT.parent.write_text("")
    with pytest.raises(fb.InputError, match="FORECAST_BENCH_DATA"):
        fb.download("sales")


def test_the_large_datasets_are_fetched_only_when_named(monkeypatch):
    fetched = []
    monkeypatch.setattr(api, "fetch", fetched.append)
    small = {"sp500", "eurusd-15min", "london-rainfall", "sunspots-wolfer", "bike-sharing"}
    assert set(fb.download()) == small | {"bike-sharing-hourly"}
    assert len(fetched) == 12
    assert set(fb.download("m4-*")) == {"m4-hourly", "m4-weekly"}


def test_names_are_checked_before_anything_is_fetched(cli, server):
    declare(server)
    assert "did you mean 'airline'" in cli("download", "sales", "airlin", status=2).stderr
    assert server.asked == []
    assert cli("download", "airline").stdout == "airline: needs no download\n"
