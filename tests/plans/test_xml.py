"""XML from anyone: refused before it can grow or fetch, and read however it was saved."""

import socket

import pytest
from helpers import scenario

import dacs
from cosim import InputError
from cosim.xml import MAX_BYTES, parse_xml

LAUGHS = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(10))
HOSTILE = {
    "Entities are refused": [
        f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><r>&e10;</r>',
        '<!DOCTYPE r [<!ENTITY e SYSTEM "URL">]><r>&e;</r>',
        '<!DOCTYPE r [<!ENTITY % e SYSTEM "URL">%e;]><r/>',
    ],
    "none is read": ['<!DOCTYPE r SYSTEM "URL"><r>&e;</r>'],
    "nest at most": ["<r>" * 100_000],
    "at most 50,000 elements": [f"<r>{'<a/>' * 60_000}</r>"],
    "come to more": [f'<!DOCTYPE r [<!ATTLIST a b CDATA "{"x" * 10**5}">]><r>{"<a/>" * 999}</r>'],
    "the limit is 4,000,000": [" " * (MAX_BYTES + 1)],
}
CASES = [(message, text) for message, texts in HOSTILE.items() for text in texts]


@pytest.mark.parametrize("language", ["bml", "playerml"])
@pytest.mark.parametrize(("message", "text"), CASES, ids=[message for message, _ in CASES])
def test_hostile_xml_is_refused_and_fetches_nothing(tmp_path, language, message, text):
    plan = f"duration: 1\navatars: {{w: {{}}}}\nplan: {{it: {{do: {language}, file: bad.xml}}}}"
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/e"
        with pytest.raises(InputError, match=f"bad.xml.*{message}"):
            dacs.load_scenario(scenario(tmp_path, plan, bad=text.replace("URL", url)))
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1", "cp1252"])
def test_any_usual_encoding_gives_the_same_text(encoding):
    declared = encoding.removesuffix("-sig")
    text = f'<?xml version="1.0" encoding="{declared}"?>\r\n<r>Grüße &amp; &#60;</r>'
    assert parse_xml(text.encode(encoding)).text == "Grüße & <"


def test_broken_xml_names_its_line():
    with pytest.raises(InputError, match=r"talk\.xml, line 2: this is not valid XML"):
        parse_xml("<r>\n<a></r>", "talk.xml")
