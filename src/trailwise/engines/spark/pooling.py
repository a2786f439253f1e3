"""Run several searches in step, so that one job answers the next question of each.

A search is ordinary code that calls `ask`. It runs on a thread of its own, which only serves to pause it:
one search runs at a time, and always in the same order.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")


class _CancelledError(BaseException):
    pass


class _Search:
    def __init__(self, task: Callable[[], Any]) -> None:
        self.task, self.questions = task, list[Any]()
        self.result: Any = None
        self.inbox, self.outbox = SimpleQueue[Any](), SimpleQueue[BaseException | None]()

    def run(self, here: threading.local) -> None:
        here.search = self
        try:
            self._awaited()
            self.result, self.questions = self.task(), []
            self.outbox.put(None)
        except BaseException as failure:
            self.outbox.put(failure)

    def pause(self, questions: list[Any]) -> Any:
        self.questions = questions
        self.outbox.put(None)
        return self._awaited()

    def resume(self, answers: list[Any]) -> bool:
        """Whether it has paused again."""
        self.inbox.put(answers)
        if failure := self.outbox.get():
            raise failure
        return bool(self.questions)

    def _awaited(self) -> Any:
        if (answers := self.inbox.get()) is None:
            raise _CancelledError
        return answers


class Pool:
    """`answer` takes a list of questions, and gives the list of their answers."""

    def __init__(self, answer: Callable[[list[Any]], list[Any]]) -> None:
        self._answer, self._here = answer, threading.local()

    def ask(self, question: Any) -> Any:
        return self._ask([question])[0]

    def together(self, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
        """Each task's result. A task may call this in turn."""
        searches = [_Search(task) for task in tasks]
        try:
            for search in searches:
                threading.Thread(target=search.run, args=(self._here,), daemon=True).start()
            paused = [search for search in searches if search.resume([])]
            while paused:
                answers = iter(self._ask([question for each in paused for question in each.questions]))
                paused = [each for each in paused if each.resume(list(islice(answers, len(each.questions))))]
        finally:
            for search in searches:
                search.inbox.put(None)
        return [search.result for search in searches]

    def _ask(self, questions: list[Any]) -> list[Any]:
        search = getattr(self._here, "search", None)
        return search.pause(questions) if search else self._answer(questions)
