import pytest

from taskloom import Status
from tests.taskloom.web.support import approval


@pytest.fixture
def run(rt):
    return rt.start(approval())


def test_without_the_token_every_page_and_action_is_refused(stranger, base, run):
    pages = ["/", "/summary", "/polling", f"/runs/{run.id}", "/find?id=a", "/static/base.css"]
    for page in [*pages, "/?token=wrong", "/?token=é", "/?token="]:
        response = stranger.get(page)
        assert (response.status_code, "token" in response.text) == (403, True), page
    assert stranger.post(f"/runs/{run.id}/abort", headers={"Origin": base}).status_code == 403
    assert run.status is Status.RUNNING


def test_the_link_sets_a_cookie_and_takes_the_token_out_of_the_address(stranger, server, base):
    response = stranger.get(server.link + "&status=FAILED")
    assert (response.status_code, response.url) == (200, f"{base}/?status=FAILED")
    cookie = response.history[0].headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=lax" in cookie


def test_a_post_from_a_foreign_origin_or_none_is_refused_even_with_the_cookie(web, base, run):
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
