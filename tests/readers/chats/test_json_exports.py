import json

import pytest

from tests.readers.support import as_pdf, as_zip, read, read_files, refusal

MOMENT = "2024-03-13T09:05:07Z"


def seen(result):
    return [(d.metadata["chat"], d.metadata["sender"], d.text) for d in result.documents]


def slack(number, text, **more):
    return {"type": "message", "ts": f"1710320707.00000{number}", "text": text} | more


SLACK = {
    "users.json": [{"id": "U1", "name": "ann", "profile": {"real_name": "Ann Lee"}}],
    "channels.json": [{"id": "C1", "name": "help", "purpose": {"value": "Ask us anything"}}],
    "integration_logs.json": [{"user_name": "ann", "change_type": "added an app"}],
    "help/2024-03-13.json": [
        slack(1, "<@U1> has joined the channel", user="U1", subtype="channel_join"),
        slack(2, "<!here> <@U1>, see <#C1> &amp; <https://a.com|the page>", user="U1"),
        slack(3, "An earlier wording", subtype="message_changed"),
        slack(4, "", user="U1", files=[{"name": "box.png"}]),
    ],
    "reviews/2024-03-13.json": [
        slack(2, "", subtype="bot_message", username="Reviews", attachments=[{"text": "Too slow"}]),
        slack(3, "1 &lt; 2", user="U9", user_profile={"real_name": "A Guest"}),
    ],
}


@pytest.mark.parametrize("folder", ["", "Shop export/"])
def test_a_slack_export_as_a_zip_or_a_folder(folder):
    files = {folder + name: json.dumps(content) for name, content in SLACK.items()}
    for result in (read("a.zip", as_zip(files)), read_files(files)):
        assert seen(result) == [
            ("help", "Ann Lee", "@here @Ann Lee, see #help & the page"),
            ("reviews", "Reviews", "Too slow"),
            ("reviews", "A Guest", "1 < 2"),
        ]
        assert result.each("date") == [MOMENT] * 3
        assert len(set(result.each("id"))) == 3
        assert result.read_as.n_skipped_files == 3


def test_files_that_are_only_named_like_an_export_are_all_read():
    files = {"users.json": '["late"]', "help/2024-03-13.json": '[{"ts": 1, "text": "lost"}]'}
    assert read_files(files).each("text") == ["late", "lost"]


def telegram(chat_id, name):
    sent = {"date": "2024-03-13T10:05:07", "date_unixtime": "1710320707", "from": "Ann"}
    styled = ["I was ", {"type": "bold", "text": "charged"}, " twice"]
    messages = [
        {"id": 1, "type": "service", "action": "pin_message", "text": ""} | sent,
        {"id": 2, "type": "message", "text": styled} | sent,
        {"id": 3, "type": "message", "photo": "photos/1.jpg", "text": ""} | sent,
    ]
    return {"name": name, "type": "personal_chat", "id": chat_id, "messages": messages}


def test_a_telegram_chat_keeps_the_clock_of_its_export():
    [document] = read("result.json", json.dumps(telegram(7, "Shop"))).documents
    assert (document.id, document.text, document.date) == ("7/2", "I was charged twice", MOMENT)
    assert document.cells["date"] == "2024-03-13T10:05:07+01:00"


def test_a_whole_telegram_account():
    account = {
        "about": "Here is the data you requested.",
        "contacts": {"about": "Your contacts", "list": [{"first_name": "Bo"}]},
        "chats": {"about": "Your chats", "list": [telegram(7, "Shop"), telegram(8, None)]},
        "left_chats": {"list": [telegram(9, "Old")]},
    }
    files = {
        "Export/result.json": json.dumps(account, sort_keys=True),
        "Export/chats/chat_1/a.pdf": as_pdf("Sum"),
    }
    result = read("a.zip", as_zip(files))
    assert seen(result) == [(chat, "Ann", "I was charged twice") for chat in ("Shop", "", "Old")]
    assert result.each("id") == ["7/2", "8/2", "9/2"]


def metas(text):
    return text.encode().decode("latin-1")


def thread(*messages):
    sent = {"sender_name": metas("Zoë Ek"), "timestamp_ms": 1710320707000}
    listed = [sent | message for message in messages]
    return json.dumps({"participants": [], "messages": listed, "title": metas("Café")})


@pytest.mark.parametrize("root", ["your_facebook_activity/", "me/your_instagram_activity/", ""])
def test_a_download_of_messenger_or_instagram(root):
    said = ["It’s late 😡", "à", "I sent a photo."]
    data = thread(
        *({"content": metas(text)} for text in said),
        *({"content": metas(text)} for text in ("Zoë sent an attachment.", "Liked a message")),
        {"content": metas("Reacted 😂 to your message ")},
        {"content": "Der Anruf ist beendet.", "call_duration": 0},
        {"photos": [{"uri": "1.jpg"}]},
    )
    files = {
        f"{root}messages/inbox/zoe_1/message_1.json": data,
        f"{root}messages/inbox/zoe_1/files/bill.pdf": as_pdf("Sum"),
        f"{root}messages/autofill_information.json": '["Zoë Ek, 1 High Street"]',
    }
    result = read("a.zip", as_zip(files))
    assert seen(result) == [("Café", "Zoë Ek", text) for text in said]
    assert result.each("date") == [MOMENT] * 3


def test_messengers_own_export_of_an_encrypted_chat():
    message = {"senderName": "Zoë", "text": "Déjà", "timestamp": 1710320707000, "isUnsent": False}
    data = json.dumps({"participants": ["Zoë"], "threadName": "Zoë_1", "messages": [message]})
    assert seen(read("Zoë_1.json", data)) == [("Zoë_1", "Zoë", "Déjà")]


def test_a_caller_who_names_columns_gets_the_json_as_it_is():
    result = read("a.json", thread({"content": "late"}), text_columns=["content"])
    assert (result.read_as.format, result.each("text")) == ("json", ["late"])


def test_a_chat_as_a_web_page_or_under_another_format_is_refused():
    page = '<html><div class="message default clearfix" id="message2">Hi</div></html>'
    assert "choose JSON" in refusal("messages.html", page).detail
    assert "is no slack message" in refusal("a.json", thread({}), format="slack").detail
