import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waypost.errors import BadRequest
from waypost.planner.briefs.layout import Asked
from waypost.planner.finding.find import choose, find, plan_for
from waypost.planner.search import Stop


@pytest.fixture
def found(view):
    def names(question, scope="", budget=2000):
        answer, _ = find(view, question, Asked(budget), scope)
        return [each.symbol or each.path for each in answer.results]

    return names


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("where do we try failing requests again?", "retry_with_backoff"),
        ("how is an expired card detected", "Card.isExpired"),
        ("valid until", "Card.isExpired"),
        ("matching addresses with prefixes", "Lookup"),
        ("converting centimetres", "to_inches"),
        ("what does `Card.charge` do", "Card.charge"),
        ("rsync to staging", "deploy.sh"),
    ],
)
def test_a_question_finds_its_function_by_name_documentation_or_body(found, question, first):
    assert found(question)[0] == first


def test_an_error_message_finds_the_string_with_placeholders_that_made_it(view):
    message = "gave up after 3 attempts because the gateway 'charge_card' never answered"
    [result] = find(view, message, Asked())[0].results
    assert (result.symbol, result.note) == ("retry_with_backoff", "verbatim")


@pytest.mark.parametrize(
    "message",
    ['unknown currency "XTS" for account 7', "Error: unknown currency 'EUR' for account 12"],
)
def test_a_message_leads_past_its_values_to_what_prints_it_and_not_to_a_test(view, message):
    first, *rest = choose(view, message, plan_for(view, ""), Stop()).matches
    assert (first.chunk.symbol, first.reason, first.lines[0]) == ("Refuse", "message", 5)
    assert all(each.reason == "words" for each in rest)


def test_one_long_name_is_not_taken_for_a_message(view):
    results = find(view, "pay.backoff.retry_with_backoff.send.attempts", Asked())[0].results
    assert results and not any(each.note for each in results)


def test_the_lines_after_a_function_do_not_take_its_name(found):
    assert found("overdraft") == ["server/limits.go"]


def test_a_python_trace_gives_its_frames_innermost_first_though_lines_have_moved(found):
    trace = """Traceback (most recent call last):
  File "/srv/app/pay/cards.py", line 90, in charge
    return handle_webhook_3(event)
  File "/usr/lib/python3/site-packages/other/cards.py", line 5, in unknown
    x()
  File "C:\\app\\pay\\backoff.py", line 6, in pause
    time.sleep(2**attempt)
KeyboardInterrupt"""
    assert found(trace) == ["pause", "Card.charge"]


@pytest.mark.parametrize(
    ("trace", "function"),
    [
        ("TypeError: x\n    at addItem (file:///app/web/cart.js:2:15)", "addItem"),
        ("java.lang.Error\n\tat acme.Till.open(Till.java:4)", "Till.open"),
        ("panic: x\n\nserver.Lookup({0x0})\n\t/go/src/other/route.go:77 +0x1d", "Lookup"),
        ("pay/backoff.py:6: error", "pause"),
    ],
)
def test_the_traces_of_other_runtimes_are_read(found, trace, function):
    assert found(trace) == [function]


def test_a_frame_in_someone_elses_file_of_the_same_name_is_passed_over(view):
    answer, _ = find(view, "    at walk (/app/node_modules/x/cart.js:2:1)", Asked())
    assert not answer.results


def test_less_is_returned_when_unsure_and_nothing_when_nothing_matches(view):
    weak, text = find(view, "kubernetes autoscaler quota webhook", Asked())
    assert weak.unsure and 0 < weak.total <= 3 and text.startswith("Weak matches")
    assert find(view, "handle webhook", Asked())[0].total == 30
    nothing, text = find(view, "zymurgy", Asked())
    assert not nothing.total and "No function matches" in text


def test_whole_functions_come_first_then_what_they_call(tool):
    text = tool("find", question="trying failed requests")
    heading = (
        r"billing:pay/backoff.py:9-18 retry_with_backoff \[main \w{7}, \d+[sm] old, syntactic]"
    )
    assert re.match(heading + "\n```\ndef retry_with_backoff", text)
    assert re.search(r"They call:\nbilling:pay/backoff.py:4-6 pause .* def pause\(attempt\)", text)


def test_pages_name_what_did_not_fit_and_reach_every_result_once(view):
    seen, cursor = [], None
    for budget in [500, 900] * 15:
        answer, text = find(view, "handle webhook", Asked(budget, cursor))
        seen += [each.symbol for each in answer.results]
        if not (cursor := answer.next):
            break
        assert f"{len(answer.results)} of 30 results shown" in text and cursor in text
        assert "Not shown:" in text and answer.left_out[0].symbol not in seen
    assert sorted(seen) == sorted(f"handle_webhook_{n}" for n in range(30))


def test_a_function_too_long_for_the_budget_keeps_its_start_and_the_lines_that_matched(view):
    [result] = find(view, "quantize remainder", Asked(400))[0].results
    assert result.text.startswith("def reconcile(") and "quantize_remainder" in result.text
    assert all(f"lines {first}-{last} omitted" in result.text for first, last in result.omitted)
    assert result.omitted


def test_scope_narrows_and_labels_are_given(view):
    [result] = find(view, "expired card", Asked(), "is:vendored")[0].results
    assert result.labels == ["vendored"]
    assert not find(view, "expired card", Asked(), "repo:shapes")[0].results


@pytest.mark.parametrize("question", ["", "?!", "a" * 100_001])
def test_a_question_without_words_or_past_the_limit_is_refused(view, question):
    with pytest.raises(BadRequest):
        find(view, question, Asked())


PIECES = ["card", "the", "é", "É", "漢字", "_", "a.py:3", "\n", " ", "(", "\0", "\ud800", "x" * 300]
PIECES += ['File "/", line 0', "  at ", "pay/cards.py:99999", "404", "isExpired", "`", "\\"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_question_gets_an_answer_or_a_plain_refusal(view, question):
    try:
        answer, text = find(view, question, Asked(300))
    except BadRequest as error:
        assert "no words" in str(error)
    else:
        assert len(answer.results) <= answer.total and "Coverage:" in text


def test_the_command_line_sees_uncommitted_work_in_an_index_without_symbols(sources, waypost):
    shop = sources.repository("shop", {"a.py": "x = 1\n"})
    waypost.index(shop)
    shop.write({"b.py": "def refund_order():\n    pass\n"})
    [result] = waypost.answer("find", "refund", "an", "order")["results"]
    assert (result["symbol"], result["labels"]) == ("refund_order", ["uncommitted"])
    assert "def refund_order" in waypost("find", "refunds").out
    assert waypost("find", "zymurgy").status == 1
