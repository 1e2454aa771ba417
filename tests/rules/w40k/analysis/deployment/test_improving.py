from rules.core.pieces import Pose
from rules.w40k.analysis.deployment import improving
from rules.w40k.analysis.deployment.aims import Aims
from tests.support.hosts import gun
from tests.support.tables import box, table, unit

TABLE = {"table": [30, 40], "zones": {"attacker": box(0, 28, 30, 40), "defender": box(0, 0, 30, 6)}}


def test_a_safer_plan_is_taken_only_if_it_gives_up_less_than_it_saves(monkeypatch):
    # Both guns reach 20" after a 6" move: from y = 29, but not from y = 39. Each slays 10 times in 27.
    def offered(their_points):
        theirs = unit("theirs", "defender", (15, 3), weapons=[gun(20, A=1)], points=their_points)
        near = table(theirs, unit("ours", "attacker", (15, 29), weapons=[gun(20, A=1)], points=54), **TABLE)
        far = near.placed({"ours.0": Pose((15, 39))})
        monkeypatch.setattr(improving, "searches", lambda *_: [[far]])
        return [
            each.after.loss.points
            for each in improving.improved(near, "attacker", Aims(), ["ours"], {"Bold": near})
        ]

    assert (offered(27), offered(108)) == ([0], [])
