"""A rater who codes by groups, through the screen's exchange."""

from django.test import Client

from raters.views.coding_sync import owner_of
from scoring.models import Item
from tests.builders import add_responses, score

DRYING = [f"the water evaporates into the air {number}" for number in range(8)]
DOGS = [f"some dog drank it up {number}" for number in range(8)]


def grouped(assessment, texts, **where):
    batch = add_responses(assessment, [(text, "") for text in texts], **where)
    Item.objects.update(by_groups=True)
    score(assessment)
    return batch


class Coder:
    def __init__(self, user):
        self.user, self.client = user, Client()
        self.client.force_login(user)

    def sync(self, *answers):
        body = {"owner": owner_of(self.user), "answers": answers}
        return self.client.post("/a/trial/coding/sync/", body, content_type="application/json").json()

    def page(self):
        return self.sync()["page"]

    def give(self, cards, code="1", revision=1):
        own = {"action": "code", "revision": revision}
        coded = [(card, code(card["text"]) if callable(code) else code) for card in cards]
        return self.sync(*(own | {"id": card["id"], "page": card.get("page"), "code": given} for card, given in coded))

    def finish(self, code="1"):
        """Returns each page's or single's cards."""
        done, reply = [], self.sync()
        while cards := reply["page"] or reply["cards"][:1]:
            done.append(cards)
            reply = self.give(cards, code)
            assert not any("refused" in receipt for receipt in reply["receipts"])
            assert len(done) < 200
        return done
