"""`omethi adduser`."""

import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import transaction

from scoring.cascade.records import Json
from scoring.errors import OmethiError
from scoring.management.arguments import (
    add_assessment,
    add_list,
    comma_separated,
)
from scoring.management.base import OmethiCommand
from scoring.models import Assessment, Role, Subsample, User
from scoring.services.accounts.invitations import invitation_link
from scoring.services.accounts.members import create_user, set_member, user_named
from scoring.services.accounts.tokens import issue_token
from scoring.services.activity import log
from scoring.services.assessments.settings import find_assessment


class Command(OmethiCommand):
    help = "Create an account, or give an existing one a role. Without a password, it prints a one-time link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        add_assessment(parser, required=False)
        add = parser.add_argument
        add("--role", choices=Role.values, help="the role in that assessment; rater by default")
        add_list(parser, "--language", metavar="TAG", help="a language that they code")
        add("--admin", action="store_true", help="make them an administrator of the site")
        add("--password-stdin", action="store_true", help="read the password from the first line of standard input")

    def run(self, **options: Any) -> Json:
        if not options["assessment"] and (options["role"] or options["language"]):
            raise OmethiError("Roles and languages are held in an assessment. Name it with -a KEY.")
        assessment = find_assessment(options["assessment"]) if options["assessment"] else None
        password = sys.stdin.readline().rstrip("\r\n") if options["password_stdin"] else None
        with transaction.atomic():
            user = self.account(options["name"], password, options["admin"])
            result: Json = {"name": user.username, "admin": user.is_superuser}
            if assessment:
                result |= self.join(assessment, user, options["role"], options["language"])
            if not user.has_usable_password():
                result["link"] = settings.OMETHI_URL + invitation_link(user, actor=None)
            if options["json"]:
                result["token"] = issue_token(user, name="Command line", actor=None)
        self.say(f"The account {user.username} is ready.")
        if "link" in result:
            self.say(f"They choose a password on the site, once, at {result['link']}")
        return result

    def account(self, name: str, password: str | None, admin: bool) -> User:
        user = user_named(name)
        if user is None:
            return create_user(name, password, admin, actor=None)
        if password is not None and not user.check_password(password):
            raise OmethiError(f"'{name}' exists with another password. Leave it out, or run `omethi changepassword`.")
        if admin and not user.is_superuser:
            user.is_superuser = True
            user.save(update_fields=["is_superuser"])
            log(None, None, "account.promoted", f"Made {name} an administrator.")
        return user

    def join(self, assessment: Assessment, user: User, role: str | None, given: list[str]) -> Json:
        """What is not given stays as it was. A new rater without languages gets all that the assessment has."""
        known = assessment.members.filter(user=user).first()
        role = role or (known.role if known else Role.RATER)
        languages = [tag for value in given for tag in comma_separated(value)] or (known.languages if known else [])
        if not languages and role == Role.RATER:
            languages = Subsample.objects.filter(item__assessment=assessment).values_list("language", flat=True)
        member = set_member(assessment, user, role=role, languages=languages, actor=None)
        self.say(f"Role in {assessment.key}: {member.role}. Languages: {', '.join(member.languages) or 'none'}.")
        return {"assessment": assessment.key, "role": member.role, "languages": member.languages}
