from crawler.html.digest import change_digest
from crawler.html.tree import parse


def test_digest_sees_content_and_nothing_else():
    def digest(text="Price: 1234567", link="/a", noise="3f9a1c7e", time="12:00:01", nav="Home"):
        page = (
            f'<script nonce="{noise}">id="{noise}"</script><nav><a href="/{nav}">{nav}</a></nav>'
            f'<input value="{noise}"><p>{text} build {noise} at 2024-03-05 {time}</p>'
            f'<a href="{link}?csrf_token={noise}">go</a><footer>{nav}</footer>'
        )
        return change_digest(parse(page), "Title")

    assert digest() == digest(noise="77d0beef", time="13:14:15", nav="Start") == digest(text="Price:\n  1234567")
    assert digest() == digest(noise="Zk3pQ9xLm2Vb8RtYw4Nc6Hs1")
    assert len({digest(), digest(text="Price: 1234568"), digest(link="/b")}) == 3
