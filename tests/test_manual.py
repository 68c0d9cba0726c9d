"""Runs the notebooks, and the manual's examples."""

import re
import shlex
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import r2f_jax.cli
import rsln_jax.cli
from docjax.training import configs

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = {"r2f": r2f_jax.cli, "rsln": rsln_jax.cli}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", ["r2f", "rsln"])
def test_a_notebook_runs_and_shows_a_report(name, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCJAX_TINY", "1")
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("srcdoc" in data.get("text/html", "") for data in shown)


@pytest.mark.hub
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:python|sh)")], ids=lambda page: page.name)
def test_a_pages_examples_run(page, from_hub, tmp_path, monkeypatch):
    from_hub()  # Skips if the hub refuses.
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("docjax.training.commands.keep_freed_memory", lambda: None)
    for block in blocks(page, "python"):
        exec(block, {})
    for line in "".join(blocks(page, "sh")).splitlines():
        command, *arguments = shlex.split(line.removeprefix("python3 run "), comments=True)
        if command in COMMANDS:
            assert COMMANDS[command].main(arguments) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_and_config_fields_exist(page):
    text = page.read_text("utf-8")
    assert [link for link in re.findall(r"\]\(([\w./-]+)[#)]", text) if not (page.parent / link).exists()] == []
    shipped = (configs.load_config(name).to_dict() for name in ("r2f_base", "rsln_en"))
    fields = {key for config in shipped for key, _ in configs.flatten(config)}
    assert set(re.findall(r"--config\.([a-z_.]+)=", text)) <= fields
