"""Source that is nearly all ASCII, with a few comments in an older encoding."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waypost.corpus import history
from waypost.corpus.decoding import decode, patch_in_utf8
from waypost.corpus.files import text_of

COMMENTS = {
    "shift_jis": "設定ファイルを読み込んで、結果を表示する",
    "euc_jp": "接続に失敗した場合は、もう一度試します。それでも駄目なら、エラーを返して終わります",
    "gbk": "读取配置文件并检查用户的权限",
    "euc_kr": "설정 파일을 읽고 사용자 권한을 확인합니다",
    "koi8_r": "Читаем файл настроек и проверяем права",
    "cp1251": "Если соединение разорвано, повторяем запрос",
    "cp1250": "Sprawdź, czy użytkownik może usunąć plik",
    "latin_1": "Written by Jörg Müller",
}
CODE = 'def load(path="C:\\\\temp\\\\~a"):\n    return open(path).read()\n' * 400


def source(encoding):
    return f"{CODE}# {COMMENTS[encoding]}\nlast = 1\n"


FILES = {f"{name}.py": source(name).encode(name) for name in COMMENTS}


@pytest.mark.parametrize("options", ["--all", "--exhaustive"])
@pytest.mark.parametrize("committed", [True, False])
def test_a_comment_is_found_in_every_encoding(waypost, sources, committed, options):
    code = sources.repository("code", FILES if committed else {"other": "x"})
    waypost.index(code)
    code.write(FILES)
    for name, comment in COMMENTS.items():
        answer = waypost.search(f'"{comment}"', options)
        [result] = answer["results"]
        assert result["path"] == f"{name}.py"
        assert [(m["line"], m["text"]) for m in result["matches"]] == [(801, f"# {comment}")]
        assert answer["coverage"]["complete"]


@given(st.text())
def test_utf8_stays_as_it_is_whatever_it_claims_to_be(text):
    whole = f'<?xml version="1.0" encoding="koi8-r"?>\n{text}\n'
    assert decode(whole.encode()) == (whole, "utf-8", False)


@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf"]), st.binary())
def test_any_bytes_become_utf8(mark, raw):
    text = text_of(mark + raw)
    assert text.decode().encode() == text


@pytest.mark.parametrize("claim", ["utf-16", "UTF-16LE", "cp037", "unicode_escape", "hex", "?"])
def test_no_declaration_changes_ascii(claim):
    for padding in "", " ":
        text = f'<?xml version="1.0" encoding="{claim}"?>\n<a>needle café \\ud800</a>\n{padding}'
        assert decode(text.encode("cp1252"))[::2] == (text, True)


def test_a_miss_that_a_wrong_guess_may_cause_is_explained(waypost, sources):
    def explained(query):
        gaps = waypost.search(query)["coverage"]["degraded"]
        return [gap["message"].rpartition(": ")[2] for gap in gaps]

    big5 = "# 讀取設定檔\n".encode("big5")
    sure = {"crlf": "größe\r\n", "wide": "größe".encode("utf-16")}
    waypost.index(code := sources.repository("code", {"a.py": big5} | sure))
    assert explained("設定") == explained(r"/\p{Han}/") == ["code:a.py"]
    code.commit({"crlf": None})
    waypost.index(code)
    assert explained("settings") == explained("設定 -path:a.py") == []
    code.commit({"b.py": big5, "crlf2": sure["crlf"]})  # both are stored already
    waypost.index(code)
    code.write({"c.py": "größe\n".encode() + b"\xff\x81"})
    assert explained("設定") == ["code:a.py and 2 more"]
    assert waypost.search("größe path:c.py", "--exhaustive")["results"]


def test_an_exhaustive_search_does_not_depend_on_the_guess(waypost, sources):
    mixed = FILES["gbk.py"] + "# 状态\n".encode("gbk") + "# µsecret7\n".encode("latin-1")
    waypost.index(sources.repository("code", {"a.py": mixed}))
    for query, line in (("状态", 803), ("secret7", 804), ("µsecret7", 804)):
        [result] = waypost.search(query, "--exhaustive")["results"]
        assert [match["line"] for match in result["matches"]] == [line]


def test_each_file_of_a_patch_has_its_own_encoding(sources):
    code = sources.repository("code", dict.fromkeys(FILES, CODE))
    code.commit(FILES)
    command = ["git", "-C", code.path, "show", "--format="]
    patch = patch_in_utf8(subprocess.run(command, capture_output=True).stdout).decode()
    added = {line[3:] for line in patch.splitlines() if line.startswith("+# ")}
    assert added == set(COMMENTS.values())


def test_a_commit_message_need_not_name_its_encoding(sources):
    code = sources.repository("code", {"a": "a"})
    who = "T <t@example.invalid> 0 +0000"
    head = f"tree {code.git('write-tree')}\nauthor {who}\ncommitter {who}\n\n"
    code.write({"commit": (head + COMMENTS["cp1251"]).encode("cp1251")})
    commit = code.git("hash-object", "-w", "-t", "commit", "commit")
    assert history.find_commit(str(code.path), commit).subject == COMMENTS["cp1251"]
