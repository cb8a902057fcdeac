from textwrap import dedent


def test_check_names_each_problem_once_and_exits_1(cli, cli_json, write):
    write("""
        good = Task("good", Sleep(1))
        parent = Task("parent", Child(Task("child", Sleep(-1))), Child("nobody"))
    """)
    ok, unknown, negative = cli("check", "jobs.py", exits=1).stdout.splitlines()
    assert ok == "good: ok"
    assert "'nobody'" in unknown and negative.startswith("task 'child', Sleep")
    assert cli_json("check", "jobs.py:good") == [{"task": "good", "problems": []}]


def test_graph_draws_branches_loops_and_each_child_once(cli, write):
    write("""
        print("loading")
        def work(): ...
        again = Task(
            "again",
            If(Var("big"), then=[RunTasks(work, items=Var("all"))]),
            Parallel(Validator(work), Sleep(5)),
            Child("again", delay=3600),
        )
    """)
    assert (
        cli("graph", "jobs.py:again").stdout
        == dedent(r"""
        flowchart TD
            subgraph task1 ["Task again"]
                direction TB
                node1{"big"}
                subgraph node2 ["RunTasks work<br>items=all<br>max_running_tasks=10"]
                    direction TB
                    node3["work"]
                end
                node4[/"Parallel"\]
                node5{{"work"}}
                node6(["Sleep<br>duration=5s"])
                node7[["Child again<br>delay=3600s"]]
            end
            node1 -->|yes| node2
            node2 --> node4
            node1 -->|no| node4
            node4 --> node5
            node4 --> node6
            node5 --> node7
            node6 --> node7
            node7 -.-> task1
    """).lstrip()
    )


def test_a_name_cannot_break_out_of_its_label(cli, write):
    write(r"""task = Task('"]\n<b>`%%_x_', Sleep(1))""")
    assert '["Task #34;#93;#92;n#60;b#62;#96;#37;#37;#95;x#95;"]' in cli("graph", "jobs.py").stdout


def test_graph_refuses_a_task_that_is_wrong(refused, write):
    write("task = Task('t', Child('nobody'))")
    assert "'nobody'" in refused("graph", "jobs.py")
