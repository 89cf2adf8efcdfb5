"""Django's settings, from the environment variables that docs/deployment.md lists."""

from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF
from django.conf import global_settings
from django.conf.locale import LANG_INFO

from omethi_site.catalogues import compile_catalogues, compiled_folder
from omethi_site.home import open_home, private_file, secret_key

env = environ.Env()

PACKAGE = Path(__file__).resolve().parent
# A checkout keeps templates and static files at its top; a wheel holds them inside this package.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

OMETHI_HOME = open_home()
OMETHI_URL = env.str("OMETHI_URL", default="").rstrip("/")
# Hub names or local folders. Those that are unset keep the defaults of `scoring.cascade`.
OMETHI_MODELS = {
    name: env.str(f"OMETHI_{name.upper()}")
    for name in (
        "transformer_model",
        "sentence_model",
        "english_bert_model",
        "english_sentence_model",
        "english_entailment_model",
    )
    if f"OMETHI_{name.upper()}" in env
}
# Setting the address is the administrator's permission to send responses there.
OMETHI_EMBEDDINGS_URL = env.str("OMETHI_EMBEDDINGS_URL", default="")
OMETHI_EMBEDDINGS_MODEL = env.str("OMETHI_EMBEDDINGS_MODEL", default="text-embedding-ada-002")
OMETHI_EMBEDDINGS_KEY = env.str("OMETHI_EMBEDDINGS_KEY", default="")

DEBUG = False
SECRET_KEY = env.str("OMETHI_SECRET_KEY", default="") or secret_key(OMETHI_HOME)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("OMETHI_HOSTS", default=[])]
if OMETHI_URL:
    ALLOWED_HOSTS.append(urlsplit(OMETHI_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [OMETHI_URL]
if OMETHI_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Subdomains and browsers' preload list are for the domain's owner to decide on.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
    AXES_CLIENT_IP_CALLABLE = "omethi_site.proxy.client_address"

INSTALLED_APPS = [
    "scoring",
    "raters",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_filters",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "omethi_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

if env.str("DATABASE_URL", default=""):
    DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    DATABASES = {
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": private_file(OMETHI_HOME / "omethi.sqlite3")}
    }
DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # Taking the write lock at the start spares the lock errors of upgrading it in mid-transaction.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # FULL: an acknowledged code must survive a power cut. secure_delete: FAST would leave long texts.
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA cache_size=-32000"
        ),
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", default="") or f"sqla+sqlite:///{OMETHI_HOME / 'broker.sqlite3'}"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True

AUTH_USER_MODEL = "scoring.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"
# A coding centre shares one address, so only the pair of name and address is locked.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_VERBOSE = False

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}
# Not the system's folder, where no erasure would find what a killed server left.
FILE_UPLOAD_TEMP_DIR = OMETHI_HOME / "uploads" / "incoming"
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20

LANGUAGE_CODE = "en"
_added = compile_catalogues(OMETHI_HOME)
LANG_INFO.update(_added)
LANGUAGES = [(code, LANG_INFO[code]["name_local"]) for code in dict.fromkeys(["en", "de", "es", "ar", *_added])]
LANGUAGES_BIDI = [*global_settings.LANGUAGES_BIDI, *(code.split("-")[0] for code in _added if _added[code]["bidi"])]
LOCALE_PATHS = [compiled_folder(OMETHI_HOME)]
TIME_ZONE = env.str("OMETHI_TIME_ZONE", default="UTC")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["scoring.api.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "scoring.api.errors.handle",
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": env.str("OMETHI_API_RATE", default="600/minute")},
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Omethi",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
