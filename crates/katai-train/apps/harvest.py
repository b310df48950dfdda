#!/usr/bin/env python3
"""Snapshot the pages of third-party web apps with Katai's observer, into OUT_DIR/APP.jsonl."""

import argparse
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from html.parser import HTMLParser
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import parse_qsl, quote, urljoin, urlsplit

HERE = Path(__file__).resolve().parent
CARGO_OBSERVER = ["cargo", "run", "--release", "-q", "-p", "katai-browser", "--example", "observe"]
APP_PAGES = 25
MANUAL_PAGES = 15
FETCHES_PER_PAGE = 5
MAX_PAGE_BYTES = 300_000
START_SECONDS = 90
UNWANTED = re.compile(r"log_?out|sign_?out|delete|remove|retire|drop|/lang/|\.(css|js|png|jpe?g|svg|gz|zip|pdf)$", re.I)


class Page(HTMLParser):
    """A page's links, and its shape: the kinds of element that it is made of."""

    def __init__(self, url: str, html: str) -> None:
        super().__init__()
        self.url = url
        self.links: list[str] = []
        self.shape: set[str] = set()
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        self.shape.add(f"{tag} {values.get('class')} {values.get('type')} {tag != 'a' and values.get('name')}")
        if tag == "a" and (href := values.get("href")):
            with suppress(ValueError):
                self.links.append(resolve(self.url, href))


def resolve(base: str, href: str) -> str:
    return quote(urljoin(base, href.strip()).partition("#")[0], safe="%/:?&=;@+,~!*'()[]$")


def fetch(url: str) -> Page | None:
    """The HTML page at `url`. A redirect is not followed, so no request leaves the origin."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=30)
    try:
        connection.request("GET", url.removeprefix(f"http://{parts.netloc}"))
        response = connection.getresponse()
        if response.status != 200 or "html" not in response.getheader("Content-Type", ""):
            return None
        body = response.read(MAX_PAGE_BYTES)
        return Page(url, body.decode(errors="replace")) if len(body) < MAX_PAGE_BYTES else None
    except (OSError, HTTPException):
        return None
    finally:
        connection.close()


def route(url: str) -> str:
    """What the addresses of like pages share: the path without its numbers, and the names of the parameters."""
    parts = urlsplit(url)
    names = sorted({name for name, _ in parse_qsl(parts.query, keep_blank_values=True)})
    return re.sub(r"\d+", "", f"{parts.path} {names}")


def crawl(origin: str, starts: list[str], fetches: int) -> list[Page]:
    """Breadth first, except that an address waits while another's route has been fetched less often."""
    rng = random.Random(0)
    queue = [origin + start for start in starts]
    seen = set(queue)
    fetched: Counter[str] = Counter()
    pages = []
    while queue and fetched.total() < fetches:
        url = min(queue, key=lambda url: fetched[route(url)])
        queue.remove(url)
        fetched[route(url)] += 1
        if page := fetch(url):
            pages.append(page)
            links = sorted(url for url in set(page.links) - seen if url.startswith(origin + "/"))
            seen.update(links)
            rng.shuffle(links)
            queue += [link for link in links if not UNWANTED.search(link)]
    return pages


def distance(one: Page, other: Page) -> float:
    return len(one.shape ^ other.shape) / max(len(one.shape | other.shape), 1)


def most_varied(pages: list[Page], count: int) -> list[Page]:
    """The first page, then each time the one least like any that is already chosen."""
    chosen, rest = pages[:1], pages[1:]
    while rest and len(chosen) < count:
        chosen.append(max(rest, key=lambda page: min(distance(page, other) for other in chosen)))
        rest.remove(chosen[-1])
    return chosen


@contextmanager
def serving(site: Path) -> Iterator[str]:
    """Installs and serves one app, and yields its origin."""
    for step in ("install", "reset"):
        subprocess.run([site, step], check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = subprocess.DEVNULL
    server = subprocess.Popen([site, "serve", str(port)], stdout=quiet, stderr=quiet, start_new_session=True)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not is_listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise OSError(f"its server did not start; see why with `{site} serve {port}`")
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def harvest(app: str, observer: list[str], out: Path) -> int:
    site = HERE / "sites" / app / "site.sh"
    count = MANUAL_PAGES if app.endswith("-doc") else APP_PAGES
    starts = subprocess.check_output([site, "starts"], text=True).split()
    with serving(site) as origin:
        pages = most_varied(crawl(origin, starts, count * FETCHES_PER_PAGE), count)
        if not pages:
            raise OSError(f"it serves no HTML page at {' or '.join(starts)}")
        snapshots = subprocess.check_output(
            [*observer, *(page.url for page in pages)],
            cwd=HERE,
            env=os.environ | {"KATAI_CHROME": str(HERE / "loopback-chromium.sh")},
        )
    partial = out / f".{app}.partial"
    partial.write_bytes(snapshots)
    partial.replace(out / f"{app}.jsonl")
    return snapshots.count(b"\n")


def main() -> int:
    known = sorted(site.parent.name for site in HERE.glob("sites/*/site.sh"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", metavar="OUT_DIR", type=Path)
    parser.add_argument("apps", metavar="APP", nargs="*", help=f"default: all of {', '.join(known)}")
    parser.add_argument("--observer", type=Path, help="a built `observe` example (default: cargo runs it)")
    args = parser.parse_args()
    if unknown := set(args.apps) - set(known):
        parser.error(f"no app is called {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    observer = [str(args.observer.resolve())] if args.observer else CARGO_OBSERVER
    args.out.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped too
    failed = False
    for app in args.apps or known:
        try:
            print(f"{app}: {harvest(app, observer, args.out)} pages", flush=True)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"{app}: {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
