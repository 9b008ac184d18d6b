PAPER = """
    [[claim]]
    id = "loose"
    forall = { x = "[0, 1]" }
    assume = "x != 1/3"
    holds = "x*(1 - x) <= 2"

    [[claim]]
    id = "control"
    holds = "2 < 1"
    expect = "refuted"

    [[claim]]
    id = "slip"
    holds = "3 < 1"
"""


def test_it_says_what_could_go_and_what_of_that_is_proved(claimkit, write):
    write("claims/paper.toml", PAPER)
    ran = claimkit("audit", "-k", "loose")
    assert ran.status == 0
    assert "  proved      the hypothesis x != 1/3 is not needed" in ran.out
    assert "2 could be 1/4" in ran.out


def test_a_false_claim_gets_no_advice(claimkit, write):
    write("claims/paper.toml", PAPER)
    ran = claimkit("audit", "-k", "slip", "-k", "control")
    assert ran.status == 1
    assert "slip (refuted)" in ran.out
    assert "control" not in ran.out
    assert "0 claims audited" in ran.out
