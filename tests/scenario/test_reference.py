import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_of_keys_is_current(tmp_path):
    subprocess.run([sys.executable, DOCS / "generate_reference.py", tmp_path / "page.md"], check=True)
    generated = (tmp_path / "page.md").read_text(encoding="utf-8")
    assert "| The first seed. |" in generated
    written = (DOCS / "scenarios.md").read_text(encoding="utf-8")
    assert written == generated, "run: python docs/generate_reference.py"
