"""Reading a page's form as a browser would send it."""

from html.parser import HTMLParser


class Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms = []
        self.select = None
        self.textarea = None

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name = attributes.get("name")
        if tag == "form":
            self.forms.append({})
        elif not self.forms or "disabled" in attributes:
            return
        elif tag == "input" and name:
            self.read_input(name, attributes)
        elif tag == "select":
            self.select = name
        elif tag == "option" and self.select and ("selected" in attributes or self.select not in self.forms[-1]):
            self.forms[-1][self.select] = attributes.get("value", "")
        elif tag == "textarea":
            self.textarea = name
            self.forms[-1][name] = ""

    def read_input(self, name, attributes):
        form = self.forms[-1]
        is_choice = attributes.get("type") in ("checkbox", "radio")
        if is_choice and "checked" not in attributes:
            return
        value = attributes.get("value", "on" if is_choice else "")
        if name not in form:
            form[name] = value
        elif isinstance(form[name], list):
            form[name].append(value)
        else:
            form[name] = [form[name], value]

    def handle_data(self, data):
        if self.textarea:
            self.forms[-1][self.textarea] += data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.select = self.textarea = None


def form_with(field, response):
    """The values of the page's first form that has this field."""
    parser = Forms()
    parser.feed(response.text)
    return next(form for form in parser.forms if field in form)
