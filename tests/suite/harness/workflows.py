"""Teach Katai workflows by two demonstrations, run them with new values, and compare each app's whole state."""

import argparse
import copy
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from browser import Browser, launch
from lessons import APPS, App, Lesson, Steps, Values
from playwright.sync_api import sync_playwright
from procs import CACHE, SuiteError, kill_group, run_main, tail
from sites import Site

HERE = Path(__file__).parent
TARGETS = {"as taught": 0.95, "perturbed": 0.90}


@dataclass
class Score:
    runs: int = 0
    passed: int = 0
    wrong: int = 0  # the state is neither as it was nor as it should be
    false_done: int = 0
    seconds: list[float] = field(default_factory=list)
    repairs: Counter[str] = field(default_factory=Counter)


@dataclass
class Bench:
    agent: str
    site: Site
    app: App
    origin: str
    browser: Browser
    scratch: Path

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        argv = [self.agent, *args, "--cdp-url", f"http://127.0.0.1:{self.browser.port}"]
        env = os.environ | {"KATAI_HOME": str(self.scratch), "KATAI_SECRET_PASSWORD": self.app.password}
        with (self.scratch / "out").open("wb") as out, (self.scratch / "err").open("wb") as err:
            return subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=out, stderr=err, env=env, start_new_session=True
            )

    def wait(self, proc: subprocess.Popen[bytes], ready: Callable[[], bool] = lambda: False) -> None:
        deadline = time.monotonic() + 120
        while (proc.poll() is None or len(self.browser.context.pages) > 1) and not ready():
            if time.monotonic() > deadline:
                kill_group(proc)
                raise SuiteError(f"katai hangs, or has left a tab open: {tail(self.scratch / 'err')}")
            self.browser.context.pages[0].wait_for_timeout(25)  # Playwright holds new tabs paused meanwhile

    def reset(self, lesson: Lesson, seed: int = 0) -> None:
        page = self.browser.page
        if not lesson.signed_in:
            self.browser.context.clear_cookies()
        elif self.site.login and not self.state()["user"]["name"]:
            self.browser.log_in(self.site, self.origin)
        page.evaluate(f"seed => {{ localStorage.removeItem('perturbed'); {self.app.prepare} }}", seed)

    def state(self) -> Any:
        return self.browser.page.evaluate(self.app.state)

    def demonstrate(self, steps: Steps) -> None:
        """Only the mouse and the keyboard are used."""
        page = self.browser.page
        for step in steps:
            match step:
                case ("click" | "dblclick" | "hover" as deed, selector):
                    getattr(page, deed)(selector)
                case ("type" | "append" as deed, selector, text):
                    page.click(selector)
                    page.wait_for_timeout(300)
                    page.keyboard.press("Control+a" if deed == "type" else "Control+End")
                    page.keyboard.type(text, delay=10)
                case ("choose", selector, label):
                    page.focus(selector)
                    page.keyboard.press("Home")
                    for _ in range(page.locator(f"{selector} option").all_inner_texts().index(label)):
                        page.keyboard.press("ArrowDown")
                case ("press", key):
                    page.keyboard.press(key)
                case ("back",):
                    page.go_back()
                case ("wait", ms):
                    page.wait_for_timeout(int(ms))
                case _:
                    raise SuiteError(f"unknown step {step}")
            page.wait_for_timeout(300)
            page.wait_for_load_state()

    def teach(self, lesson: Lesson) -> Path | None:
        for second, values in enumerate(lesson.values[:2]):
            self.reset(lesson)
            self.browser.page.goto(self.origin + lesson.path)
            expected = self.state()
            lesson.change(expected, values)
            proc = self.start("teach", "-", "--name", lesson.name)
            try:
                self.wait(proc, lambda: "Recording" in tail(self.scratch / "err"))
                self.demonstrate(lesson.steps(values, bool(second)))
                proc.communicate(b"\n", timeout=120)
            finally:
                kill_group(proc)
            if self.state() != expected:
                raise SuiteError(f"{lesson.name}: the demonstration did not do what the lesson says")
            if proc.returncode:
                print(f"not taught  {self.site.name}/{lesson.name}: {tail(self.scratch / 'err')}")
                return None
        return self.scratch / "workflows" / f"{lesson.name}.json"

    def run(self, lesson: Lesson, file: Path, values: Values, score: Score, seed: int = 0) -> None:
        self.reset(lesson, seed)
        before = self.state()
        expected = copy.deepcopy(before)
        lesson.change(expected, values)
        # A user tells the parameters apart by their examples.
        keys = {value: key for key, value in lesson.values[1].items()}
        examples = {name: it.get("example") for name, it in json.loads(file.read_text()).get("parameters", {}).items()}
        pairs = [f"{name}={values[keys[example]]}" for name, example in examples.items() if example in keys]
        # Run from its file, a workflow keeps no repair, so each run starts from what was taught.
        proc = self.start("flow", "run", str(file), *pairs, "--yes", "--json")
        self.wait(proc)
        result = json.loads((self.scratch / "out").read_text() or "{}")
        if seed and result.get("steps") and self.browser.page.evaluate("localStorage.perturbed") != str(seed):
            raise SuiteError(f"{lesson.name}: the page was not perturbed")
        after = self.state()
        right = after == expected and lesson.ends_at(values) in unquote(result.get("url", ""))
        ok = result.get("ok") is True
        score.passed += ok and right
        score.false_done += ok and not right
        score.wrong += after not in (before, expected)
        score.seconds.append(result.get("elapsed_ms", 0) / 1000)
        score.repairs.update(repair["by"] for repair in result.get("repairs", []))
        if not (ok and right):
            changed = {key: after.get(key) for key in {*before, *after} if before.get(key) != after.get(key)}
            where = f"{self.site.name}/{lesson.name}{f' (seed {seed})' if seed else ''} {pairs}"
            print(f"failed      {where}: {result.get('reason', 'it said ok')}; at {result.get('url')}; {changed}")

    def run_perturbed(self, lesson: Lesson, file: Path, values: Values, score: Score, seed: int) -> None:
        plan = json.dumps({"seed": seed, "words": self.app.words, "lists": self.app.lists})
        self.reset(lesson)  # any signing in is done before the pages change
        with self.browser.context.add_init_script(f"{(HERE / 'perturb.js').read_text()}; perturb({plan})"):
            self.run(lesson, file, values, score, seed)


def measure(bench: Bench, args: argparse.Namespace, scores: dict[str, Score]) -> None:
    bench.browser.page.goto(bench.origin + bench.app.lessons[0].path)
    for lesson in bench.app.lessons:
        if args.lesson and lesson.name not in args.lesson:
            continue
        file = bench.teach(lesson)
        if file and args.keep:
            (args.keep / f"{bench.site.name}-{lesson.name}.json").write_text(file.read_text())
        for at in range(args.runs):
            for score in scores.values():
                score.runs += 1
            if file:
                bench.run(lesson, file, lesson.values[2 + 2 * at], scores["as taught"])
                bench.run_perturbed(lesson, file, lesson.values[3 + 2 * at], scores["perturbed"], args.seed + at)
        print(f"ran         {bench.site.name}/{lesson.name}", flush=True)


def report(results: dict[str, dict[str, Score]]) -> int:
    met = True
    for condition, target in TARGETS.items():
        print(f"\n{condition:<16}{'passed':>8}{'wrong':>7}{'false done':>12}{'median':>9}  repairs")
        scores = {name: by_condition[condition] for name, by_condition in results.items()}
        for name, it in scores.items():
            passed, median = f"{it.passed}/{it.runs}", statistics.median(it.seconds or [0])
            print(f"{name:<16}{passed:>8}{it.wrong:>7}{it.false_done:>12}{median:>7.1f} s  {dict(it.repairs)}")
        passed, runs = sum(it.passed for it in scores.values()), sum(it.runs for it in scores.values())
        print(f"passed {passed}/{runs} ({100 * passed / runs:.1f}%), target {target:.0%}")
        met &= passed >= target * runs and not any(it.wrong or it.false_done for it in scores.values())
    return int(not met)


def main() -> int:
    parser = argparse.ArgumentParser(prog="run workflows", description=__doc__)
    parser.add_argument("--agent", metavar="PATH", required=True, help="the katai binary")
    parser.add_argument("--site", choices=list(APPS), action="append", help="only this app (repeatable)")
    parser.add_argument("--lesson", metavar="NAME", action="append", help="only this workflow (repeatable)")
    parser.add_argument("--runs", type=int, choices=range(1, 6), default=5, help="of each, in each condition")
    parser.add_argument("--seed", type=int, default=1, help="of the first perturbation")
    parser.add_argument("--keep", metavar="DIR", type=Path, help="copy the taught workflows to this folder")
    args = parser.parse_args()
    results: dict[str, dict[str, Score]] = {}
    with sync_playwright() as playwright:
        for name in args.site or APPS:
            if args.lesson and not {lesson.name for lesson in APPS[name].lessons} & set(args.lesson):
                continue
            site = Site.load(HERE.parent / "sites" / name)
            site.install()
            with (
                tempfile.TemporaryDirectory(prefix="run-", dir=CACHE, ignore_cleanup_errors=True) as scratch,
                site.serve(Path(scratch)) as origin,
                launch(playwright, Path(scratch)) as browser,
            ):
                results[name] = {condition: Score() for condition in TARGETS}
                measure(Bench(args.agent, site, APPS[name], origin, browser, Path(scratch)), args, results[name])
    if not results:
        raise SuiteError("no workflow to run")
    return report(results)


if __name__ == "__main__":
    run_main(main)
