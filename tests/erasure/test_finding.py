"""Finding a person's rows in a corpus that has no model."""

from tests.support.api import ok, problem

ROWS = [
    {"id": f"r{n}", "text": text, "metadata": {"e:mail": mail, "tags": tags}}
    for n, (text, mail, tags) in enumerate(
        [
            ("Ann Lee called", "ann@x.org", ["vip", "late"]),
            ("Lee and Ann wrote", "joann@x.org", ["late"]),
            ("Thanks", " ANN@x.org", ["vip"]),
            ("Ann Lee again", "ann@x.org", []),
        ]
    )
]


def test_rows_are_found_by_words_and_cells_in_pages(api):
    path = f"/v1/corpora/{api.upload(ROWS)}/documents"

    def found(**query):
        return [row["id"] for row in ok(api.get(path, params=query))["items"]]

    assert found(where="E:mail:ann@x.org") == ["r0", "r2", "r3"]
    assert found(q='"ann lee"') == ["r0", "r3"]
    assert found(q="ann", where=["tags:vip", "tags:late"]) == ["r0", "r1"]
    assert found(where="id:r2") == ["r2"]
    assert found(q="nobody", where="tags:vip") == []
    first = ok(api.get(path, params={"q": "ann", "limit": 2}))
    assert (first["n_matching"], found(q="ann", cursor=first["next_cursor"])) == (3, ["r3"])
    assert "tags" in problem(api.get(path, params={"where": "name:Ann"}), 422)["choices"]

    replacement = [{"id": "r0", "text": "someone called"}]
    ok(api.post(path, json={"documents": replacement, "on_duplicate_id": "replace"}))
    ok(api.delete(f"{path}/r3"))
    assert found(q='"ann lee"') == []
