import pytest

from rules.core.monograms import monograms
from rules.core.pieces import Squad


def of(*names, side="attacker"):
    found = monograms(Squad(str(index), name, side, (), 1, 1) for index, name in enumerate(names))
    return [found[str(index)] for index in range(len(names))]


def test_initials_or_the_first_two_letters_without_the_leader():
    assert of("Land Raider Redeemer", "Hellblaster Squad + Lieutenant", "C’tan Shard") == ["LR", "He", "CS"]


def test_units_of_one_datasheet_keep_their_numbers():
    assert of("Intercessor Squad 2 + Captain", "Intercessor Squad 1", "Impulsor") == ["I2", "I1", "Im"]
    assert of("Boyz", "Boyz 1", "Boyz") == ["B2", "B1", "B3"]


def test_two_datasheets_never_share_a_letter():
    assert of("Termagants 1", "Termagants 2", "Tyranid Warriors 1") == ["T1", "T2", "W1"]


@pytest.mark.parametrize(
    "names",
    [
        ["Intercessors", "Infiltrators", "Inceptors", "Incursors", "Infernus Squad", "Imperial Navigator"],
        ["", " ", "7", "7", "+", "Squad", "狼", "狼 1", "ß", "a", "A", "x" * 500],
        [f"a{'a' * n}" for n in range(60)],
        [f"a{'a' * n} {number}" for n in range(60) for number in (1, 2)],
    ],
)
def test_unique_whatever_the_names(names):
    assert len({each.upper() for each in of(*names)} - {""}) == len(names)


def test_each_side_has_the_whole_alphabet():
    both = [Squad(side, "Boyz", side, (), 1, 1) for side in ("attacker", "defender")]
    assert monograms(both) == {"attacker": "Bo", "defender": "Bo"}
