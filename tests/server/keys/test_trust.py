import asyncio

from app.http.access import KeyScope
from app.server.keys import service as key_service
from app.server.keys.service import create_key, find_active_key, revoke_key


def test_requests_share_a_lookup_and_a_key_in_use_is_looked_up_ahead(db, monkeypatch):
    key, _ = create_key(db, "busy", KeyScope.INFER)
    lookups, clock = [], [0.0]
    monkeypatch.setattr(
        key_service, "find_active_key", lambda *a: lookups.append(1) or find_active_key(*a)
    )
    monkeypatch.setattr(key_service, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    keys = key_service.TrustedKeys(db)

    async def accepted_at(share_of_trust):
        clock[0] = share_of_trust * key_service.TRUST_SECONDS
        found = await asyncio.gather(*(keys.find(key.digest) for _ in range(64)))
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        return {answer is not None for answer in found}, len(lookups)

    async def story():
        assert await accepted_at(0) == ({True}, 1)
        assert await accepted_at(0.4) == ({True}, 1)
        assert await accepted_at(0.6) == ({True}, 2)
        revoke_key(db, key.id)
        assert await accepted_at(1.6) == ({False}, 3)

    asyncio.run(story())
