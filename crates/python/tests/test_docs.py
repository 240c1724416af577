"""The examples of docs/python.md, exactly as they are written."""

import re
import shutil
import subprocess
import sys

from installed import PATIENCE, ROOT


def test_the_examples_run_in_order(tmp_path):
    examples = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S)
    assert len(examples) >= 8
    shutil.copytree(ROOT / "scenarios", tmp_path / "scenarios")
    (tmp_path / "examples.py").write_text("\n".join(examples))
    words = [sys.executable, "-W", "error::UserWarning", "examples.py"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=5 * PATIENCE)
    assert (done.returncode, done.stderr) == (0, "")
    assert "input rat.toml 2 units.rat.hpp" in done.stdout
    assert "of 10,000,000,000" in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["examples.py", "scenarios"]
