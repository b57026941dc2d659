import json
from types import SimpleNamespace

import pytest

from bandit.cli.main import main


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, table=None, **saving):
        if table is not None:
            table.to_csv("rows.csv", index=False, **saving)
        status = main(list(map(str, words)))
        out, err = capsys.readouterr()
        return SimpleNamespace(
            status=status, out=out, err=err, facts=json.loads(out) if out[:1] == "{" else None
        )

    return run
