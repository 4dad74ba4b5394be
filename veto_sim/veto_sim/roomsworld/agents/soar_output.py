"""Soar's output link: its commands, and their statuses."""

from typing import Any

from veto_sim.roomsworld.agents.soar_input import NIL
from veto_sim.roomsworld.link.commands import BY_NAME, SendMessage, Ticket
from veto_sim.roomsworld.link.inputs import Word
from veto_sim.roomsworld.link.link import Link
from veto_sim.roomsworld.link.parameters import MAX_WORDS

DEEPEST = 3
"""Working memory may have cycles."""


class OutputLink:
    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self._known: dict[int, tuple[Ticket, int]] = {}
        """By time tag, with the number of statuses that it shows."""

    def attend(self, link: Link) -> None:
        """Removing a command does not end what it began. Unknown commands are left alone."""
        root = self._agent.GetOutputLink()
        present = [(each.GetTimeTag(), each) for each in _children(root) if each.IsIdentifier()]
        known = {tag: self._known[tag] for tag, _ in present if tag in self._known}
        for tag, element in present:
            if tag not in known and (kind := BY_NAME.get(element.GetAttribute())):
                command = element.ConvertToIdentifier()
                parameters = _parameters(command, DEEPEST)
                if kind is SendMessage:
                    parameters["words"] = _words(command)
                known[tag] = link.send(kind, parameters), 0
        for tag, element in present:
            if tag in known and (shown := known[tag][1]) < len((ticket := known[tag][0]).statuses):
                command = element.ConvertToIdentifier()
                for status in ticket.statuses[shown:]:
                    command.CreateStringWME("status", status)
                if ticket.message:
                    command.CreateStringWME("message", ticket.message)
                known[tag] = ticket, len(ticket.statuses)
        self._known = known


def _children(identifier: Any) -> list[Any]:
    count = identifier.GetNumberChildren() if identifier else 0
    return [identifier.GetChild(index) for index in range(count)]


def _value(element: Any) -> Word:
    match element.GetValueType():
        case "int":
            return int(element.ConvertToIntElement().GetValue())
        case "double":
            return float(element.ConvertToFloatElement().GetValue())
    return str(element.GetValueAsString())


def _parameters(identifier: Any, depth: int) -> dict[str, object]:
    found: dict[str, object] = {}
    for element in _children(identifier) if depth else ():
        is_nested, name = element.IsIdentifier(), element.GetAttribute().replace("-", "_")
        value = (
            _parameters(element.ConvertToIdentifier(), depth - 1) if is_nested else _value(element)
        )
        found.setdefault(name, value)
    return found


def _words(command: Any) -> list[Word]:
    """None at all if the list is broken, or does not end."""
    words: list[Word] = []
    following = command.FindByAttribute("first", 0)
    while following and following.IsIdentifier() and len(words) <= MAX_WORDS:
        node = following.ConvertToIdentifier()
        if not (word := node.FindByAttribute("word", 0)):
            return []
        words.append(_value(word))
        following = node.FindByAttribute("next", 0)
    return words if following and following.GetValueAsString() == NIL else []
