//! The main content as Markdown. The shown tree is written as plain HTML, which `htmd` converts.

use htmd::HtmlToMarkdown;
use htmd::options::{BrStyle, BulletListMarker, Options};
use katai_core::Region;

use super::link::untracked;
use super::table::Table;
use crate::document::{Document, Id, Visit};

/// The converter recurses, so deeper markup is flattened.
const DEEPEST: usize = 40;
const BUTTON_BYTES: usize = 30;
const KEPT_TAGS: &str = "h1 h2 h3 h4 h5 h6 p ul ol li blockquote code strong b em i del br hr";

pub fn markdown(document: &Document) -> String {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        br_style: BrStyle::Backslash,
        ..Options::default()
    };
    let has_content =
        document.nodes.iter().any(|node| node.is_text() && node.weight > 0 && node.region == Region::Main);
    let mut html = String::new();
    write(document, 0, has_content, &mut html);
    let converter = HtmlToMarkdown::builder().options(options).build();
    converter.convert(&*html).expect("a string can be read, and no limit of depth is set")
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

fn write(document: &Document, root: Id, only_content: bool, html: &mut String) {
    let mut open: Vec<(Id, &str)> = Vec::new();
    let mut walk = document.walk(root);
    while let Some(visit) = walk.next() {
        let Visit::Enter(id) = visit else {
            if let Some((_, tag)) = open.pop_if(|(id, _)| visit == Visit::Leave(*id)) {
                html.extend(["</", tag, ">"]);
            }
            continue;
        };
        let node = &document[id];
        let is_furniture = || {
            let in_title = open.iter().any(|(_, tag)| *tag == "h1") || node.tag() == "h1";
            only_content && !matches!(node.region, Region::Main | Region::Dialog) && !in_title
        };
        // A short button is the page's machinery, unless it is a heading's, as in an accordion.
        let is_machinery = matches!(node.tag(), "button" | "svg")
            && node.weight < BUTTON_BYTES
            && open
                .iter()
                .all(|&(outer, _)| document[outer].heading_level().is_none() || document[outer].weight > node.weight);
        if node.piece.on_hover || is_machinery {
            walk.skip_inside(id);
            continue;
        }
        let attribute = |name, value: &str| format!(" {name}=\"{}\"", escape(value));
        let (tag, attributes) = match node.tag() {
            _ if is_furniture() => continue,
            "" => {
                *html += &escape(&node.piece.text);
                continue;
            }
            "pre" => {
                html.extend(["<pre><code>", &escape(&document.lines_of(id)), "</code></pre>"]);
                walk.skip_inside(id);
                continue;
            }
            "table" if let Some(table) = Table::of(document, id) => {
                write_table(document, &table, html);
                walk.skip_inside(id);
                continue;
            }
            _ if open.len() >= DEEPEST => {
                *html += if node.is_block() { "<br>" } else { "" };
                continue;
            }
            "img" => match node.attribute("alt").filter(|alt| !alt.trim().is_empty()).zip(node.attribute("src")) {
                Some((alt, src)) => ("img", attribute("alt", alt) + &attribute("src", &untracked(src))),
                None => continue,
            },
            _ if let Some(href) = document.href(id) => {
                let words = document.text_of(id);
                if words.chars().all(katai_page::text::is_permalink_glyph) && !words.is_empty() || words == "#" {
                    walk.skip_inside(id);
                    continue;
                }
                if words.is_empty() && document.within(id).all(|inner| document[inner].attribute("alt").is_none()) {
                    continue;
                }
                ("a", attribute("href", &shortened(&untracked(href), &document.page.url)))
            }
            "ol" => ("ol", node.attribute("start").map(|start| attribute("start", start)).unwrap_or_default()),
            tag if KEPT_TAGS.split(' ').any(|kept| kept == tag) => (tag, String::new()),
            // A wrapper around blocks adds only depth.
            _ if document.children(id).all(|child| document[child].is_block()) && node.end > id + 1 => continue,
            _ if node.is_block() && id != root => ("div", String::new()),
            _ => continue,
        };
        html.extend(["<", tag, &attributes, ">"]);
        open.extend((!matches!(tag, "img" | "br" | "hr")).then_some((id, tag)));
    }
}

/// A link to a place in this page needs only its fragment.
fn shortened(href: &str, page: &str) -> String {
    let page = page.split('#').next().unwrap_or_default();
    href.strip_prefix(page).filter(|rest| rest.starts_with('#')).unwrap_or(href).into()
}

/// With its spans spread out and a row of headings, which Markdown's tables need.
fn write_table(document: &Document, table: &Table, html: &mut String) {
    html.extend(["<p>", &escape(&table.caption), "</p><table><thead><tr>"]);
    for column in 0..table.width {
        html.extend(["<th>", &escape(table.columns.get(column).map_or("", String::as_str)), "</th>"]);
    }
    *html += "</tr></thead><tbody>";
    for row in &table.rows {
        *html += "<tr>";
        for cell in row {
            *html += "<td>";
            match cell.filter(|&cell| document.within(cell).any(|inner| document.href(inner).is_some())) {
                Some(cell) => write(document, cell, false, html),
                None => html.extend(cell.map(|cell| escape(&document.text_of(cell)))),
            }
            *html += "</td>";
        }
        *html += "</tr>";
    }
    *html += "</tbody></table>";
}
