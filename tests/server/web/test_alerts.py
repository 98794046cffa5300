from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from app.watches import deliveries
from tests.server.web.pages import PHONE, Pages
from tests.server.web.test_every_page import AWKWARD, MARKUP, check
from tests.support.api import ok, serve
from tests.support.streams import N_DAYS, Stream, day, receiver


def test_a_watch_is_made_and_its_alert_arrives_on_the_open_page(tab, tmp_path):
    with (
        receiver() as hook,
        serve(f"sqlite:///{tmp_path}/slda.db", webhook_hosts=hook.host) as api,
        Pages(tab, api.url) as pages,
    ):
        stream = Stream(api)
        route = f"/v1/models/{stream.model_id}/topics/{stream.topic('password')}"
        ok(api.patch(route, json={"name": AWKWARD}))
        pages.open(f"models/{stream.model_id}/alerts")
        pages.shows("Nothing is watched yet.")
        pages.field("Also by").select_option("shop")
        pages.field("Webhook").fill(hook.url)
        pages.button("Start watching").click()
        pages.shows("whsec_")
        [watch] = ok(api.get("/v1/watches"))["items"]
        assert (watch["column"], watch["webhook_url"]) == ("shop", hook.url)

        stream.watch_id = watch["id"]
        stream.append(day(N_DAYS, login=60))
        hook.answers.append((500, {}))
        with ThreadPoolExecutor() as pool:  # This thread has Playwright's event loop.
            pool.submit(deliveries.deliver, api.context, deliveries.claim(api.context.db)).result()
        pages.shows("The receiver answered 500.")
        pages.shows("60 rows on 9 January 2024, against 12 expected")
        pages.shows(f"Rise: {stream.topic('password')} {MARKUP}")
        pages.page.get_by_text("Read its rows").click()
        pages.shows("The first 20 of 60 rows.")
        pages.page.set_viewport_size(PHONE)
        check(pages)

        pages.open()
        check(pages)
        pages.card("Ongoing alerts").get_by_role("link").click()
        pages.button("Delete watch").click()
        pages.agree("Delete")
        expect(pages.all("article.alert")).to_have_count(0)
        pages.shows("Nothing is watched yet.")
