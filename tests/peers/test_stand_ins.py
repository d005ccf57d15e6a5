import subprocess
from pathlib import Path

import pytest

import feedbench
from feedbench.errors import TargetError
from feedbench.worker.adapters import stand_ins

tensor = stand_ins._StandIn("torch.Tensor")


class Layer(tensor):
    pass


@pytest.mark.parametrize(
    "use",
    [
        "tensor()",
        "tensor.shape",
        "tensor[0]",
        "bool(tensor)",
        "isinstance(1, tensor)",
        "list(tensor)",
        "f'{tensor}'",
        "1 < tensor",
        "tensor == 'text'",
        "{tensor}",
        "len(tensor)",
        "Layer()",
    ],
)
def test_any_use_passes_at_import_and_fails_a_parse(use):
    function = eval(f"lambda: {use}")
    function()
    with pytest.raises(TargetError, match=r"torch\.Tensor"), stand_ins.guard():
        try:  # noqa: SIM105
            function()
        except TargetError:
            pass
    with stand_ins.guard():
        pass


def test_only_what_is_absent_gets_one(bare_python):
    python, packages = bare_python
    (packages / "tqdm.py").write_text("real = True")
    script = f"""
import sys; sys.path.append({str(Path(feedbench.__file__).parents[1])!r})
from feedbench.worker.adapters import stand_ins
for package in ("callstream", "lmdeploy", "lmdeploy"):
    stand_ins.prepare_imports(package)
import torch.nn, tqdm
print(stand_ins.in_use(), tqdm.real, sys.meta_path.count(sys.meta_path[0]))
"""
    assert subprocess.check_output([python, "-c", script], text=True) == "['torch'] True 1\n"
