"""Office files made from their XML, for what no library writes."""

import io
import zipfile

from lorewell.sources.formats.office import read_office
from lorewell.sources.material import Raw

SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" '
    f'xmlns:m="{SCHEMAS}/officeDocument/2006/math" xmlns:r="{RELATIONS}" '
    f'xmlns:mc="{SCHEMAS}/markup-compatibility/2006" xmlns:a="{SCHEMAS}/drawingml/2006/main"'
)


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def relations(targets):
    """Each relation has its kind for an id."""
    listed = "".join(
        f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{target}" '
        f'TargetMode="{"External" if ":" in target else "Internal"}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def parts_of(root, content, prefix="", **related):
    targets = {kind: f"{kind}.xml" for kind in related} | {"hyperlink": "https://example.com/a (b)"}
    return {
        "_rels/.rels": relations({"officeDocument": "doc/main.xml"}),
        "doc/main.xml": f"<{prefix}{root} {NAMESPACES}>{content}</{prefix}{root}>",
        "doc/_rels/main.xml.rels": relations(targets),
    } | {
        f"doc/{kind}.xml": f"<{prefix}{kind} {NAMESPACES}>{xml}</{prefix}{kind}>"
        for kind, xml in related.items()
    }


def docx(body, **related):
    return zipped(parts_of("document", f"<w:body>{body}</w:body>", "w:", **related))


def xlsx(rows, after="", **related):
    sheets = '<sheets><sheet name="S" r:id="worksheet"/></sheets>'
    sheet = f"<sheetData>{rows}</sheetData>{after}"
    return zipped(parts_of("workbook", sheets, worksheet=sheet, **related))


def read(data, suffix=".docx"):
    return read_office(Raw(f"file{suffix}", f"file{suffix}", data), suffix)


def saved(document):
    data = io.BytesIO()
    document.save(data)
    return data.getvalue()
