"""Safe with nothing set. docs/deployment.md lists the variables that change anything."""

from pathlib import Path

from django.http.request import split_domain_port

from config import environment

BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = environment.data_folder()
SECRET_KEY = environment.secret_key(DATA_DIR)
DATABASES = {"default": environment.database(DATA_DIR)}
DEBUG = False

_url = environment.public_url()
_is_https = bool(_url and _url.scheme == "https")
PUBLIC_URL = _url.geturl() if _url else ""
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *([split_domain_port(_url.netloc)[0]] if _url else [])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if _url else []
CSRF_FAILURE_VIEW = "apps.core.views.form_expired"
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SECURE_SSL_REDIRECT = _is_https
SECURE_SSL_HOST = _url.netloc if _url else None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _is_https else 0
# These two bind other sites under the same name, and browsers are slow to forget them.
_hsts = environment.choice("TRACEDESK_HSTS", "host", "subdomains", "preload")
SECURE_HSTS_INCLUDE_SUBDOMAINS = _hsts in ("subdomains", "preload")
SECURE_HSTS_PRELOAD = _hsts == "preload"
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]  # Django's advice to switch them on.
TRUSTED_PROXIES = environment.trusted_proxies()
# Cookies are shared by every port of a host, so the default names would clash with other Django sites.
CSRF_COOKIE_NAME = "tracedesk_csrf"
SESSION_COOKIE_NAME = "tracedesk_session"
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
# Their request bodies carry transcripts and files, so what to do with a NUL or a huge number is theirs to decide.
VERBATIM_BODY_APPS = [
    f"apps.{app}" for app in ("agents", "chats", "configs", "mcp", "push", "skills", "stores.formats", "writeback")
]
PRICES_URL = environment.prices_url()
REQUESTS_PER_SECOND = environment.whole_number("TRACEDESK_RATE_LIMIT", 100)

INSTALLED_APPS = [
    "apps.core",
    "apps.jobs",
    "apps.accounts",
    "apps.sources",
    "apps.sessions",
    "apps.projects",
    "apps.search",
    "apps.usage",
    "apps.checkpoints",
    "apps.repositories",
    "apps.outcomes",
    "apps.configs",
    "apps.traces",
    "apps.exports",
    "apps.tools",
    "apps.ingest",
    "apps.sync",
    "apps.purge",
    "apps.source_pages",
    "apps.writeback",
    "apps.chats",
    "apps.agents",
    "apps.skills",
    "apps.mcp",
    "apps.reviews",
    "apps.findings",
    "apps.effect",
    "apps.overview",
    "apps.sharing",
    "apps.push",
    "apps.samples",
    "apps.upkeep",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",  # Also without single sign-on, so that every database and backup has the same tables.
    "django_htmx",
    "django_tasks",
    "django_tasks_db",
    "ninja",  # Serves its docs page from our static files, not from a CDN.
]

MIDDLEWARE = [
    "apps.core.proxy.behind_proxy",
    "apps.core.middleware.health_check",
    "apps.core.middleware.request_log",
    "django.middleware.security.SecurityMiddleware",
    "apps.core.static_and_gzip.Compression",
    "apps.core.middleware.content_security_policy",
    "apps.core.static_and_gzip.cache_versioned_files",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "apps.core.rates.RateLimit",
    "apps.core.limits.size_limits",
    "apps.core.long_writes.announce_writes",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "apps.accounts.middleware.SignInRequired",
    "apps.accounts.middleware.forget_token",
    "apps.core.submit_once.submit_once",
    "apps.core.limits.ValueLimits",
    "apps.core.middleware.viewer_time_zone",
    "apps.core.middleware.RefusalPage",
]

ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates", *BASE_DIR.glob("apps/stores/formats/*/web/templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["apps.core.templatetags.formats", "apps.core.templatetags.frame"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.accounts.sso.options.template_context",
            ],
        },
    },
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [BASE_DIR / "templates" / "jinja2"],
        "OPTIONS": {"environment": "apps.core.jinja.environment"},
    },
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
WHITENOISE_USE_FINDERS = True
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "apps.core.static_and_gzip.VersionedStaticFiles"},
}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "apps.accounts.adapter.ClosedSignup"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
SSO = environment.single_sign_on()
SOCIALACCOUNT_ADAPTER = "apps.accounts.sso.oidc.Outcomes"
# The cache throttles sign-in and remembers which forms were sent, so every web process must share it.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "core_cache",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    }
}

TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}
# A server asks for these when it starts.
JOBS_AT_START = [
    "apps.ingest.run.link_late_copies",
    "apps.purge.retention.apply_retention",
    "apps.reviews.webhook_sender.send_deliveries",
    "apps.usage.repricing.adopt_price_list",
    "apps.repositories.jobs.read_repositories",
    "apps.repositories.jobs.link_commits",
    "apps.outcomes.jobs.refresh_outcomes",
    "apps.findings.examining.examine_sessions",
    "apps.overview.weekly_post.post_overview",
]
# Asked for when a sync or a push has stored something. `tracedesk sync` and `POST /sync` run them, in this order.
JOBS_AFTER_SYNC = [
    "apps.ingest.run.link_late_copies",
    "apps.purge.retention.apply_retention",
]
# These follow too. They take a while for each session, so a large import does not wait for them.
JOBS_IN_THE_BACKGROUND = [
    "apps.repositories.jobs.link_commits",
    "apps.outcomes.jobs.refresh_outcomes",
    "apps.findings.examining.examine_sessions",
]

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

LOG_FORMAT = environment.choice("TRACEDESK_LOG_FORMAT", "text", "json")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"()": "apps.core.logs.stderr_handler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Only ours go below warnings: libraries log URLs and bodies there.
        "apps": {"level": environment.choice("TRACEDESK_LOG_LEVEL", "warning", "info", "error").upper()},
        "apps.sync.management.commands.serve": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
