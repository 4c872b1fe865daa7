import click
import pytest
from loopback import cli

from crawler.cli.build import command as build
from crawler.cli.config import read_config
from crawler.errors import UsageError


@click.command()
@click.option("--pages", type=click.IntRange(1))
@click.option("--json", "as_json", is_flag=True)
@click.option("--size", type=int, multiple=True)
@click.argument("source")
def other(**given):
    pass


@pytest.fixture
def config(tmp_path):
    def read(text, command=build, encoding="utf-8"):
        path = tmp_path / "crawler.toml"
        path.write_bytes(text.encode(encoding))
        root = click.Context(click.Group(commands={"build": build, "other": other}))
        return read_config(str(path), command, click.Context(command, root))

    return read


def test_one_file_serves_all_commands(config):
    text = "name = 'top'\npages = '7'\nurls-per-shard = 5\n[build]\nname = 'own'\nno_gzip = true\n[other]\njson = true"
    assert config(text) == {"name": "own", "urls_per_shard": 5, "gzip": False}
    assert config(text, other) == {"pages": 7, "as_json": True}
    assert config("size = 3", other) == {"size": (3,)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(config, encoding):
    assert config("# é\r\noutput = 'C:\\new\\café'\r\n", encoding=encoding) == {"output": "C:\\new\\café"}


@pytest.mark.parametrize(
    ("text", "command", "cause"),
    [
        ("skip-invalud = true", build, "did you mean 'skip-invalid'"),
        ("[biuld]\nsort = true", build, "did you mean 'build'"),
        ("[build]\npages = 1", build, "unknown option 'pages'"),
        ("source = 'x'", other, "unknown option 'source'"),
        ("date-order = 'dmy'\ndate_order = 'mdy'", build, "set twice"),
        ("sort = 'no'", build, "true or false"),
        ('output = "C:\\new"', build, "single quotes"),
        ('output = "C:\\www"', build, "not valid TOML.*single quotes"),
        ("pages = 0", other, "pages: 0 is not in the range"),
        ("pages = 1.5", other, "not a valid integer"),
        ("pages = [1]", other, "single value"),
    ],
)
def test_mistakes_are_named(config, text, command, cause):
    with pytest.raises(UsageError, match=cause):
        config(text, command)


def test_a_flag_wins_and_paths_start_at_the_working_directory(tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc" / "c.toml").write_text("output = 's.xml'\nchangefreq = 'daily'\n[priority]\n'/a*' = 0.9\n")
    flags = ["--config", "etc/c.toml", "--changefreq", "never"]
    assert cli("build", "-", *flags, input="https://example.com/a", cwd=tmp_path).returncode == 0
    assert "<changefreq>never</changefreq><priority>0.9</priority>" in (tmp_path / "s.xml").read_text()
    missing = cli("build", "-", "--config", "absent.toml", cwd=tmp_path)
    assert (missing.returncode, "cannot read absent.toml" in missing.stderr) == (2, True)
