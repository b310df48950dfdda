"""What the workflow benchmark teaches on each app, and how it reads that app's state."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Values = dict[str, str]
Steps = list[tuple[str, ...]]
# Each record's fields, by the record's name.
State = dict[str, dict[str, Any]]


@dataclass
class Lesson:
    name: str
    path: str
    # A person's input for these values. The second demonstration differs in its slips and its order.
    steps: Callable[[Values, bool], Steps]
    # The first two are shown, and the others are run.
    values: list[Values]
    # What it must do to the state, and a part of the address at which it must end.
    change: Callable[[State, Values], Any] = lambda state, values: None
    ends_at: Callable[[Values], str] = lambda values: ""
    signed_in: bool = True


@dataclass
class App:
    state: str  # a JS expression
    lessons: list[Lesson]
    words: dict[str, list[str]]
    lists: str
    password: str = ""
    prepare: str = "0"  # a JS expression of `seed`, which is 0 unless perturbed, run before each demonstration and run


def table(columns: str, *rows: str) -> list[Values]:
    return [dict(zip(columns.split("|"), row.split("|"), strict=True)) for row in rows]


def numbered(**patterns: str) -> list[Values]:
    words = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fig", "Guava", "Hazel", "Ivy", "Juniper", "Kapok", "Larch"]
    return [{key: text.format(word=word, n=n + 3) for key, text in patterns.items()} for n, word in enumerate(words)]


def books(*adjectives: str) -> list[Values]:
    return [
        {"book": f"The {adjective} {noun}"} for noun in ("Compass", "Garden", "Harbour") for adjective in adjectives
    ]


def in_order(steps: Steps, reverse: bool) -> Steps:
    return steps[::-1] if reverse else steps


def link(name: str) -> str:
    return f'role=link[name="{name}" s] >> nth=0'


def slug(title: str) -> str:
    return title.replace(" ", "_")


PUBLISHERS = ["Placeholder Press", "Sample & Sons", "Testbed Books", "Example House"]
GENRES = ["Poetry", "Cookery", "Science fiction", "Mystery", "History"]

DJANGO = App(
    state="""fetch('/state').then(r => r.json()).then(({user, books, publishers}) => Object.fromEntries([
        ['user', {name: user}], ...publishers.map(({id, name, ...rest}) => [name, rest]),
        ...books.map(({id, title, publisher_id, price, ...rest}) =>
            [title, {...rest, price: Number(price),
                publisher: publishers.find(p => p.id === publisher_id).name}])]))""",
    password="paper-lantern-17",
    lessons=[
        Lesson(
            "sign-in",
            "/admin/login/?next=/admin/",
            lambda v, second: [
                ("type", "#id_username", "manager"),
                ("type", "#id_password", "paper-lantern-17"),
                ("press", "Enter") if second else ("click", "input[type=submit]"),
            ],
            [{}] * 12,
            lambda state, v: state.update(user={"name": "manager"}),
            signed_in=False,
        ),
        Lesson(
            "add-publisher",
            "/admin/",
            lambda v, second: [
                *([] if second else [("click", link("Users")), ("back",)]),
                ("click", ".model-publisher a.addlink"),
                *in_order([("type", f"#id_{key}", v[key]) for key in ("name", "city", "email")], second),
                ("click", "input[name=_save]"),
            ],
            numbered(name="{word} Editions", city="{word}ville", email="desk{n}@example.org"),
            lambda state, v: state.update({v["name"]: {"city": v["city"], "email": v["email"]}}),
        ),
        Lesson(
            "edit-price",
            "/admin/",
            lambda v, second: [
                ("click", "#content-main th a:text-is('Books')"),
                ("type", "#searchbar", v["book"]),
                ("click", "#changelist-search input[type=submit]") if second else ("press", "Enter"),
                ("click", "#result_list tbody a"),
                ("type", "#id_price", v["price"]),
                ("click", "input[name=_save]"),
            ],
            [b | p for b, p in zip(books("Winter", "Silver", "Quiet", "Last"), numbered(price="{n}1.99"), strict=True)],
            lambda state, v: state[v["book"]].update(price=float(v["price"])),
        ),
        Lesson(
            "mark-sold-out",
            "/admin/bookshop/book/",
            lambda v, second: [
                *in_order(
                    [
                        ("click", f"tr:has-text('{v['book']}') .action-select"),
                        ("choose", "select[name=action]", "Mark selected books as out of stock"),
                    ],
                    second,
                ),
                ("click", "button[name=index]"),
            ],
            [
                {"book": f"The {adjective} {noun}"}
                for noun in ("Compass", "Garden", "Harbour", "Kitchen")
                for adjective in ("Amber", "Broken", "Distant")
            ],
            lambda state, v: state[v["book"]].update(in_stock=False),
        ),
        Lesson(
            "delete-book",
            "/admin/bookshop/book/",
            lambda v, second: [
                *([("click", "#content h1")] if second else []),
                ("click", f"#result_list a:text-is('{v['book']}')"),
                ("click", "a.deletelink"),
                ("click", "#content input[type=submit]"),
            ],
            [
                {"book": f"The {adjective} {noun}"}
                for noun in ("Atlas", "Compass", "Garden", "Harbour")
                for adjective in ("Amber", "Broken", "Distant")
            ],
            lambda state, v: state.pop(v["book"]),
        ),
        Lesson(
            "add-book",
            "/admin/",
            lambda v, second: [
                ("click", ".model-book a.addlink"),
                ("type", "#id_title", v["title"]),
                ("choose", "#id_publisher", v["publisher"]),
                ("choose", "#id_genre", v["genre"]),
                *([("click", "#id_in_stock"), ("click", "#id_in_stock")] if second else []),
                ("type", "#id_price", v["price"]),
                ("click", "#id_featured"),
                ("click", "input[name=_save]"),
            ],
            [
                v | {"publisher": PUBLISHERS[n % 4], "genre": GENRES[n % 5]}
                for n, v in enumerate(numbered(title="Under the {word} Tree", price="{n}.25"))
            ],
            lambda state, v: state.update(
                {
                    v["title"]: {"publisher": v["publisher"], "genre": v["genre"], "price": float(v["price"])}
                    | {"in_stock": True, "featured": True, "notes": ""}
                }
            ),
        ),
    ],
    words={
        "Username": ["Account", "User ID"],
        "Password": ["Passphrase", "Secret word"],
        "Log in": ["Sign in", "Continue"],
        "Add": ["New", "Create"],
        "Change": ["Edit", "Modify"],
        "Books": ["Catalogue", "Titles"],
        "Publishers": ["Imprints", "Presses"],
        "Name": ["Company", "Publisher's name"],
        "City": ["Town", "Location"],
        "Email": ["Contact address", "E-mail"],
        "Title": ["Book's name", "Heading"],
        "Publisher": ["Imprint", "Published by"],
        "Genre": ["Category", "Kind"],
        "Price": ["Cost", "Retail price"],
        "In stock": ["Available", "On the shelf"],
        "Featured": ["Promoted", "Highlight"],
        "Save": ["Store", "Apply changes"],
        "Save and add another": ["Store, then add one more"],
        "Save and continue editing": ["Store and stay"],
        "Search": ["Find", "Look up"],
        "Delete": ["Remove", "Erase"],
        "Yes, I’m sure": ["Go ahead", "Remove it"],
        "Action": ["With the selection"],
        "Go": ["Run", "Apply"],
        "Mark selected books as out of stock": ["Mark selected books as sold out", "Set out of stock"],
        "Run the selected action": ["Carry out the chosen action"],
        "Select this object for an action…": ["Pick", "Include this record"],
        "was added successfully…": ["has been created"],
        "was changed successfully…": ["has been updated"],
        "was deleted successfully…": ["has been removed"],
    },
    lists="fieldset.module, #result_list tbody, .submit-row, #content-main tbody, #changelist-filter ul, select",
)

ARTICLES = "Mars|Red fox|Tea|Coral reef|Haskell|Web browser|Octopus|Glacier|Honey bee|Saturn|Compiler|Database"


def look_up(title: str) -> Steps:
    return [("type", "input[name=search]", title), ("wait", "700"), ("press", "Enter")]


def append(state: State, v: Values) -> None:
    state[v["article"]] = {"text": f"{state[v['article']]['text']} {v['line']}", "summary": v["summary"]}


MEDIAWIKI = App(
    state="""fetch('/api.php?format=json&formatversion=2&action=query&meta=userinfo&generator=allpages&gaplimit=500'
        + '&prop=revisions&rvprop=content|comment').then(r => r.json()).then(({query}) => Object.fromEntries([
        ['user', {name: query.userinfo.anon ? '' : query.userinfo.name}],
        ...query.pages.map(({title, revisions: [last]}) =>
            [title, {text: last.content.replace(/\\s+/g, ' '), summary: last.comment}])]))""",
    password="quiet-harbour-42",
    lessons=[
        Lesson(
            "history",
            "/index.php?title=Main_Page",
            lambda v, second: [*look_up(v["article"]), ("click", "#ca-history a")],
            table("article", *ARTICLES.split("|")),
            ends_at=lambda v: f"title={slug(v['article'])}&action=history",
        ),
        Lesson(
            "browse",
            "/index.php?title=Main_Page",
            lambda v, second: [("click", link(v["topic"])), ("click", link(v["article"]))],
            table(
                "topic|article",
                *["Planets|Saturn", "Animals|Red fox", "Animals|Octopus", "Planets|Mars", "Earth|Volcano"],
                *["Computing|Compiler", "Earth|Glacier", "Planets|Jupiter", "Animals|Honey bee"],
                *["Computing|Database", "Food and drink|Tea", "Food and drink|Coffee"],
            ),
            ends_at=lambda v: f"/{slug(v['article'])}",
        ),
        Lesson(
            "create-page",
            "/index.php?title=Main_Page",
            lambda v, second: [
                *look_up(v["title"]),
                ("click", ".mw-search-createlink a"),
                *in_order([("type", "#wpTextbox1", v["text"]), ("type", "#wpSummary", v["summary"])], second),
                ("click", "#wpSave"),
            ],
            numbered(title="{word} wood", text="It grows up to {n} metres a decade.", summary="stub number {n}"),
            lambda state, v: state.update({v["title"]: {"text": v["text"], "summary": v["summary"]}}),
        ),
        Lesson(
            "add-line",
            "/index.php?title=Main_Page",
            lambda v, second: [
                *look_up(v["article"]),
                ("click", "#ca-edit a"),
                ("append", "#wpTextbox1", v["line"]),
                ("type", "#wpSummary", v["summary"]),
                ("click", "#wpSave"),
            ],
            [
                v | {"article": article}
                for v, article in zip(
                    numbered(line="See also the {word} survey.", summary="note {n}"), ARTICLES.split("|"), strict=True
                )
            ],
            append,
        ),
    ],
    words={
        "Search Samplepedia…": ["Find an article", "Look something up"],
        "Search": ["Find"],
        "View history": ["Revisions", "Earlier versions"],
        "Past revisions of this page…": ["See what changed"],
        "Edit": ["Modify", "Change"],
        "Edit this page…": ["Open the editor"],
        "Wikitext source editor": ["Page text", "Article body"],
        "Summary": ["Reason", "What changed"],
        "Enter a short summary…": ["Say what you did"],
        "Save changes": ["Publish", "Apply"],
        "Save page": ["Publish", "Create"],
        "Save your changes…": ["Make it public"],
        "Show preview": ["Try it"],
        "Show changes": ["Compare"],
        "Browse by topic": ["Subjects"],
    },
    lists=".vector-menu-content-list, .editButtons, .editOptions, .mw-category, .mw-category-group ul, "
    ".mw-parser-output ul",
)

MODULES = [
    "itertools",
    "zipfile",
    "heapq",
    "textwrap",
    "bisect",
    "shutil",
    "fractions",
    "sqlite3",
    "calendar",
    "pathlib",
    "decimal",
    "secrets",
]
HOWTOS = [
    *["Logging Cookbook|logging-cookbook", "Sorting HOW TO|sorting", "Unicode HOWTO|unicode"],
    *["Descriptor HowTo Guide|descriptor", "Enum HOWTO|enum", "Regular Expression HOWTO|regex"],
    *["Socket Programming HOWTO|sockets", "Argparse Tutorial|argparse", "Logging HOWTO|logging"],
    *["Functional Programming HOWTO|functional", "Annotations Best Practices|annotations"],
    "Curses Programming with Python|curses",
]

PYTHON_DOCS = App(
    state="({})",
    lessons=[
        Lesson(
            "open-module",
            "/index.html",
            lambda v, second: [
                ("type", "input[name=q] >> visible=true >> nth=0", v["module"]),
                ("press", "Enter"),
                ("click", f"ul.search a[href^='library/{v['module']}.html'] >> nth=0"),
            ],
            table("module", *MODULES),
            ends_at=lambda v: f"/library/{v['module']}.html",
        ),
        Lesson(
            "open-howto",
            "/index.html",
            lambda v, second: [
                *([("click", link("Glossary")), ("click", ".related a[href='index.html'] >> nth=0")] if second else []),
                ("click", link("Python HOWTOs")),
                ("click", f".body a[href='{v['file']}.html']"),
            ],
            table("guide|file", *HOWTOS),
            ends_at=lambda v: f"/howto/{v['file']}.html",
        ),
    ],
    words={"Quick search": ["Find in the manual", "Look up"], "Go": ["Find"], "Python HOWTOs": ["Guides", "Recipes"]},
    lists=".toctree-wrapper > ul, .related ul, table.contentstable td, table.contentstable tr",
)

TODOS = [
    f"{verb} the {thing}" for thing in ("fence", "gate", "shed", "shed door") for verb in ("Paint", "Fix", "Measure")
]


def row(title: str) -> str:
    return f"li:has(label:text-is('{title}'))"


TODOMVC = App(
    state="Object.fromEntries(JSON.parse(localStorage['react-todos']).map(it => [it.title, {done: it.completed}]))",
    # React counts on its own order of the list's nodes, so the list is reordered where it is kept.
    prepare=f"""localStorage['react-todos'] = JSON.stringify({TODOS}
        .map((title, id) => ({{id, title, completed: false}}))
        .sort((a, b) => Math.sin(a.id * seed) - Math.sin(b.id * seed)))""",
    lessons=[
        Lesson(
            "add",
            "/",
            lambda v, second: [("type", "#new-todo", v["todo"]), ("press", "Enter")],
            numbered(todo="Plant {n} {word} trees"),
            lambda state, v: state.update({v["todo"]: {"done": False}}),
        ),
        Lesson(
            "tick",
            "/",
            lambda v, second: [("click", f"{row(v['todo'])} .toggle"), ("click", link("Active"))],
            table("todo", *TODOS[::-1]),
            lambda state, v: state[v["todo"]].update(done=True),
            lambda v: "#/active",
        ),
        Lesson(
            "delete",
            "/",
            lambda v, second: [("hover", row(v["todo"])), ("click", f"{row(v['todo'])} .destroy")],
            table("todo", *TODOS[::-1]),
            lambda state, v: state.pop(v["todo"]),
        ),
        Lesson(
            "rename",
            "/",
            lambda v, second: [
                ("dblclick", f"label:text-is('{v['todo']}')"),
                ("type", "li.editing .edit", v["title"]),
                ("press", "Enter"),
            ],
            [v | {"todo": todo} for v, todo in zip(numbered(title="Prune the {word}"), TODOS[::-1], strict=True)],
            lambda state, v: state.update({v["title"]: state.pop(v["todo"])}),
        ),
    ],
    words={
        "What needs to be done?": ["Add a task", "Anything else?"],
        "All": ["Everything"],
        "Active": ["Open", "Still to do"],
        "Completed": ["Finished"],
    },
    lists="#filters",
)

APPS = {"django-admin": DJANGO, "mediawiki": MEDIAWIKI, "python-docs": PYTHON_DOCS, "todomvc": TODOMVC}
