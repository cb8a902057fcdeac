import pytest

from taskloom import Status
from tests.taskloom.web.support import approval


@pytest.fixture
def run(rt):
    return rt.start(approval())


def test_without_the_token_every_page_and_action_is_refused(stranger, base, run):
    pages = ["/", "/summary", "/polling", f"/runs/{run.id}", "/find?id=a", "/tasks", "/static/no"]
    for page in [*pages, "/?token=wrong", "/?token=é", "/?token="]:
        response = stranger.get(page)
        assert (response.status_code, "token" in response.text) == (403, True), page
    assert stranger.post(f"/runs/{run.id}/abort", headers={"Origin": base}).status_code == 403
    assert run.status is Status.RUNNING


def test_the_link_gives_its_page_with_no_cookie_and_no_copy_of_the_token(stranger, server, run):
    response = stranger.get(server.link + "&status=RUNNING")
    assert run.id in response.text and "set-cookie" not in response.headers
    assert server.link.partition("token=")[2] not in response.text
    assert stranger.get("/").status_code == 403


def test_a_browser_without_the_token_gets_a_shell_with_nothing_of_the_log(stranger, run, db):
    response = stranger.get(f"/runs/{run.id}", headers={"Sec-Fetch-Mode": "navigate"})
    assert "data-shell" in response.text
    assert [word for word in (run.id, "approval", db.name) if word in response.text] == []


def test_a_post_from_a_foreign_origin_or_none_is_refused_even_with_the_token(web, base, run):
    for origin in ("http://other.example", "null", "http://127.0.0.1:1", f"{base}.example"):
        assert web.post(f"/runs/{run.id}/abort", headers={"Origin": origin}).status_code == 403
        assert web.get("/", headers={"Origin": origin}).status_code == 403
    del web.headers["Origin"]
    assert web.post(f"/runs/{run.id}/abort").status_code == 403
    assert run.status is Status.RUNNING


def test_a_foreign_host_is_refused_even_with_the_token(stranger, server):
    for host in ("other.example", "127.0.0.1.other.example", "localhost:80@other.example"):
        response = stranger.get(server.link, headers={"Host": host})
        assert (response.status_code, "Host" in response.text) == (403, True)


def test_a_get_changes_nothing(web, run):
    assert web.get(f"/runs/{run.id}/abort").status_code == 405
    assert run.status is Status.RUNNING


def test_pages_and_error_pages_forbid_inline_and_foreign_content(web):
    for page in ("/", "/nowhere"):
        policy = web.get(page).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "http" not in policy
