import pytest

from steprail.system.preferences import Preferences


def test_two_windows_keep_each_others_changes():
    first, second = Preferences(), Preferences()
    first.set(name="Ada")
    second.set(theme="dark")
    assert (first.get("theme", ""), second.get("name", "")) == ("dark", "Ada")


@pytest.mark.parametrize("damage", ["{", "[]", '{"user": 1}', '{"user": {"name": 1}}'])
def test_a_damaged_file_gives_the_default(steprail_home, damage):
    (steprail_home / "preferences.json").write_text(damage)
    assert Preferences().get("name", "nobody") == "nobody"
