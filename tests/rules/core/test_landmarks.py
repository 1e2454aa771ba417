from msgspec.structs import replace

from rules.core.landmarks import area_name, feature_name, landmarks, objective_name
from rules.core.terrain import Area, Feature, Floor, Marker, Terrain
from rules.w40k.catalogue.layouts import layout_terrain


def square(x, y=10, size=4):
    return (x, y), (x + size, y), (x + size, y + size), (x, y + size)


WALL, CRATE = Feature("feature-01", square(2, size=1)), Feature("feature-02", square(40))
UPSTAIRS = Floor(square(2, size=2), id="feature-01-floor")
TABLE = Terrain(
    areas=(
        Area("area-01", square(2), "dense"),
        Area("area-02", square(10), objective=True, role="home"),
        Area("area-03", square(20), objective=True, role="center"),
        Area("silo 2", square(30), objective=True),
    ),
    features=(WALL, CRATE),
    floors=(UPSTAIRS,),
    markers=(Marker("marker-01", (50, 30)),),
)


def test_objectives_take_the_first_letters_and_a_chosen_name_stays():
    found = [objective_name(TABLE, each) for each in ("area-03", "area-02", "silo 2", "marker-01")]
    assert found == ["objective A", "objective B", "silo 2", "objective C"]


def test_a_part_is_named_by_what_it_stands_on():
    assert area_name(TABLE, "area-01") == "ruin D"
    found = [feature_name(TABLE, each) for each in (WALL, UPSTAIRS, CRATE)]
    assert found == ["the wall of ruin D", "the floor of ruin D", "wall E"]


def test_moving_or_adding_an_area_renames_no_other():
    first, second, *rest = TABLE.areas
    areas = (first, replace(second, outline=square(50)), *rest, Area("area-04", square(1, 1)))
    after = replace(TABLE, areas=areas)
    assert [area_name(after, each.id) for each in TABLE.areas] == ["ruin D", "area B", "area A", "silo 2"]


def test_letters_never_repeat_even_beside_one_that_a_player_chose():
    many = [Area(f"area-{n}", square(n, size=0.5)) for n in range(40)]
    letters = [each.letter.upper() for each in landmarks(Terrain(areas=(*many, Area("b", square(50)))))]
    assert len(set(letters)) == 41


def test_fantasy_scenery():
    hill, hedge = Floor(square(2), 1, "hill-1", "hill"), Feature("hedge-1", square(3, size=1), kind="hedge")
    table = Terrain(areas=(Area("wood-1", square(2), kind="wood"),), features=(hedge,), floors=(hill,))
    assert [each.name for each in landmarks(table)] == ["wood A", "hedge B", "hill C"]


def test_every_area_of_an_event_layout_has_one_letter():
    found = landmarks(layout_terrain("bm-take-vs-take-02"))
    assert [each.letter for each in found if each.objective] == list("ABCDE")
    assert {len(each.letter) for each in found} == {1}
