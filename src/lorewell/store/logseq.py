"""A Logseq graph: its settings, and the page names that its files' names stand for."""

import re
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import cache
from urllib.parse import unquote

from lorewell.store.layout import Kind, Layout

_SETTING = re.compile(r';.*|:([\w/-]++)\s++(?:"([^"\n]{0,100})"|:(triple-lowbar))|"[^"\n]*+"')
_DATE_FIELD = re.compile(r"(yyyy|M{1,4}|do|dd?|E{1,4})")
# Logseq reads these as dates whatever a graph's own format is.
_USUAL_TITLES = ("MMM do, yyyy", "yyyy-MM-dd")
# Its dates are English in every locale, unlike those of `strftime`.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class Logseq(Layout):
    journals: str = "journals/"
    journal_file_format: str = "yyyy_MM_dd"
    journal_title_format: str = _USUAL_TITLES[0]
    dots_are_slashes: bool = False  # as in graphs from before `___`

    def kind_of(self, path: str) -> Kind | None:
        return None if path.startswith("logseq/") else super().kind_of(path)

    def page_names(self, path: str) -> list[str]:
        if self.kind_of(path) != "page":
            return []
        stem = path.rpartition("/")[2].rpartition(".")[0]
        if path.startswith(self.journals) and (day := _read_date(stem, self.journal_file_format)):
            formats = dict.fromkeys((self.journal_title_format, *_USUAL_TITLES))
            return [_spell_date(day, each) for each in formats]
        stems = [stem.replace(".", "/"), stem] if self.dots_are_slashes else [stem]
        return list(dict.fromkeys(unquote(each.replace("___", "/")) for each in stems))

    @property
    def naming(self) -> str:
        formats = (self.journal_file_format, self.journal_title_format)
        return repr((self.journals, *formats, self.dots_are_slashes))


def logseq_layout(plain: Layout, config: str) -> Logseq:
    """The layout of a plain folder that is a graph with this `config.edn`."""
    settings = {match[1]: match[2] or match[3] for match in _SETTING.finditer(config)}
    title_format = settings.get("journal/page-title-format") or settings.get("date-formatter")
    return Logseq(
        **asdict(replace(plain, name="logseq")),
        journals=(settings.get("journals-directory") or Logseq.journals).strip("/") + "/",
        journal_file_format=settings.get("journal/file-name-format") or Logseq.journal_file_format,
        journal_title_format=title_format or Logseq.journal_title_format,
        dots_are_slashes=settings.get("file/name-format") != "triple-lowbar",
    )


def _spell_date(day: date, date_format: str) -> str:
    month, weekday = _MONTHS[day.month - 1], _WEEKDAYS[day.weekday()]
    ending = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}.get(day.day, "th")
    fields = {"yyyy": f"{day.year:04}", "EEEE": weekday}
    fields |= {"M": str(day.month), "MM": f"{day.month:02}", "MMM": month[:3], "MMMM": month}
    fields |= {"d": str(day.day), "dd": f"{day.day:02}", "do": f"{day.day}{ending}"}
    return _DATE_FIELD.sub(lambda field: fields.get(field[0], weekday[:3]), date_format)


def _read_date(stem: str, date_format: str) -> date | None:
    """The day that a journal's file is named after. Older ones may have the default format."""
    for each in (date_format, Logseq.journal_file_format, "yyyy-MM-dd"):
        if match := _date_pattern(each).fullmatch(stem):
            fields = match.groupdict()
            try:
                month = fields["M"]
                if not month.isdigit():
                    month = [name[:3] for name in _MONTHS].index(month[:3].title()) + 1
                return date(int(fields["y"]), int(month), int(fields["d"]))
            except (KeyError, ValueError):
                continue
    return None


@cache
def _date_pattern(date_format: str) -> re.Pattern[str]:
    digits = {"yyyy": r"\d{4}", "MM": r"\d\d", "dd": r"\d\d"}
    digits |= dict.fromkeys(("M", "d", "do"), r"\d\d?+")
    pattern = ""
    for position, part in enumerate(_DATE_FIELD.split(date_format)):
        if position % 2 == 0:
            pattern += re.escape(part)
            continue
        group = "?:" if f"(?P<{part[0]}>" in pattern else f"?P<{part[0]}>"
        pattern += f"({group}{digits.get(part, '[A-Za-z]++')})"
        if part == "do":
            pattern += "[a-z]{2}"
    return re.compile(pattern)
