"""The rules' manual pages, for the terminal and for docs/rules.md."""

from itertools import groupby

from ..rules.registry import all_rules, rule_named


def rule_title(id: str) -> str:
    return all_rules()[id].summary if id in all_rules() else id


def rule_page(id: str) -> str:
    rule = rule_named(id)
    return f"{rule.id} ({rule.severity})\n\n{rule.page}\n"


def rule_list() -> str:
    return "".join(f"{rule.id:<24}{rule.summary}\n" for rule in all_rules().values())


def rule_reference() -> str:
    lines = [
        "# Rules",
        "",
        "<!-- Generated from the rules' docstrings by `datasetdoctor explain --markdown > docs/rules.md`. -->",
        "",
        "`datasetdoctor explain RULE` prints the same pages. The severity here is the usual one; a page says",
        "where it differs.",
        "",
        "| Rule | Severity | Finds |",
        "|---|---|---|",
        *(f"| [`{rule.id}`](#{rule.id}) | {rule.severity} | {rule.summary} |" for rule in all_rules().values()),
    ]
    for group, rules in groupby(all_rules().values(), lambda rule: rule.group):
        lines += ["", f"## {group.capitalize()}"]
        for rule in rules:
            lines += ["", f"### {rule.id}", "", rule.page]
    return "\n".join(lines) + "\n"
