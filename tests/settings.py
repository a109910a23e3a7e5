from config.settings import *  # noqa: F403
from config.settings import DATA_DIR, DATABASES

# A real file, so that threads and locking behave as they do in use.
DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
