"""The site's settings in a throwaway home, with quick passwords and a broker that keeps messages in memory."""

import atexit
import os
import shutil
import tempfile

os.environ["OMETHI_HOME"] = tempfile.mkdtemp(prefix="omethi-tests-")
os.environ["CELERY_BROKER_URL"] = "memory://"
os.environ.pop("OMETHI_VECTORS", None)
atexit.register(shutil.rmtree, os.environ["OMETHI_HOME"], ignore_errors=True)

from omethi_site.settings import *  # noqa: E402, F403
from omethi_site.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
DATABASES["default"]["CONN_MAX_AGE"] = 0
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
