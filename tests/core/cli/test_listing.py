from importlib.metadata import EntryPoint

from forecast_bench.cli import listing
from forecast_bench.registry import Registry


def test_one_long_name_leaves_room_for_the_other_columns(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    listing.print_table(("Name", "Status"), [("x" * 90, "ready"), ("[red]short", "unavailable")])
    shown = capsys.readouterr().out
    assert shown.count("x") == 90
    assert shown.splitlines()[-1].split() == ["[red]short", "unavailable"]


def test_a_plugin_that_offers_nothing_is_not_called_ok(tmp_path, monkeypatch, capsys):
    (tmp_path / "unmarked.py").write_text("def register_models(): yield")
    point = EntryPoint("unmarked", "unmarked", "forecast_bench")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(listing, "Registry", lambda: Registry([point]))
    listing.command(listing.RecordKind.plugins)
    assert "mark its hooks with @hookimpl" in capsys.readouterr().out
