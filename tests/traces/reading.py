from django.utils.html import strip_tags


def words_of(response):
    return " ".join(strip_tags(response.text.replace("<", " <")).split())
