"""Whether a use or an override of a Python function that fitted its old header fits the new one."""

from inspect import Parameter

from waypost.impact.inheritance import Defined
from waypost.impact.python_calls import Call, Function, call_at, function_of, is_on_class
from waypost.impact.python_types import covers
from waypost.impact.sides import Code, Side
from waypost.impact.sites import Affected

Fit = tuple[bool | None, str]  # whether it breaks, and why

_FITS: Fit = False, ""


def use_fit(old: Function, new: Function, site: Affected, code: Code, *, updated: bool) -> Fit:
    if old is not new and new.extends(old) and not _doubt(old, new, None):
        return _FITS
    if wrapper := new.wrapper or old.wrapper:
        return None, f"@{wrapper} may change what it takes"
    if not (call := call_at(code, site.span)):
        return None, "it is not called here, so its arguments are unknown"
    ways = (old.refusal(call, on_class=on_class) for on_class in (False, True))
    if site.possible and not updated and all(ways):
        return _FITS  # it never was a call of this function
    return _call_fit(old, new, call, is_on_class(new, code, site.span), updated)


def override_fit(head: Side, old: Function, new: Function, site: Affected, code: Code) -> Fit:
    """It must go on taking every call that its base takes, since it may stand in for the base."""
    calls = [
        pair
        for pair in zip(old.usual_calls(), new.usual_calls(), strict=True)
        if pair[0] != pair[1]
    ]
    if not calls and old.is_async == new.is_async and old.decorators == new.decorators:
        return _FITS
    if wrapper := new.wrapper or old.wrapper:
        return None, f"@{wrapper} may change what it takes"
    groups = code.definitions.values()
    here = next((group for group in groups if any(d.line == site.span.line for d in group)), None)
    own = function_of(head, Defined(code, here)) if here else None
    if not own or own.wrapper:
        return None, "the parameters of this override are not known"
    refusals = [[own.refusal(call, on_class=False) for call in pair] for pair in calls]
    if refusal := next((now for was, now in refusals if now and not was), ""):
        return True, f"the override refuses a call that its base now takes: {refusal}"
    if any(own.refusal(call, on_class=False) for call in new.usual_calls()[:2]):
        return None, "the override refuses a call that its base takes, as it did before"
    if old.is_async == own.is_async != new.is_async:
        return None, f"its base is {'now' if new.is_async else 'no longer'} async"
    return _FITS


def _call_fit(old: Function, new: Function, call: Call, on_class: bool, updated: bool) -> Fit:
    if refusal := new.refusal(call, on_class=on_class):
        if old is not new and not updated and old.refusal(call, on_class=on_class):
            return None, f"{refusal}, but the call did not fit before either"
        return True, refusal
    if call.unpacks and not new.extends(old):
        return None, "the call unpacks its arguments"
    if updated:
        return _FITS
    pairs = list(zip(*(f.receivers(call, on_class=on_class) for f in (old, new)), strict=True))
    for number, (was, now) in enumerate(pairs, 1):
        if was and now and was.name != now.name:
            kept, known = was.name in new.signature.parameters, now.name in old.signature.parameters
            if kept or known:
                return True, f"argument {number} went to {was.name}, and now goes to {now.name}"
        if was and not now:
            return None, f"{was.name} is no longer a parameter of its own"
    given = None if call.unpacks else [(was, now) for was, now in pairs if was and now]
    doubt = _doubt(old, new, given, discards=call.discards)
    return (None, doubt) if doubt else _FITS


def _doubt(
    old: Function,
    new: Function,
    given: list[tuple[Parameter, Parameter]] | None,
    *,
    discards: bool = False,
) -> str:
    """About a call whose arguments fit. Without `given`, it may pass any of them."""
    if old.is_async != new.is_async:
        return f"it is {'now' if new.is_async else 'no longer'} async"
    if old.decorators != new.decorators:
        return "its decorators changed"
    if old.body == new.body and not new.wrapper:  # a decorator may read the annotations
        return ""
    before, after = old.signature, new.signature
    if given is None:
        given = [(each, after.parameters[name]) for name, each in before.parameters.items()]
    for was, now in given:
        if not covers(now.annotation, was.annotation):
            return f"{now.name} has another type, and types are not checked"
    if not (discards or covers(before.return_annotation, after.return_annotation)):
        return "it returns another type, and types are not checked"
    return ""
