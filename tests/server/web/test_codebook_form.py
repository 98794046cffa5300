"""The training form's codebook and columns of labels."""

from playwright.sync_api import expect

from tests.server.web.pages import shown
from tests.support.tickets import TICKETS


def test_codes_come_from_a_sheet_and_from_typing(pages, sqlite_api, get, tmp_path):
    rows = [
        row
        | {
            "metadata": {
                "Code 1": row["metadata"]["theme"],
            }
        }
        for row in TICKETS
    ]
    rows[0]["metadata"]["Code 2"] = "Gifts"
    (sheet := tmp_path / "codes.csv").write_text("Theme;Code\nHelp;<b>Login</b>\nHelp;Spare\n")
    pages.open(f"corpora/{sqlite_api.upload(rows)}")
    pages.page.get_by_text("Your own codes").click()
    pages.field("Choose a sheet of codes").set_input_files(sheet)
    pages.button("Remove Spare").click()
    pages.field("Description").fill("Passwords")
    pages.field("Type or paste codes").fill("Billing: refunds, and fees\nGifts")
    pages.field("Column of labels").select_option("Code 1")
    pages.page.get_by_text("More columns of labels").click()
    pages.button("Tick all that follow it").click()
    pages.field("Tags on a row").select_option("several")
    pages.reload()
    expect(pages.field("Code 2")).to_be_checked()
    pages.button("Train").click()
    pages.card("Training").wait_for()
    model = get(f"models/{shown(pages)}")
    sqlite_api.post(f"/v1/jobs/{model['job_id']}/cancel")
    assert [(c["name"], c["description"], c["theme"]) for c in model["codebook"]] == [
        ("<b>Login</b>", "Passwords", "Help"),
        ("Billing", "refunds, and fees", None),
        ("Gifts", None, None),
    ]
    assert (model["label_column"], model["tags_per_row"]) == (["Code 1", "Code 2"], "several")
