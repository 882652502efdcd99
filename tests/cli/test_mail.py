import json
from pathlib import Path


def test_from_training_to_verdicts(run):
    told = run(
        "mail train --spam junk.mbox --ham - --db mail.db", input=Path("kept.mbox").read_bytes()
    )
    assert told.stdout == "Learnt 120 messages. The store has 60 spam and 60 ham.\n"
    rows = json.loads(run("mail classify new.mbox --db mail.db --json").stdout)
    assert [own["source"] for own in rows] == [f"new.mbox:{own}" for own in range(1, 5)]
    assert [own["p_spam"] > 0.5 for own in rows] == [False, False, True, True]
    rows = json.loads(run("mail classify new.mbox --db mail.db --json --unsure 0").stdout)
    assert {own["verdict"] for own in rows} == {"unsure"}
    assert "--number 1" in run("mail explain new.mbox --db mail.db", code=2).stderr
    assert "Forgot 60 messages" in run("mail untrain junk.mbox --db mail.db").stdout
    assert "0 spam and 60 ham" in run("mail stats --db mail.db").stdout


def test_a_mailbox_is_never_the_output(run):
    Path("new.mbox").rename("new.csv")
    before = Path("new.csv").read_bytes()
    run("mail classify new.csv --db mail.db --out new.csv", code=2)
    assert Path("new.csv").read_bytes() == before
