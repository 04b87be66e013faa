"""Wording that messages share."""


def counted(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


def size_in_words(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 999_500_000 else f"{size / 1e6:.0f} MB"
