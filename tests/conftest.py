"""The fixed cast, a tiny model, and a browser."""

import gc
import inspect
import os
import shutil
import zlib
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
from django.core.cache import cache
from django.db import connection
from django.utils import translation
from filelock import FileLock

from scoring.models import Assessment, User
from tests.builders import PASSWORD, add_member
from tests.forks import ADDRESS, fork_server
from tests.installation import Installation
from tests.servers import PROGRAMS, Redis, empty_database
from tests.tiny_models import build_tiny_model


def pytest_configure(config):
    gc.set_threshold(100_000)  # With torch loaded, the usual collections take a fifth of the time.
    if ADDRESS not in os.environ:  # xdist's workers share that of their parent.
        stack = ExitStack()
        stack.enter_context(fork_server())
        config.add_cleanup(stack.close)


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path_factory):
    """Job ids start again in each test, so their folders must too."""
    settings.OMETHI_HOME = tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def nothing_left_over():
    """A request leaves its language active in the thread, and its rate-limit count in the cache."""
    translation.deactivate()
    cache.clear()


@pytest.fixture
def assessment(db, request, tiny_models):
    """With the default settings, unless the test is marked as needing a cascade that codes from three votes."""
    marked = request.node.get_closest_marker("matching_only")
    settings = {"policy_name": "paper", "components": ["flm"], "audit_rate": 0} if marked else {}
    return Assessment.objects.create(key="trial", name="Trial", **settings)


@pytest.fixture
def coordinator(assessment):
    return add_member(assessment, "coordinator", "coordinator")


@pytest.fixture
def lead(assessment):
    return add_member(assessment, "lead", "lead")


@pytest.fixture
def rater(assessment):
    return add_member(assessment, "rater", "rater")


@pytest.fixture
def other_rater(assessment):
    return add_member(assessment, "other_rater", "rater")


@pytest.fixture
def outsider(db):
    """The coordinator of another assessment."""
    return add_member(Assessment.objects.create(key="other", name="Other"), "outsider", "coordinator")


@pytest.fixture
def admin(db):
    return User.objects.create_user("admin", password=PASSWORD, is_superuser=True)


@pytest.fixture(scope="session")
def tiny_model_folder(pytestconfig):
    """Kept between runs, since building it imports torch, which most tests never need."""
    folder = pytestconfig.cache.mkdir(f"tiny-model-{zlib.crc32(inspect.getsource(build_tiny_model).encode())}")
    with FileLock(folder / "lock"):
        return build_tiny_model(folder / "model")


@pytest.fixture
def tiny_models(settings, tiny_model_folder):
    """Makes the site use a tiny XLM-R for every model."""
    english = dict.fromkeys(["english_bert_model", "english_sentence_model", "english_entailment_model"], "")
    settings.OMETHI_MODELS = {"transformer_model": tiny_model_folder, "sentence_model": tiny_model_folder, **english}
    return tiny_model_folder


def needs_program(name):
    """The program's path. Its absence skips the test, except in CI."""
    path = shutil.which(name, path=PROGRAMS)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    # The shell opens a window in a quarter of the time.
    program = shutil.which("chromium-headless-shell") or needs_program("chromium")
    # Playwright runs an event loop in this thread, in which Django would otherwise refuse queries.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def browser(chromium):
    """One process serves all tests, and each gets windows of its own."""
    yield chromium
    for context in chromium.contexts:
        context.close()


@pytest.fixture
def browser_page(browser):
    """A page that fails its test on any console or CSP error. A test that provokes some clears `page.errors`."""
    page = browser.new_context(viewport={"width": 1280, "height": 800}).new_page()
    page.errors = []
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    yield page
    assert page.errors == []


@pytest.fixture(scope="session")
def migrated(testrun_uid):
    """An empty database to copy, made once for all workers since migrating takes seconds: its file, or its URL."""
    site = Installation(Path(os.environ[ADDRESS]).parent)
    with FileLock(site.folder / "lock"):
        new = not site.home.exists()
        if url := os.environ.get("DATABASE_URL"):
            site.environment["DATABASE_URL"] = f"{url.rpartition('/')[0]}/migrated_{testrun_uid}"
            if new:
                with psycopg.connect(url, autocommit=True) as server:
                    server.execute(f"CREATE DATABASE migrated_{testrun_uid}")
        if new:
            assert site.start("migrate").wait() == 0, site.log.read_text()
    return site.environment.get("DATABASE_URL") or site.home / "omethi.sqlite3"


@pytest.fixture(scope="session")
def django_db_setup(migrated):
    """In place of pytest-django's, which would migrate again in each worker."""
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        shutil.copy(migrated, database["NAME"])
        yield
    else:
        with empty_database(os.environ["DATABASE_URL"], like=migrated) as url:
            database["NAME"] = url.rpartition("/")[2]
            yield


@pytest.fixture
def installation(tmp_path, migrated):
    """On the embedded database and broker or, where the suite runs on PostgreSQL, on that and Redis."""
    with ExitStack() as stack:
        servers = {}
        if url := os.environ.get("DATABASE_URL"):
            needs_program("redis-server")
            servers["DATABASE_URL"] = stack.enter_context(empty_database(url, like=migrated))
            servers["CELERY_BROKER_URL"] = stack.enter_context(Redis()).url
        else:
            (tmp_path / "home").mkdir(mode=0o700)
            shutil.copy(migrated, tmp_path / "home")
        installation = Installation(tmp_path, **servers)
        stack.callback(installation.stop)
        yield installation


def pytest_ignore_collect(collection_path):
    """These layers work without Django, and their tests take seconds to import."""
    layers = [("scoring", name) for name in ("cascade", "demo", "measures", "studies", "tables")]
    return True if os.environ.get("DATABASE_URL") and collection_path.parts[-2:] in layers else None


def pytest_collection_modifyitems(items):
    gc.freeze()
    if os.environ.get("DATABASE_URL"):
        items[:] = filter(runs_on_postgres, items)


def runs_on_postgres(item):
    """Browsers and real processes are slow, so such a test runs a second time only where the database matters."""
    fixtures = set(item.fixturenames)
    if fixtures & {"browser", "installation"}:
        return item.get_closest_marker("both_databases")
    return fixtures & {"db", "transactional_db", "live_server"} or item.get_closest_marker("django_db")
