//! A small shop on loopback: a search in HTML and one in JSON, a basket, orders, and a login with a one-time code.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{FromRequest, Query, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Form, Json, Router};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub const PASSWORD: &str = "wet slate & 41";
pub const CODE: &str = "480213";
/// Its page says that it was added, and the basket never has it.
pub const PHANTOM: usize = 7;
const KINDS: [&str; 4] = ["Teapot", "Kettle", "Apron", "Whisk"];
const COLOURS: [&str; 2] = ["Red", "Blue"];
const PRODUCTS: usize = 64;
const PAGE: usize = 12;
const LIVE_SEARCH: &str = r#"<input type=search aria-label="Search the stock"><ul class=hits></ul><script>
document.querySelector('main input').onkeydown = async ({key, target}) => {
    if (key != 'Enter') return;
    const body = JSON.stringify({query: target.value, visitor: 'v-' + Math.random()});
    const answer = await fetch('/api/search', {method: 'POST', body, headers: {'content-type': 'application/json'}});
    document.querySelector('.hits').innerHTML = (await answer.json()).hits.map(hit =>
        `<li><a href="/p/${hit.id}">${hit.name}</a> <b>£${(hit.pence / 100).toFixed(2)}</b>`).join('');
}</script>"#;

pub struct Shop {
    pub host: String,
    books: Arc<Mutex<Books>>,
    _runtime: Runtime,
}

#[derive(Default)]
pub struct Books {
    /// By the value of their cookie.
    pub visitors: HashMap<String, Visitor>,
    /// The path of each POST, apart from searches.
    pub posts: Vec<String>,
    pub messages: Vec<String>,
    /// The field of the search has another name.
    pub is_redesigned: bool,
}

#[derive(Default)]
pub struct Visitor {
    pub is_signed_in: bool,
    pub basket: BTreeMap<usize, usize>,
}

type Fields = HashMap<String, String>;

impl Shop {
    pub fn start() -> Self {
        let (runtime, books) = (Runtime::new().unwrap(), Arc::<Mutex<Books>>::default());
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let host = listener.local_addr().unwrap().to_string();
        runtime.spawn(axum::serve(listener, Router::new().fallback(answer).with_state(books.clone())).into_future());
        Self { host, books, _runtime: runtime }
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }
}

fn name(id: usize) -> String {
    format!("{} {} no. {id}", COLOURS[id / 4 % 2], KINDS[id % 4])
}

fn pence(id: usize) -> usize {
    450 + 125 * id
}

fn price(pence: usize) -> String {
    format!("£{}.{:02}", pence / 100, pence % 100)
}

fn matching(query: &str) -> impl Iterator<Item = usize> {
    (0..PRODUCTS).filter(move |&id| name(id).to_lowercase().contains(&query.to_lowercase()))
}

async fn answer(State(books): State<Arc<Mutex<Books>>>, Query(query): Query<Fields>, request: Request) -> Response {
    let (path, posts) = (request.uri().path().to_owned(), request.method() == Method::POST);
    let cookie = request.headers().get(header::COOKIE).and_then(|it| it.to_str().ok()?.strip_prefix("visit="));
    let cookie = cookie.map(String::from);
    let takes_gzip =
        request.headers().get(header::ACCEPT_ENCODING).is_some_and(|it| it.to_str().unwrap().contains("gzip"));
    if path == "/api/search" {
        let Json(asked) = Json::<Value>::from_request(request, &()).await.unwrap();
        let hits = matching(asked["query"].as_str().unwrap()).take(5);
        let hits: Value = hits.map(|id| json!({"id": id, "name": name(id), "pence": pence(id)})).collect();
        if !takes_gzip {
            return StatusCode::NOT_ACCEPTABLE.into_response();
        }
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        serde_json::to_writer(&mut packed, &json!({"hits": hits})).unwrap();
        let headers = [(header::CONTENT_TYPE, "application/json"), (header::CONTENT_ENCODING, "gzip")];
        return (headers, packed.finish().unwrap()).into_response();
    }
    let fields =
        if posts { Form::from_request(request, &()).await.map(|Form(it)| it).unwrap_or_default() } else { query };
    let mut books = books.lock().unwrap();
    let is_new = cookie.is_none();
    let visit = cookie.unwrap_or_else(|| format!("visit{:016x}", fastrand::u64(..)));
    books.posts.extend(posts.then(|| path.clone()));
    let mut response = books.serve(&visit, &path, posts, &fields);
    if is_new && path != "/favicon.ico" {
        response.headers_mut().insert(header::SET_COOKIE, format!("visit={visit}; Path=/; HttpOnly").parse().unwrap());
    }
    response
}

impl Books {
    fn serve(&mut self, visit: &str, path: &str, posts: bool, fields: &Fields) -> Response {
        let field = |name: &str| fields.get(name).map_or("", String::as_str);
        let visitor = self.visitors.entry(visit.into()).or_default();
        let key = if self.is_redesigned { "term" } else { "q" };
        let login = "<h1>Sign in</h1><form method=post action=/login><label>Name <input name=who></label>
            <label>Password <input type=password name=secret></label><button>Sign in</button></form>";
        let code = "<h1>One more step</h1><form method=post action=/code>
            <label>Code <input name=code autocomplete=one-time-code></label><button>Verify</button></form>";
        let main = match (path, posts) {
            ("/", _) => "<h1>Kitchen things</h1><form method=post action=/write><label>Message <input name=text></label>
                <label>About <select name=about><option>Delivery<option>Returns</select></label><button>Send</button></form>".into(),
            ("/write", true) => {
                self.messages.push(format!("{}: {}", field("about"), field("text")));
                "<p role=status>Thank you, your message was sent</p>".into()
            }
            ("/live", _) => LIVE_SEARCH.into(),
            ("/find", _) => results(key, fields),
            ("/login", true) if (field("who"), field("secret")) == ("ada", PASSWORD) => code.into(),
            ("/login", true) => format!("<p role=alert>Wrong name or password</p>{login}"),
            ("/login", false) => login.into(),
            ("/code", true) if field("code") != CODE => format!("<p role=alert>That code is incorrect</p>{code}"),
            ("/code" | "/logout", true) => {
                visitor.is_signed_in = path == "/code";
                return Redirect::to("/").into_response();
            }
            ("/orders", _) if !visitor.is_signed_in => return Redirect::to("/login").into_response(),
            ("/orders", _) => "<h1>Orders</h1><table><tr><th>Number<th>Total<tr><td>A-17<td>£9.50<tr><td>A-21<td>£30.00</table>".into(),
            ("/basket", true) => {
                let id = field("id").parse().unwrap();
                if id != PHANTOM {
                    *visitor.basket.entry(id).or_default() += field("count").parse::<usize>().unwrap();
                }
                "<p role=status>Added to your basket</p>".into()
            }
            ("/basket", false) if visitor.basket.is_empty() => format!("<h1>Basket</h1><p>Your basket is empty.</p>{}", offers()),
            ("/basket", false) => {
                let line = |(&id, count): (&usize, _)| {
                    format!("<tr><td><a href=/p/{id}>{}</a><td>{count}<td>{}", name(id), price(pence(id) * count))
                };
                let lines: String = visitor.basket.iter().map(line).collect();
                format!("<h1>Basket</h1><table><thead><tr><th>Item<th>Count<th>Sum<tbody>{lines}</table>{}", offers())
            }
            _ => match path.strip_prefix("/p/").and_then(|id| id.parse().ok()) {
                Some(id) => format!("<h1>{}</h1><p>Made to last, for {}.</p>{}", name(id), price(pence(id)), adding(id)),
                None => return StatusCode::NOT_FOUND.into_response(),
            },
        };
        let door = match visitor.is_signed_in {
            true => {
                "<details><summary>Ada</summary><form method=post action=/logout><button>Sign out</button></form></details>"
            }
            false => "<a href=/login>Sign in</a>",
        };
        let (count, query) = (visitor.basket.len(), field(key).replace('"', "&quot;"));
        let search =
            format!("<form action=/find><input type=search name={key} value=\"{query}\" aria-label=Search></form>");
        let search = if path == "/live" { "" } else { &search };
        Html(format!(
            "<!doctype html><title>Kitchen shop</title><style>.spare {{display: none}}</style><header>{search}
            <a href=/basket>Basket ({count})</a> <a href=/orders>Your orders</a> {door}</header><main>{main}</main>"
        ))
        .into_response()
    }
}

fn adding(id: usize) -> String {
    format!(
        "<form method=post action=/basket><input type=hidden name=id value={id}>
        <label>Quantity <input type=number name=count value=1></label><button>Add to basket</button></form>"
    )
}

fn offers() -> String {
    let offer = |id| format!("<li><a href=/p/{id}>{}</a> <b>{}</b>{}", name(id), price(pence(id)), adding(id));
    format!("<h2>You may like</h2><ul class=offers>{}</ul>", [3, PHANTOM, 11].map(offer).concat())
}

fn results(key: &str, fields: &Fields) -> String {
    let field = |name: &str| fields.get(name).map_or("", String::as_str);
    let (query, colour, page) = (field(key), field("colour"), field("page").parse().unwrap_or(0usize));
    let found: Vec<usize> = matching(query).filter(|&id| name(id).starts_with(colour)).skip(page * PAGE).collect();
    if found.is_empty() {
        return format!("<h1>Search</h1><p>No results.</p>{}", offers());
    }
    let card = |&id: &usize| {
        let (name, price) = (name(id), price(pence(id)));
        format!(
            "<li><h3><a href='/p/{id}?utm_source=list'>{name}</a></h3><p class=spare>Sold out</p><p class=price>{price}</p>"
        )
    };
    let cards: String = found.iter().take(PAGE).map(card).collect();
    let filters = COLOURS.map(|colour| format!("<a href='?{key}={query}&colour={colour}'>{colour} ones</a> ")).concat();
    let next = format!("<a href='?{key}={query}&colour={colour}&page={}'>Next</a>", page + 1);
    let next = if found.len() > PAGE { &next } else { "" };
    format!("<h1>Search</h1><aside>{filters}</aside><ol class=results>{cards}</ol><nav>{next}</nav>")
}
