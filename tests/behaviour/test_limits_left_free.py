from taskloom import Limit, Step, Task


def test_one_that_leaves_a_rates_last_place_free_goes_when_the_next_comes(rt, script):
    rate, lock = Limit("rate", rate=(2, 10)), Limit("lock", at_once=1)
    needs = {"a": rate, "b": rate, "both": [rate, lock], "overtakes": lock, "gives way": rate}
    runs = [
        rt.start(Task(name, Step(script.step(name, takes=100), limit=limit)), delay=delay)
        for delay, (name, limit) in enumerate(needs.items())
    ]
    for run in runs:
        run.result()
    assert (script.times("gives way"), script.times("both")) == ([11], [103])
