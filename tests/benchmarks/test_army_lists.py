"""Reading lists once the data is loaded, beside wh40kdc's own importer."""

import time

import pytest
import wh40kdc

import assets
from rules.core.stored import InputError
from rules.w40k.catalogue.armies import SAMPLES, read_army
from rules.w40k.catalogue.data import dataset
from tests.rules.w40k.catalogue.lists.test_dialects import FIXTURES
from tests.rules.w40k.catalogue.lists.test_problems import BAD


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def test_a_usual_list_is_read_in_under_a_second():
    dataset()
    data = wh40kdc.Dataset.embedded()
    lists = [assets.read(f"armies/{name}.txt") for name in SAMPLES]
    ours = [seconds(read_army, each) for each in lists]
    theirs = [seconds(wh40kdc.try_import_roster, each.decode(), data) for each in lists]
    dialects = [seconds(read_army, path.read_bytes()) for path in FIXTURES.iterdir()]
    print(
        f"\n2,000-point lists: {sum(ours) / len(ours):.3f} s each, slowest {max(ours):.3f} s; "
        f"wh40kdc {sum(theirs) / len(theirs):.3f} s each; slowest dialect {max(dialects):.3f} s"
    )
    assert max(ours + dialects) < 1


def test_bad_input_is_refused_in_under_a_second():
    def refuse(data):
        with pytest.raises(InputError):
            read_army(data)

    dataset()
    slowest, name = max((seconds(refuse, data), name) for name, (data, _) in BAD.items())
    print(f"\nslowest refusal: {slowest:.3f} s ({name})")
    assert slowest < 1
