//! What can be done on a page, told by the shape and the words of its controls, and never by which site it is.

use katai_core::policy::{Challenge, is_consequential};
use katai_core::{Element, InputKind, Region, Role, Snapshot, State};
use katai_page::text;
use url::Url;

const SEARCH: &str = "search|find|query|keyword|keywords|q|suche|suchen|recherche|rechercher|buscar|cerca|zoeken";
const CARTS: &str = "cart|basket|bag|trolley|warenkorb|panier|carrito|carrello|winkelwagen";
const USER: &str = "username|user|email|e-mail|login|account|phone|identifier";
const CODE: &str = "otp|totp|2fa|mfa|code|token|passcode";
/// A longer name is a title that happens to have the word in it.
const MOST_WORDS: usize = 5;

/// Somewhere that a page may lead to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Search,
    Login,
    Logout,
    Cart,
    Orders,
    /// Any page about the user.
    Account,
    /// A list of the site's parts, which a narrow page hides behind one button.
    Map,
}

/// The way to a [`Place`].
#[derive(Clone, Copy, Debug)]
pub enum Way<'a> {
    Control(&'a Element),
    /// The control is in the menu that this one opens.
    Menu(&'a Element),
}

impl Place {
    fn words(self) -> &'static str {
        match self {
            Self::Search => "search|suche|recherche|buscar",
            Self::Login => "log in|login|sign in|signin|log on|anmelden|se connecter|connexion|iniciar sesión|accedi",
            Self::Logout => "log out|logout|sign out|signout|log off|abmelden|déconnexion|cerrar sesión|esci",
            Self::Cart => CARTS,
            Self::Orders => "orders|order history|purchases|purchase history|bestellungen|commandes|pedidos|ordini",
            Self::Account => "account|profile|settings|preferences|orders|dashboard|admin|konto|compte|cuenta",
            Self::Map => "site map|sitemap|menu|navigation",
        }
    }

    /// Whether a control's words are this place's. A product may be a "Laundry basket".
    fn is_named(self, name: &str) -> bool {
        const FILLER: &str = "my|your|view|show|open|go|to|the|shopping|mini|item|items|in|empty|products|icon";
        let is_filler = |word: &str| !word.contains(char::is_alphabetic) || text::mentions(word, FILLER);
        let is_bare = || name.split(' ').all(|word| is_filler(word) || text::mentions(word, CARTS));
        text::mentions(name, self.words())
            && match self {
                Self::Cart => is_bare(),
                Self::Account => name.split(' ').count() <= MOST_WORDS && !Self::Logout.is_named(name),
                _ => name.split(' ').count() <= MOST_WORDS,
            }
    }

    /// The controls that lead here: those that say so, and then the links whose address does.
    pub fn controls(self, page: &Snapshot) -> impl Iterator<Item = &Element> {
        let is_pressed = move |it: &&Element| {
            matches!(it.role, Role::Link | Role::Button | Role::MenuItem | Role::Clickable | Role::Tab)
                && !it.state.intersects(State::DISABLED | State::COLUMN_HEADER)
                && (matches!(self, Self::Login | Self::Logout) || !it.is(State::IN_PROSE))
                && (self == Self::Logout || !is_consequential(it) && !it.is(State::SUBMITS))
        };
        let says = move |it: &&Element| self.is_named(if text::has_words(&it.name) { &it.name } else { &it.hint });
        let is_addressed = move |it: &&Element| {
            let last = link(it).and_then(|url| Some(url.path_segments()?.rfind(|it| !it.is_empty())?.to_owned()));
            let stem = last.unwrap_or_default().split('.').next().unwrap_or_default().replace(['-', '_'], " ");
            self.words().split('|').any(|word| word.eq_ignore_ascii_case(&stem)) && !says(it)
        };
        let pressed = move || page.elements.iter().filter(is_pressed);
        // A page's own furniture comes before its content.
        let named = move |in_main| pressed().filter(says).filter(move |it| (it.region == Region::Main) == in_main);
        named(false).chain(named(true)).chain(pressed().filter(is_addressed))
    }

    pub fn way(self, page: &Snapshot) -> Option<Way<'_>> {
        let holds = |menu: &&Element| menu.conceals.split(" | ").any(|name| self.is_named(name));
        let control = self.controls(page).find(|it| !it.is(State::EXPANDED)).map(Way::Control);
        control.or_else(|| page.elements.iter().find(holds).map(Way::Menu))
    }
}

/// Where a link leads, unless it only runs a script.
pub fn link(element: &Element) -> Option<Url> {
    let leads = element.role != Role::Button && !element.is(State::SUBMITS);
    Url::parse(element.destination()?).ok().filter(|url| leads && url.scheme().starts_with("http"))
}

pub fn says(element: &Element, words: &str) -> bool {
    let hint = text::identifier_words(&element.hint).join(" ");
    [&element.name, &element.hint, &hint].iter().any(|said| text::mentions(said, words))
}

pub fn label(element: &Element) -> &str {
    if element.name.is_empty() { &element.hint } else { &element.name }
}

fn takes_a_line(element: &Element) -> bool {
    element.is_typeable()
        && matches!(element.input, InputKind::Text | InputKind::Email | InputKind::Tel | InputKind::Number)
}

pub fn is_field(element: &Element) -> bool {
    let is_choice = element.role == Role::Select || element.role.is_toggle();
    element.is_typeable() || is_choice && !element.is(State::DISABLED)
}

pub fn members(page: &Snapshot, form: Option<u32>) -> impl Iterator<Item = &Element> {
    page.elements.iter().filter(move |it| it.form == form)
}

pub fn search_box(page: &Snapshot) -> Option<&Element> {
    let rank = |field: &Element| {
        let form = page.form_of(field);
        let is_alone = members(page, field.form).filter(|it| it.is_typeable()).count() == 1;
        let searches = form.is_some_and(|form| form.searches);
        let is_declared = field.role == Role::Searchbox || says(field, SEARCH);
        // A field of a form that sends something only looks a value up.
        let fits = if form.is_some() { searches && (is_declared || is_alone) } else { is_declared };
        fits.then_some((!field.is(State::COVERED), is_declared, !says(field, "filter|tag|tags")))
    };
    let fields = page.elements.iter().filter(|it| it.is_typeable() && it.input != InputKind::Password);
    // Of equals, the first.
    fields.rev().filter_map(|field| Some((rank(field)?, field))).max_by_key(|(rank, _)| *rank).map(|(_, field)| field)
}

/// The button that sends this field's form: the first after it.
pub fn submit_button<'a>(page: &'a Snapshot, field: &Element) -> Option<&'a Element> {
    let submits = |it: &&Element| it.is(State::SUBMITS);
    members(page, field.form).skip_while(|it| it.id != field.id).find(submits).filter(|_| field.form.is_some())
}

/// The one password field of a form. Signing up and changing a password ask for a new one, usually twice.
pub fn password_field(page: &Snapshot) -> Option<&Element> {
    let is_password = |it: &&Element| it.input == InputKind::Password && it.is_typeable();
    let signs_in = |field: &&Element| {
        let creates = |button: &Element| {
            says(button, "sign up|register|create|save|update|change|delete") && !Place::Login.is_named(&button.name)
        };
        members(page, field.form).filter(is_password).count() == 1
            && !submit_button(page, field).is_some_and(creates)
            && Challenge::of(field).is_none()
    };
    page.elements.iter().filter(is_password).find(signs_in)
}

/// The field for who is signing in: the one before the password, or alone on a first screen.
pub fn user_field<'a>(page: &'a Snapshot, password: Option<&Element>) -> Option<&'a Element> {
    if let Some(password) = password {
        let earlier = members(page, password.form).take_while(|it| it.id != password.id);
        return earlier.filter(|it| takes_a_line(it) && it.role != Role::Searchbox).last();
    }
    let is_titled = |said: &str| text::mentions(said, Place::Login.words());
    lone_fields(page).find(|field| {
        let button = submit_button(page, field).map_or("", |button| &button.name);
        let signs_in =
            [page.section_of(field), button].into_iter().any(is_titled) || text::mentions(&field.hint, "username");
        (field.input == InputKind::Email || says(field, USER)) && signs_in
    })
}

pub fn code_field(page: &Snapshot) -> Option<&Element> {
    let is_other = |field: &Element| says(field, "promo|coupon|discount|voucher|gift|post|postal|zip");
    let declared = page.elements.iter().find(|it| Challenge::of(it) == Some(Challenge::Code));
    declared
        .or_else(|| lone_fields(page).find(|it| says(it, CODE) && !is_other(it) && Place::Logout.way(page).is_none()))
}

/// The fields that are the only one to type in of a form that is no search.
fn lone_fields(page: &Snapshot) -> impl Iterator<Item = &Element> {
    page.elements.iter().filter(|field| {
        takes_a_line(field)
            && page.form_of(field).is_some_and(|form| !form.searches)
            && members(page, field.form).filter(|it| it.is_typeable()).count() == 1
    })
}

pub fn asks_for_login(page: &Snapshot) -> bool {
    matches!(page.status, Some(401 | 403)) || password_field(page).or_else(|| user_field(page, None)).is_some()
}

pub fn adds_to_cart(element: &Element) -> bool {
    let name = label(element);
    let adds = text::mentions(name, "add|put|in den|ajouter|añadir|aggiungi");
    element.role.is_control() && element.input == InputKind::None && adds && text::mentions(name, CARTS)
}

/// The button that adds this item, on a page that may offer others beside it.
pub fn add_button<'a>(page: &'a Snapshot, title: &str) -> Option<&'a Element> {
    let buttons: Vec<&Element> =
        page.elements.iter().filter(|it| adds_to_cart(it) && it.region == Region::Main).collect();
    let is_its =
        |button: &&&Element| [page.section_of(button), page.row_of(button)].iter().any(|place| is_titled(place, title));
    // An only button in a card of its own is another item's: this one is sold out.
    let is_anothers = |button: &&Element| {
        let in_card = |it: &Element| it.row.is_some() && it.row == button.row;
        page.elements.iter().any(|it| in_card(it) && it.role == Role::Link && !adds_to_cart(it) && link(it).is_some())
    };
    let free: Vec<&Element> = buttons.iter().copied().filter(|it| !is_anothers(it)).collect();
    buttons.iter().find(is_its).copied().or(free.first().copied().filter(|_| free.len() == 1))
}

/// Whether `text` begins with a title, which may have been cut.
pub fn is_titled(text: &str, title: &str) -> bool {
    let (text, title) = (text.to_lowercase(), title.to_lowercase());
    let is_cut = title.ends_with('…');
    let rest = text.strip_prefix(title.trim_end_matches('…')).filter(|_| !title.is_empty());
    rest.is_some_and(|rest| is_cut || !rest.starts_with(char::is_alphanumeric))
}

/// A control that turns a list's page, or adds to it, by script.
pub fn next_button(page: &Snapshot) -> Option<&Element> {
    const NAMES: [&str; 6] = ["next", "next page", "load more", "show more", "more results", "show more results"];
    page.elements.iter().rfind(|it| {
        let name = it.name.to_lowercase();
        it.role.is_control()
            && !it.is(State::DISABLED)
            && NAMES.contains(&name.trim_matches(|c: char| !c.is_alphabetic()))
    })
}

/// A form that sends something, other than a login.
pub struct Form<'a> {
    pub fields: Vec<&'a Element>,
    pub button: &'a Element,
}

pub fn forms(page: &Snapshot) -> Vec<Form<'_>> {
    let form = |index: u32| {
        let fields: Vec<&Element> = members(page, Some(index)).filter(|it| is_field(it)).collect();
        let button = submit_button(page, fields.last()?).or_else(|| submit_button(page, fields[0]))?;
        let is_other_verb = fields.iter().any(|it| it.input == InputKind::Password) || adds_to_cart(button);
        (!page.forms[index as usize].searches && !is_other_verb).then_some(Form { fields, button })
    };
    (0..page.forms.len() as u32).filter_map(form).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_told_from_what_only_shares_its_word() {
        for name in ["Basket (2)", "View shopping cart", "2 items in bag", "Cart £12.50"] {
            assert!(Place::Cart.is_named(name), "{name}");
        }
        for name in ["Laundry basket", "Add to cart", "Bags"] {
            assert!(!Place::Cart.is_named(name), "{name}");
        }
        assert!(Place::Login.is_named("Sign in") && !Place::Login.is_named("How to sign in on a new phone"));
        assert!(
            is_titled("Teapot £4", "teapot") && is_titled("Teapots", "Tea…") && !is_titled("Teapot 12", "Teapot 1")
        );
    }
}
