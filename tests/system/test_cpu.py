import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from steprail.system import cpu

x86_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="asks glibc about x86"
)


@x86_linux
def test_the_features_are_those_that_the_kernel_lists():
    listed = set(Path("/proc/cpuinfo").read_text().split())
    assert cpu.features() & set(cpu.BUNDLE_NEEDS) == listed & set(cpu.BUNDLE_NEEDS)


@x86_linux
@pytest.mark.parametrize("frozen", [True, False])
def test_only_a_bundle_is_refused_an_old_processor(frozen):
    script = f"import sys; sys.frozen = {frozen}; import steprail.system.cpu as it"
    older = {**os.environ, "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-BMI2"}
    command = [sys.executable, "-c", f"{script}; it.require_for_llama()"]
    done = subprocess.run(command, env=older, capture_output=True, text=True)
    said = all(words in done.stderr for words in ("AVX2", "BMI2", "Labelling still works"))
    assert (bool(done.returncode), said) == (frozen, frozen)
