from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from scoring.errors import OmethiError
from scoring.models import Activity, Assessment, Invitation, Member, User
from scoring.services.accounts.invitations import first_administrator_link, invitation_link
from scoring.services.accounts.tokens import issue_token, user_for_token
from tests.builders import PASSWORD, add_member

pytestmark = pytest.mark.django_db
NEW = "amber-lantern-93"


def accept(link, password=NEW, **more):
    return Client().post(link, {"new_password1": password, "new_password2": password, **more})


def sign_in(name, password):
    return Client().post(reverse("login"), {"username": name, "password": password})


def test_the_first_link_creates_one_administrator():
    link, spare = first_administrator_link(), first_administrator_link()
    assert accept(link, username="ada").status_code == 302
    assert User.objects.get().is_superuser
    assert sign_in("ada", NEW).status_code == 302
    assert first_administrator_link() is None
    assert accept(link, username="bob").status_code == accept(spare, username="bob").status_code == 404


@pytest.mark.parametrize(("name", "password"), [("ada", "password"), ("no spaces", NEW), ("", NEW)])
def test_a_refused_name_or_password_does_not_use_the_link_up(name, password):
    link = first_administrator_link()
    assert accept(link, password, username=name).status_code == 200
    assert not User.objects.exists()
    assert accept(link, username="ada").status_code == 302


def test_a_link_works_once_and_opening_it_does_not_count(client, rater):
    link = invitation_link(rater, actor=None)
    assert "rater" in client.get(link).text
    assert accept(link).status_code == 302
    assert accept(link, "another-good-one-7").status_code == 404
    assert (sign_in("rater", NEW).status_code, sign_in("rater", PASSWORD).status_code) == (302, 200)


def test_a_link_expires_and_is_replaced_by_a_newer_one(rater):
    older, newer = invitation_link(rater, actor=None), invitation_link(rater, actor=None)
    assert accept(older).status_code == 404
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert accept(newer).status_code == 404


def test_a_reset_ends_other_sessions_and_lifts_a_lockout(client, rater):
    client.force_login(rater)
    for _ in range(8):
        sign_in("rater", "wrong")
    assert "Too many attempts" in sign_in("rater", PASSWORD).text
    accept(invitation_link(rater, actor=None))
    assert client.get(reverse("password_change")).status_code == 302
    assert sign_in("rater", NEW).status_code == 302


def test_a_user_changes_their_password(client, rater):
    client.force_login(rater)
    client.post(reverse("password_change"), {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW})
    assert sign_in("rater", NEW).status_code == 302


def test_a_coordinator_resets_their_own_rater(as_coordinator, rater):
    page = as_coordinator.post("member_link", rater.memberships.get().pk)
    [(_, link)] = page.context["links"]
    assert accept(link).status_code == 302


@pytest.mark.parametrize("whose", ["administrator", "other assessment", "no assessment", "fellow coordinator"])
def test_a_coordinator_cannot_reset_an_account_by_adding_it(as_coordinator, assessment, admin, outsider, whose):
    loose = User.objects.create_user("loose", password=PASSWORD)
    peer = add_member(assessment, "peer", "coordinator")
    user = {"administrator": admin, "other assessment": outsider, "no assessment": loose}.get(whose, peer)
    added = as_coordinator.post("members", names=user.username, role="rater", other_languages="en")
    page = as_coordinator.post("member_link", assessment.members.get(user=user).pk)
    assert "/welcome/" not in added.text + page.text
    assert "Only an administrator" in page.text
    assert not Invitation.objects.exists()


@pytest.mark.parametrize("gain", ["another assessment", "administration"])
def test_a_coordinators_link_lapses_when_the_account_gains_more(coordinator, rater, outsider, gain):
    link = invitation_link(rater, actor=coordinator)
    if gain == "administration":
        User.objects.filter(pk=rater.pk).update(is_superuser=True)
    else:
        add_member(Assessment.objects.get(key="other"), "rater", "rater")
    assert accept(link).status_code == 404


def test_an_administrator_adds_a_user(client, admin):
    client.force_login(admin)
    [(user, link)] = client.post(reverse("users"), {"username": "kim"}).context["links"]
    assert not user.is_superuser
    assert accept(link).status_code == 302
    assert "is taken" in client.post(reverse("users"), {"username": "KIM"}).text


def test_deactivating_shuts_every_door_and_can_be_undone(client, admin, rater):
    token, link = issue_token(rater, name="t", actor=None), invitation_link(rater, actor=None)
    client.force_login(admin)
    client.post(reverse("change_user", args=[rater.pk]), {"action": "deactivate"})
    assert (sign_in("rater", PASSWORD).status_code, accept(link).status_code, user_for_token(token)) == (200, 404, None)
    with pytest.raises(OmethiError, match="deactivated"):
        invitation_link(User.objects.get(pk=rater.pk), actor=admin)
    assert Activity.objects.filter(assessment__key="trial", action="account.deactivated", user=admin).exists()
    assert Member.objects.filter(user=rater).exists()
    client.post(reverse("change_user", args=[rater.pk]), {"action": "activate"})
    assert sign_in("rater", PASSWORD).status_code == 302


@pytest.mark.parametrize("action", ["deactivate", "demote"])
def test_an_administrator_cannot_shut_themselves_out(client, admin, action):
    client.force_login(admin)
    assert "own account" in client.post(reverse("change_user", args=[admin.pk]), {"action": action}, follow=True).text
    admin.refresh_from_db()
    assert (admin.is_active, admin.is_superuser) == (True, True)


def test_health_needs_no_login(client):
    assert client.get("/healthz").json() == {"status": "ok"}


def test_a_reset_revokes_the_tokens_of_whoever_had_the_old_password(rater):
    newcomer = User.objects.create_user("newcomer")
    tokens = {user: issue_token(user, name="t", actor=None) for user in (rater, newcomer)}
    for user in tokens:
        accept(invitation_link(user, actor=None))
    assert [user_for_token(token) for token in tokens.values()] == [None, newcomer]


def test_a_coordinator_cannot_reset_a_fellow_coordinator_by_demoting_them(as_coordinator, assessment):
    peer = add_member(assessment, "peer", "coordinator").memberships.get()
    as_coordinator.post("member", peer.pk, role="rater", other_languages="en")
    assert Member.objects.get(pk=peer.pk).role == "rater"
    assert "Only an administrator" in as_coordinator.post("member_link", peer.pk).text


def test_somebody_removed_before_they_had_a_password_gets_a_new_link(as_coordinator, assessment):
    def invite():
        [(_, link)] = as_coordinator.post("members", names="kim", role="rater", other_languages="en").context["links"]
        return link

    first = invite()
    as_coordinator.post("member_remove", assessment.members.get(user__username="kim").pk)
    second = invite()
    assert (accept(first).status_code, accept(second).status_code) == (404, 302)


def test_an_account_that_waits_for_an_administrators_link_is_not_taken_over(as_coordinator, admin):
    link = invitation_link(User.objects.create_user("kim"), actor=admin)
    page = as_coordinator.post("members", names="kim", role="rater", other_languages="en")
    assert "has no password yet" in page.text
    assert accept(link).status_code == 302


def test_the_only_coordinator_can_neither_step_down_nor_leave(as_coordinator, assessment, coordinator):
    own = coordinator.memberships.get()
    assert "only coordinator" in as_coordinator.post("member", own.pk, role="lead", other_languages="en").text
    assert "only coordinator" in as_coordinator.post("member_remove", own.pk).text
    assert coordinator.memberships.get().role == "coordinator"
    add_member(assessment, "peer", "coordinator")
    as_coordinator.post("member", own.pk, role="lead", other_languages="en")
    assert coordinator.memberships.get().role == "lead"


def test_letter_case_in_a_name_matters_neither_to_signing_in_nor_to_the_lockout(assessment):
    add_member(assessment, "Özlem.K", "rater")
    assert (sign_in("özlem.k", PASSWORD).status_code, sign_in("özlemxk", PASSWORD).status_code) == (302, 200)
    for name in ["ÖZLEM.K", "özlem.K"] * 4:
        sign_in(name, "wrong")
    assert "Too many attempts" in sign_in("Özlem.k", PASSWORD).text


def test_signing_out_twice_leads_to_the_sign_in_page(client):
    assert client.post(reverse("logout")).url == reverse("login")


def test_attempts_during_a_lockout_do_not_prolong_it(rater):
    for _ in range(8):
        sign_in("rater", "wrong")
    locked_at = AccessAttempt.objects.get().attempt_time
    sign_in("rater", "wrong")
    assert AccessAttempt.objects.get().attempt_time == locked_at


def test_behind_a_proxy_a_stranger_locks_only_their_own_address(rater, settings):
    settings.AXES_CLIENT_IP_CALLABLE = "omethi_site.proxy.client_address"

    def attempt(password, forwarded):
        form = {"username": "rater", "password": password}
        return Client(headers={"X-Forwarded-For": forwarded}).post(reverse("login"), form).status_code

    for number in range(8):
        attempt("wrong", f"192.0.2.{number}, 198.51.100.7")
    assert (attempt(PASSWORD, "198.51.100.7"), attempt(PASSWORD, "192.0.2.1")) == (429, 302)
