"""What runs only in the model's process."""

from importlib.util import find_spec

from steprail.domain.errors import SteprailError

if not find_spec("llama_cpp"):  # `make run` opens the window before it has built the judge.
    raise SteprailError(
        "No model can run until llama.cpp is built, which takes up to ten minutes after the first "
        "`make run`. `make setup` waits for it."
    )
