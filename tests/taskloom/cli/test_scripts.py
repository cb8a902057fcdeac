import os

import pytest

from tests.support import PATIENCE

TWO = """
    child = Task("the: child", Step(lambda: "child", name="say"))
    parents = [Task("parent", Child("the: child"))]
"""


@pytest.mark.parametrize("name", ["the: child", "child", "parent"])
def test_a_task_is_found_by_its_name_or_variable_and_the_others_are_registered(cli, write, name):
    write(TWO)
    assert cli("run", f"jobs.py:{name}").stdout == "child\n"


def test_a_wrong_or_missing_task_name_lists_those_that_there_are(db, refused, write):
    write(TWO)
    assert "'parnet'; there is 'parent', 'the: child'" in refused("run", "jobs.py:parnet")
    assert "needs :TASK" in refused("run", "jobs.py")
    assert not db.exists()


def test_resources_and_functions_in_the_file_reach_the_runtime(cli, write):
    write("""
        resources = {"secret": "s3"}
        functions = {"work": lambda secret: f"replaced, with {secret}"}
        task = Task("t", Step(lambda: "as written", name="work"))
    """)
    assert cli("run", "jobs.py").stdout == "replaced, with s3\n"


def test_the_cluster_in_the_file_reaches_the_runtime(cli, write):
    write("cluster = 17\ndef work(): ...\ntask = Task('t', Step(work, on='cluster'))")
    assert "17" in cli("run", "jobs.py", exits=2).stderr


def test_a_module_or_step_that_happens_to_have_a_settings_name_is_not_a_setting(cli, write):
    write("""
        from importlib import resources

        def cluster():
            return "clustered"

        task = Task("t", cluster)
    """)
    assert cli("run", "jobs.py").stdout == "clustered\n"


def test_a_spawned_worker_finds_the_files_functions_and_their_sibling_imports(launch, write):
    write("import os\nPID = os.getpid", "elsewhere/sibling.py")
    write(
        """
        import sibling

        def work():
            return sibling.PID()

        task = Task("t", Step(work, on="process"))
        """,
        "elsewhere/my-jobs.py",
    )
    process = launch("run", "elsewhere/my-jobs.py", "--processes=1")
    output, remarks = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, remarks
    assert int(output) not in (process.pid, os.getpid())


def test_a_file_in_a_package_can_import_relatively(cli, write):
    write("", "shop/__init__.py")
    write("PRICE = 3", "shop/prices.py")
    write("from .prices import PRICE\nt = Task('t', Step(lambda: PRICE, name='p'))", "shop/jobs.py")
    assert cli("run", "shop/jobs.py").stdout == "3\n"


def test_the_main_block_is_not_run_and_no_bytecode_is_left(cli, tmp_path, write):
    write("task = Task('t', Sleep(0))\nif __name__ == '__main__': raise SystemExit(9)")
    cli("check", "jobs.py")
    assert list(tmp_path.iterdir()) == [tmp_path / "jobs.py"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [("1 / 0", "ZeroDivisionError"), ("def", "SyntaxError"), ("raise SystemExit", "SystemExit")],
)
def test_a_file_that_fails_to_load_shows_its_own_frames_alone(cli, write, source, cause):
    write(source)
    remarks = cli("run", "jobs.py:t", exits=2).stderr
    assert cause in remarks and 'jobs.py", line 2' in remarks
    assert remarks.count("File ") == 1


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("jobs.py", "", "has no task"),
        ("json.py", "", "rename the file"),
        ("jobs.v2.py", "", "no other dot"),
        ("JOBS.PY", "", "must end in .py"),
        ("jobs.py", "resources = [1]; t = Task('t', Sleep(0))", "resources in jobs.py"),
        ("jobs.py", "t = Task('t', Sleep(-1))", "task 't', Sleep"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(refused, write, name, source, words):
    write(source, name)
    assert words in refused("run", f"{name}:t")
