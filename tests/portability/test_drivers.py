"""What the command says of the machine's drivers."""

import os
import shutil
import subprocess


def test_an_unregistered_driver_gets_its_remedy(programs, tmp_path):
    """Any library will do for the driver, since only the loader would call it."""
    shutil.copy(programs.parent / "lib" / "librecord_kernels.so", tmp_path / "libamdocl64.so")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OCL_ICD")}

    def complaint(*words):
        command = [programs / "gridfold", "devices", *words]
        return subprocess.run(command, capture_output=True, text=True, env=environment, check=False).stderr

    assert "libamdocl64.so" not in complaint()
    environment["LD_LIBRARY_PATH"] = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    for words in [], ["--check", "--device", "gpu:99"]:
        assert "echo libamdocl64.so > ~/.opencl/gpu.icd" in complaint(*words)
