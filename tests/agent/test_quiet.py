"""Everyday work that is no reason to interrupt anyone."""


def test_a_formatter_does_not_join_in_the_work_that_it_passes_over(solo):
    writer, tidier = solo.agent(), solo.agent()
    writer.write("src/app.py", "app =  'two'\n")
    solo.write(".git/format", "echo 'app = \"two\"' > src/app.py\n")
    assert not tidier.bash("sh .git/format").context
    assert solo.read("src/app.py") == 'app = "two"\n'
    assert len(solo.sql("SELECT session FROM edits WHERE path = 'src/app.py'")) == 1
    assert writer.prompt().silent


def test_nobody_is_told_of_an_overlap_with_work_that_has_landed(alice, bob):
    first, second = alice.agent(), bob.agent()
    first.write("src/app.py")
    alice.refcoord("sync")
    bob.refcoord("sync")
    first.git("commit", "-am", "Change the app")
    alice.git("push")
    alice.refcoord("sync")
    second.edit("src/app.py", "app", "shop")
    bob.refcoord("sync")
    alice.refcoord("sync")
    assert first.stop().silent
