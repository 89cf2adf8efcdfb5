"""One way to show numbers, languages, sources, guides and form fields on every page."""

from typing import Any

from django import forms, template
from django.utils import timezone
from django.utils.formats import date_format, number_format
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt

from scoring.cascade.languages import language_name
from scoring.views.labels import REASON_LABELS, SOURCE_LABELS

register = template.Library()
register.filter("language_label", language_name)

# Raw HTML stays text, and an image would tell another host who reads the guide.
MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")


def _align_by_class(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """The content security policy forbids the style attribute that aligns a table's cell."""
    if style := tokens[index].attrs.pop("style", ""):
        tokens[index].attrs["class"] = {"left": "text-start", "right": "text-end"}.get(
            style.split(":")[1], "text-center"
        )
    return renderer.renderToken(tokens, index, options, env)


MARKDOWN.add_render_rule("th_open", _align_by_class)
MARKDOWN.add_render_rule("td_open", _align_by_class)


def _undefined(value: Any) -> bool:
    return value is None or value == "" or value != value


def _dash() -> SafeString:
    # One element, since a quality report may have thousands.
    return format_html('<span class="undefined" role="img" aria-label="{0}" title="{0}">–</span>', _("undefined"))


@register.filter
def number(value: Any, digits: int = 0) -> str:
    if _undefined(value):
        return _dash()
    # Adding zero turns a rounded -0.0 into 0.0.
    return number_format(f"{round(value, digits) + 0:.{digits}f}", digits, force_grouping=True)


@register.filter
def percent(value: Any, digits: int = 1) -> str:
    """A share as a percentage. Only all is shown as 100%, and only none as 0%."""
    if _undefined(value):
        return _dash()
    step = 10**-digits
    shown = min(max(100 * value, step), 100 - step) if 0 < value < 1 else 100 * value
    return f"{number(shown, digits)}%"


@register.filter
def signed(value: Any, digits: int = 2) -> str:
    if _undefined(value):
        return _dash()
    return ("+" if round(value, digits) > 0 else "") + number(value, digits)


@register.filter
def interval(estimate: Any, kind: str = "percent") -> str:
    """An estimate with its interval beside it, as a "percent", a "number" or a "signed" number."""
    if _undefined(estimate) or _undefined(estimate.value):
        return _dash()
    show: Any = {"percent": percent, "number": lambda value: number(value, 2), "signed": signed}[kind]
    if estimate.low is None or estimate.high is None:
        return format_html('<bdi dir="ltr">{}</bdi>', show(estimate.value))
    return format_html(
        '<bdi dir="ltr">{}</bdi> <bdi dir="ltr" class="interval">[{}, {}]</bdi>',
        *(show(value) for value in (estimate.value, estimate.low, estimate.high)),
    )


@register.filter
def duration(seconds: Any) -> str:
    if _undefined(seconds):
        return _dash()
    size = abs(seconds)
    if size < 90:
        return _("%(count)s s") % {"count": number(seconds, 1 if size < 10 else 0)}
    if size < 90 * 60:
        return _("%(count)s min") % {"count": number(seconds / 60)}
    return _("%(count)s h") % {"count": number(seconds / 3600, 1 if size < 100 * 3600 else 0)}


@register.filter
def day(value: Any) -> str:
    if _undefined(value):
        return _dash()
    today = timezone.localdate()
    return _("Today") if value == today else date_format(value, "j M" if value.year == today.year else "j M Y")


@register.filter
def score(value: Any) -> str:
    return _dash() if _undefined(value) else f"{value:g}"


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(MARKDOWN.render(text or ""))


@register.filter
def source_badge(source: str) -> str:
    return format_html('<span class="source source-{}">{}</span>', source, SOURCE_LABELS[source]) if source else ""


@register.filter
def reason_label(reason: str) -> str:
    return str(REASON_LABELS.get(reason, ""))


@register.filter
def control(field: forms.BoundField) -> str:
    """The field's widget with its Bootstrap class."""
    widget = field.field.widget
    if isinstance(widget, forms.RadioSelect):
        return field.as_widget()
    if isinstance(widget, forms.CheckboxInput):
        look = "form-check-input"
    else:
        look = "form-select" if isinstance(widget, forms.Select) else "form-control"
    classes = [look, widget.attrs.get("class", ""), "is-invalid" if field.errors else ""]
    return field.as_widget(attrs={"class": " ".join(filter(None, classes))})
