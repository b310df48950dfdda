"""Plays each task's solution through Katai's own session, and records the page that it saw before each step."""

import argparse
import json
import os
import select
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent / "suite/harness"))
os.environ.setdefault("KATAI_SUITE_CACHE", str(Path.home() / ".cache/katai-suite"))

from browser import Browser, launch  # noqa: E402
from playwright.sync_api import Error, Locator, sync_playwright  # noqa: E402
from procs import SuiteError, run_main  # noqa: E402
from sites import Site, Task  # noqa: E402

Json = dict[str, Any]

# Bits of katai_core::State.
DISABLED, FOCUSED, COVERED, NEEDS_HOVER, SUBMITS = 1 << 4, 1 << 8, 1 << 10, 1 << 11, 1 << 14
OPERATIONS = {"click": "CLICK", "dblclick": "DOUBLE_CLICK", "hover": "HOVER", "fill": "TYPE_TEXT", "select": "SELECT"}
TOGGLES = {"checkbox", "radio", "switch"}
ATTEMPTS = 3

# A node's own box, then those of the nodes that Katai may list in its place.
BOXES = """node => [node, node.control, ...(node.labels ?? []), node.closest('a, button, summary, [role], [onclick]'),
    ...node.querySelectorAll('a, button, input')].filter(Boolean).map(near => near.getBoundingClientRect().toJSON())"""


def action(operation: str, target: int | None = None, text: str | None = None) -> Json:
    return {"operation": operation, "target": target, "text": text}


@dataclass
class Puppet:
    """The `puppet` example of katai-browser, attached to the task's tab."""

    browser: Browser
    process: subprocess.Popen[str]

    def send(self, step: Json | None) -> Json:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(step), file=self.process.stdin, flush=True)
        while not select.select([self.process.stdout], [], [], 0.5)[0]:
            self.browser.pause(1)  # Playwright holds new tabs and frames paused if its events back up
        if not (line := self.process.stdout.readline()):
            raise SuiteError("the puppet ended")
        return json.loads(line)

    def observe(self) -> Json:
        return self.send(None)["snapshot"]


@contextmanager
def attach(program: str, browser: Browser, secrets: dict[str, str]) -> Iterator[Puppet]:
    env = os.environ | {f"KATAI_SECRET_{name.upper()}": value for name, value in secrets.items()}
    argv = [program, f"http://127.0.0.1:{browser.port}"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield Puppet(browser, process)
        finally:
            process.kill()


def locate(snapshot: Json, node: Locator, operation: str) -> int | None:
    """The ref of the element whose box is the node's."""
    boxes, placed = node.evaluate(BOXES), node.bounding_box()
    if not placed:
        return None
    dx, dy = placed["x"] - boxes[0]["x"], placed["y"] - boxes[0]["y"]  # where its frame sits

    def fits(element: Json, box: Json) -> bool:
        rect = element["rect"]
        gaps = rect["x"] - box["x"] - dx, rect["y"] - box["y"] - dy, rect["w"] - box["width"], rect["h"] - box["height"]
        return max(map(abs, gaps)) < 2 and (operation != "TYPE_TEXT" or element["input"] != "none")

    for box in boxes:
        if found := [element for element in reversed(snapshot["elements"]) if fits(element, box)]:
            return min(found, key=lambda e: (e["role"] in ("text", "heading"), bool(e["state"] & COVERED)))["id"]
    # A control that only a hover shows is listed with the box of what holds it.
    name, x, y = (node.text_content() or "").strip(), placed["x"], placed["y"] + placed["height"] / 2
    for element in snapshot["elements"]:
        rect = element["rect"]
        is_within = 0 <= x - rect["x"] <= rect["w"] and 0 <= y - rect["y"] <= rect["h"]
        if element["state"] & NEEDS_HOVER and element["name"] == name and is_within:
            return element["id"]
    return None


def read_step(puppet: Puppet, step: Json) -> tuple[Json, Json]:
    """The page now, and the action that the step is on it."""
    if step.get("press") == "Enter":
        snapshot = puppet.observe()
        focused = next((element["id"] for element in snapshot["elements"] if element["state"] & FOCUSED), None)
        return snapshot, action("PRESS_ENTER", focused)
    verb = next(verb for verb in OPERATIONS if verb in step)
    node = puppet.browser.page.locator(step[verb]).first
    node.wait_for(state="attached")
    snapshot, operation = puppet.observe(), OPERATIONS[verb]
    return snapshot, action(operation, locate(snapshot, node, operation), step.get("text", step.get("label")))


def take(puppet: Puppet, step: Json, task: Task) -> Json:
    """Carries out one step and returns its turn. Playwright does what the session cannot, with a warning."""
    for _ in range(ATTEMPTS):
        snapshot, taken = read_step(puppet, step)
        obstacle = "not in the snapshot" if taken["target"] is None else puppet.send(taken)["obstacle"]
        if not obstacle:
            break
        puppet.browser.pause(400)
    else:
        print(f"  {task['id']}: {step}: {obstacle}", flush=True)
        puppet.browser.play([step], task.get("secrets", {}))
    return {"snapshot": snapshot, "taken": taken}


def is_turn(puppet: Puppet, step: Json, later: list[Json]) -> bool:
    """Waits and keys other than Enter are not, nor is a hover that shows what Katai lists without it."""
    if "hover" in step and later:
        return read_step(puppet, later[0])[1]["target"] is None
    return bool(step.keys() & OPERATIONS) or step.get("press") == "Enter"


def element_of(snapshot: Json, target: int | None) -> Json | None:
    return next((element for element in snapshot["elements"] if element["id"] == target), None)


def fills_in(turn: Json) -> bool:
    element = element_of(turn["snapshot"], turn["taken"]["target"])
    return turn["taken"]["operation"] in ("TYPE_TEXT", "SELECT") or bool(element and element["role"] in TOGGLES)


def reorderings(turns: list[Json]) -> list[Json]:
    """The steps of the run of fills, selects and ticks that `turns` begins with, which could come first."""
    possible: dict[int, Json] = {}
    for turn in takewhile(fills_in, turns):
        taken = turn["taken"]
        element = element_of(turns[0]["snapshot"], taken["target"])
        if element and not element["state"] & (DISABLED | COVERED):
            possible.setdefault(taken["target"], taken)
    return list(possible.values())


def submissions(turns: list[Json]) -> list[Json]:
    """On the last turn's page: Enter in the field typed in last, and a click on its form's first submit button."""
    snapshot = turns[-1]["snapshot"]
    typed = [turn["taken"]["target"] for turn in turns if turn["taken"]["operation"] == "TYPE_TEXT"]
    fields = [field for target in typed if (field := element_of(snapshot, target)) and field["input"] != "multiline"]
    if not fields or fields[-1]["form"] is None:
        return []
    buttons = [e for e in snapshot["elements"] if e["form"] == fields[-1]["form"] and e["state"] & SUBMITS]
    return [action("PRESS_ENTER", fields[-1]["id"]), action("CLICK", buttons[0]["id"])] if buttons else []


def right_actions(turns: list[Json], at: int) -> list[Json]:
    taken = turns[at]["taken"]
    if taken["target"] is None:
        return [taken] if taken["operation"] == "DONE" else []
    groups = reorderings(turns[at:]), submissions(turns[: at + 1])
    return [taken, *(other for group in groups if taken in group for other in group if other != taken)]


def start_afresh(browser: Browser) -> None:
    """One Chromium serves every task. Each has its own port, so only tabs and cookies would carry over."""
    browser.answer, browser.dialogs = "accept", []
    for page in browser.context.pages[1:]:
        page.close()
    browser.context.clear_cookies()


def trace(browser: Browser, site: Site, task: Task, program: str) -> Json:
    start_afresh(browser)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, site.serve(Path(scratch)) as origin:
        browser.begin(site, origin, task)
        if browser.holds(task["check"]):
            raise SuiteError("the check holds before anything was done")
        browser.answer = None  # the session answers dialogs
        turns = []
        with attach(program, browser, task.get("secrets", {})) as puppet:
            for at, step in enumerate(task["solution"]):
                if is_turn(puppet, step, task["solution"][at + 1 :]):
                    turns.append(take(puppet, step, task))
                elif "hover" not in step:
                    browser.play([step], {})
            if not browser.holds(task["check"]):
                browser.wait_until(task["check"])
                if not browser.holds(task["check"]):
                    raise SuiteError(f"the check does not hold after the solution, at {browser.page.url}")
            turns.append({"snapshot": puppet.observe(), "taken": action("DONE")})
    marked = [turn | {"right": right_actions(turns, at)} for at, turn in enumerate(turns)]
    return {"id": task["id"], "goal": task["goal"], "turns": marked}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("puppet", help="the built `puppet` example")
    parser.add_argument("out", type=Path, help="the folder whose APP.jsonl files get a line for each task they lack")
    parser.add_argument("apps", metavar="app", nargs="+", type=Path, help="an app's folder")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    failures = 0
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        sync_playwright() as playwright,
        launch(playwright, Path(scratch)) as browser,
    ):
        for site in (Site.load(app.resolve()) for app in args.apps):
            site.install()
            with (args.out / f"{site.name}.jsonl").open("a+") as out:
                out.seek(0)
                traced = {json.loads(line)["id"] for line in out}
                for task in (task for task in site.tasks if task["id"] not in traced):
                    try:
                        print(json.dumps(trace(browser, site, task, args.puppet)), file=out, flush=True)
                        print(f"traced  {site.name}/{task['id']}", flush=True)
                    except (SuiteError, Error) as error:
                        failures += 1
                        print(f"failed  {site.name}/{task['id']}: {error}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    run_main(main)
