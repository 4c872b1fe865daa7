"""Parameters that never pay are skipped, unless the user keeps them."""

import pytest
from crawls import run_crawl
from loopback import Reply, html
from site_parts import text

PRODUCTS = 250


@pytest.fixture
def shop(serve):
    """Fifty products a page, each with a cart link that changes nothing."""

    def answer(hit):
        path, _, query = hit.target.partition("?")
        if path.startswith("/item/") and path[6:].isdigit():
            return html(f"{path}?add=1", body=text(path))
        if path != "/":
            return Reply(status=404)
        page = int(query.partition("&")[0].removeprefix("page=") or 0)
        onward = [f"/?page={page + 1}&from=pager"] * (page * 50 + 50 < PRODUCTS)
        return html(*(f"/item/{n}" for n in range(page * 50, page * 50 + 50)), *onward)

    return serve({"*": answer})


def test_a_sample_stands_for_the_rest_and_is_the_same_on_each_run(shop, tmp_path):
    first, second = (run_crawl(shop, tmp_path / name) for name in "ab")
    assert len(first.listed) == PRODUCTS + 5
    assert first.summary.skipped["parameter"] > 100
    assert first.reasons == second.reasons


@pytest.mark.parametrize("options", [{"keep_param": "add"}, {"trust": "/item/*"}])
def test_the_user_may_have_them_all(shop, tmp_path, options):
    assert len(run_crawl(shop, tmp_path, **options).listed) == 2 * PRODUCTS + 5


def test_a_kept_parameter_survives_drop_query(shop, tmp_path):
    listed = run_crawl(shop, tmp_path, drop_query=True, keep_param="page").listed
    assert listed == {"/", *(f"/?page={n}" for n in range(1, 5)), *(f"/item/{n}" for n in range(PRODUCTS))}
