"""The models that Steprail can download, what is known of each, and which to recommend.

The checksums of the starter and SmolLM3-3B were confirmed by download. Qwen's and Skywork's files
have never been fetched: Qwen3's revisions and checksums are those that several unrelated public
projects record, and the PRMs' sizes are worked out from their shapes. The hub's own checksum shows
damage, but not a change by the publisher. A published F1 is the mean on ProcessBench, for weights
that are not quantised.
"""

from collections.abc import Mapping
from typing import NamedTuple

from steprail.assist.models import memory
from steprail.assist.models.memory import Shape
from steprail.domain.badges import STARTER_FILE
from steprail.domain.errors import SteprailError

APACHE = "Apache-2.0"


class RemoteFile(NamedTuple):
    size: int
    checksum: str
    """SHA-256, or Git's own hash of a small file."""


class Source(NamedTuple):
    repository: str
    revision: str
    known: Mapping[str, RemoteFile]
    """Any other file is held to the checksum that the hub gives for it."""
    convert_to: str = ""
    """The file type, if this is a checkpoint."""
    checkpoint_size: int = 0
    own_name: str = ""
    """In the GGUF, if it is not the model's title."""


class Listed(NamedTuple):
    name: str
    title: str
    subjects: str
    evidence: str
    about: str
    file: str
    size: int
    shape: Shape
    source: Source
    licence: str = APACHE
    is_prm: bool = False

    @property
    def download_size(self) -> int:
        return self.source.checkpoint_size or self.size

    @property
    def room(self) -> int:
        """On the disk, while it is made. Four-bit weights are made from a second copy."""
        copies = 2 if self.source.convert_to.startswith("Q4") else 1
        return self.size + copies * self.source.checkpoint_size

    @property
    def memory(self) -> int:
        return memory.needed(self.size, self.shape)

    @property
    def laptop(self) -> str:
        return f"{memory.smallest_laptop(self.memory)} GB"

    @property
    def fits(self) -> bool:
        return not memory.warning(self.memory)


_ONLY_RANKS = "It only ranks the steps until your project's blind labels have tested it."


def _qwen3(
    title: str, about: str, shape: tuple[int, int, int], size: int, revision: str, sha256: str
) -> Listed:
    file = f"{title}-Q4_K_M.gguf"
    return Listed(
        title.lower(),
        title,
        "Any subject",
        "Not measured",
        f"{about} {_ONLY_RANKS}",
        file,
        size,
        Shape(*shape, vocabulary=151_936, longest_context=40_960),
        Source(f"Qwen/{title}-GGUF", revision, {file: RemoteFile(size, sha256)}),
    )


def _prm(
    name: str, repository: str, revision: str, f1: float, large: bool, licence: str, title: str = ""
) -> Listed:
    """All are built on Qwen2.5-Math, of 7B or 1.5B parameters."""
    shape = (28 * 4 * 256, 3584, 18_944, 152_064) if large else (28 * 2 * 256, 1536, 8960, 151_936)
    size, checkpoint = (7_520_000_000, 15_300_000_000) if large else (1_645_000_000, 3_100_000_000)
    own_name = repository.partition("/")[2]
    return Listed(
        name,
        title or own_name,
        "Maths only",
        f"Published F1: {f1}",
        f"A process reward model, which scores steps and gives no reasons. Its F1 on ProcessBench "
        f"is as published; it has not been run in Steprail. {_ONLY_RANKS}",
        f"{own_name.lower()}-q8_0.gguf",
        size,
        Shape(*shape, longest_context=4096),
        Source(repository, revision, {}, "Q8_0", checkpoint, own_name),
        licence,
        is_prm=True,
    )


STARTER_WARNING = "The starter model only shows the workflow: it judges no better than chance."
BETTER_MODELS = "For real work get SmolLM3-3B from the list of models: it runs on 8 GB of memory."

STARTER = Listed(
    "starter",
    "SmolLM2-135M-Instruct",
    "A first look",
    "Measured: at chance",
    STARTER_WARNING,
    STARTER_FILE,
    144_810_528,
    Shape(30 * 3 * 128, 576, 1536, 49_152, 8192),
    Source(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "main",
        {
            "model.safetensors": RemoteFile(
                269_060_552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"
            )
        },
        "Q8_0",
        271_200_000,
        own_name="SmolLM2",
    ),
)
SMOLLM3 = Listed(
    "smollm3-3b",
    "SmolLM3-3B",
    "Maths and science",
    "Measured: calibrated",
    "The one model that comes with a calibration, fitted on maths and science, so it suggests "
    "labels from the first trace.",
    "smollm3-3b-q4_0.gguf",
    1_805_819_072,
    Shape(36 * 4 * 256, 2048, 11_008, 128_256, 65_536),
    Source(
        "HuggingFaceTB/SmolLM3-3B",
        "main",
        {
            "model-00001-of-00002.safetensors": RemoteFile(
                4_966_315_264, "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd"
            ),
            "model-00002-of-00002.safetensors": RemoteFile(
                1_183_919_744, "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43"
            ),
            "tokenizer.json": RemoteFile(
                17_208_819, "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005"
            ),
        },
        "Q4_0",
        6_167_600_000,
    ),
)
QWEN_PRM = _prm(
    "qwen2.5-math-prm-7b",
    "Qwen/Qwen2.5-Math-PRM-7B",
    "0610740060112df12585d00a1c5f4624d2f59051",
    73.5,
    large=True,
    licence="Qwen",
)
_SKYWORK = "Skywork/Skywork-o1-Open-PRM-Qwen-2.5"
CATALOGUE = (
    STARTER,
    SMOLLM3,
    QWEN_PRM,
    _prm(
        "skywork-prm-1.5b", f"{_SKYWORK}-1.5B", "main", 36.4, False, "Skywork", "Skywork-PRM-1.5B"
    ),
    _prm("skywork-prm-7b", f"{_SKYWORK}-7B", "main", 42.1, True, "Skywork", "Skywork-PRM-7B"),
    _qwen3(
        "Qwen3-4B",
        "A chat model that can also think first.",
        (36 * 8 * 256, 2560, 9728),
        2_497_280_256,
        "bc640142c66e1fdd12af0bd68f40445458f3869b",
        "7485fe6f11af29433bc51cab58009521f205840f5b4ae3a32fa7f92e8534fdf5",
    ),
    _qwen3(
        "Qwen3-8B",
        "A chat model that can also think first, and is faster than the 14B.",
        (36 * 8 * 256, 4096, 12_288),
        5_027_783_488,
        "7c41481f57cb95916b40956ab2f0b139b296d974",
        "d98cdcbd03e17ce47681435b5150e34c1417f50b5c0019dd560e4882c5745785",
    ),
    _qwen3(
        "Qwen3-14B",
        "A chat model that can also think first, and is slow without a GPU.",
        (40 * 8 * 256, 5120, 17_408),
        9_001_752_960,
        "530227a7d994db8eca5ab5ced2fb692b614357fd",
        "500a8806e85ee9c83f3ae08420295592451379b4f8cf2d0f41c15dffeb6b81f0",
    ),
    _qwen3(
        "Qwen3-30B-A3B",
        "A chat model that uses 3B parameters a token, so it suits a processor.",
        (48 * 4 * 256, 2048, 6144),
        18_556_685_824,
        "e4d4bafdfb96a411a163846265362aceb0b9c63a",
        "0d003f6662faee786ed5da3e31b29c978de5ae5d275c8794c606a7f3c01aa8f5",
    ),
)


def listed(name: str) -> Listed:
    for model in CATALOGUE:
        if model.name == name.lower():
            return model
    names = ", ".join(model.name for model in CATALOGUE)
    raise SteprailError(f"There is no model named '{name}'. The names: {names}.")


def recommended() -> dict[str, Listed]:
    """For each kind of subject, of the models that fit in this machine's memory."""
    general = [it for it in CATALOGUE if it.name.startswith("qwen3") and it.fits]
    best = {"maths and science": SMOLLM3, "maths alone": QWEN_PRM}
    if general:
        best["other subjects"] = general[-1]
    return {subjects: model for subjects, model in best.items() if model.fits}


def advice() -> str:
    choices = ", ".join(f"{it.title} for {subjects}" for subjects, it in recommended().items())
    if not choices:
        return "This machine has too little memory for a useful model. Pre-label on another."
    return f"For this machine's memory: {choices}."
