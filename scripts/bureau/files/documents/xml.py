"""An XML file as lines of text, and an e-invoice as its values."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from bureau.files.documents.document import Document
from bureau.files.documents.inline import lowered, raised
from bureau.files.errors import BureauError

# The start of the namespace of each format's root: UN/CEFACT's, which Factur-X, ZUGFeRD 2 and
# XRechnung use, then ZUGFeRD 1 and its draft, UBL and NF-e.
_E_INVOICES = (
    "{urn:un:unece:uncefact:data:standard:CrossIndustryInvoice",
    "{urn:ferd:CrossIndustryDocument",
    "{urn:un:unece:uncefact:data:standard:CBFBUY",
    "{urn:oasis:names:specification:ubl:schema:xsd:Invoice",
    "{urn:oasis:names:specification:ubl:schema:xsd:CreditNote",
    "{http://www.portalfiscal.inf.br/nfe}nfeProc",
    "{http://www.portalfiscal.inf.br/nfe}NFe",
)
_INLINE = {"sup", "sub", "i", "b", "u", "em", "strong", "italic", "bold"}


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _is_sentence(element: Element) -> bool:
    """Return whether the element is running text, whose children are inline markup."""
    texts = [element.text, *(child.tail for child in element)]
    has_text = any(text and text.strip() for text in texts)
    return has_text or all(_name(child.tag) in _INLINE for child in element)


def _sentence(element: Element) -> str:
    text = (element.text or "") + "".join(_sentence(x) + (x.tail or "") for x in element)
    if (name := _name(element.tag)) in ("sup", "sub"):
        return raised(text) if name == "sup" else lowered(text)
    return f"\n{text}\n" if name in ("p", "br", "li", "title") else text


def _values(element: Element, path: str) -> Iterator[tuple[str, str, str]]:
    """Yield each value's path, the name of its attribute if it is one, and its text."""
    for name, value in element.attrib.items():
        yield path, _name(name), value
    if "mimeCode" in element.attrib:
        return  # It holds an attached file.
    if _is_sentence(element):
        if text := _sentence(element).strip():
            yield path, "", text
        return
    seen = Counter[str]()
    for child in element:
        seen[name := _name(child.tag)] += 1
        yield from _values(child, f"{path}/{name}" + (f"[{seen[name]}]" if seen[name] > 1 else ""))


def read(content: bytes) -> Document:
    """Return an XML file as a document with one line for each value.

    The tags say what a value means, as in `emit CNPJ`, so the nearest three are put before it.
    """
    try:
        root = fromstring(content)
        values = list(_values(root, _name(root.tag)))
    except (ParseError, DefusedXmlException, RecursionError, LookupError, ValueError) as error:
        raise BureauError(f"its XML cannot be read: {error}") from None
    lines = []
    for path, attribute, text in values:
        tags = [each.partition("[")[0] for each in path.split("/")[-3:]]
        lines.append(f"{' '.join(filter(None, [*tags, attribute]))}: {text}")
    document = Document("\n".join(lines), is_xml=True)
    if root.tag.startswith(_E_INVOICES):
        document.xml = [[f"{path}/@{at}" if at else path, text] for path, at, text in values]
    return document
