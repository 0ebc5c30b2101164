//! Plain text out of what sites send.

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};
use scraper::{ElementRef, Node};

use super::{html, limits::Exceeded};
use crate::Item;

const LONGEST_HEADLINE: usize = 140;
const LONGEST_ENTITY: usize = 34;
const BREAKS: [&str; 16] = [
    "blockquote",
    "br",
    "dd",
    "div",
    "dt",
    "figcaption",
    "h1",
    "h2",
    "h3",
    "h4",
    "li",
    "p",
    "pre",
    "td",
    "th",
    "title",
];

/// One line, without control characters.
pub(crate) fn tidy(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut line: String = words.flat_map(|word| [" ", word]).skip(1).collect();
    line.shrink_to_fit();
    line
}

pub(crate) fn non_blank(text: &str) -> Option<String> {
    Some(tidy(text)).filter(|text| !text.is_empty())
}

/// The beginning of a text, cut between words where it has any.
pub(crate) fn headline(text: &str) -> String {
    let text = tidy(text);
    let Some((end, _)) = text.char_indices().nth(LONGEST_HEADLINE) else { return text };
    let last_space = text[..end].rfind(' ').filter(|&space| space > end / 2);
    format!("{}…", &text[..last_space.unwrap_or(end)])
}

impl Item {
    /// For sites whose posts have a text and no title. The description holds a text that is too long for the title.
    pub(crate) fn captioned(self, text: &str) -> Self {
        let title = headline(text);
        let description = if title == tidy(text) { "" } else { text.trim() };
        Self { title, description: description.to_owned(), ..self }
    }
}

/// Decodes entities once. Tags and a bare `&` stay.
pub(crate) fn unescape(text: &str) -> String {
    let mut parts = text.split('&');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let name = part.split_once(';').filter(|(name, _)| name.len() <= LONGEST_ENTITY);
        match name.and_then(|(name, rest)| Some((entity(name)?, rest))) {
            Some((decoded, rest)) => plain.extend([&decoded, rest]),
            None => plain.extend(["&", part]),
        }
    }
    plain
}

/// Decodes what stands between `&` and `;`, as the HTML standard does.
fn entity(name: &str) -> Option<String> {
    let Some(number) = name.strip_prefix('#') else {
        let &(first, second) = NAMED_ENTITIES.get(&format!("{name};")[..])?;
        return [first, second].into_iter().filter(|&code| code != 0).map(char::from_u32).collect();
    };
    let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |digits| (digits, 16));
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let decoded = u32::from_str_radix(digits, radix).ok().and_then(|code| match code {
        0 => None,
        // Sites mean Windows-1252 by these.
        0x80..=0x9f => C1_REPLACEMENTS[code as usize - 0x80].or(char::from_u32(code)),
        _ => char::from_u32(code),
    });
    Some(decoded.unwrap_or(char::REPLACEMENT_CHARACTER).into())
}

pub(crate) fn from_html(html: &str) -> Result<String, Exceeded> {
    Ok(of_element(html::fragment(html)?.root_element()))
}

/// What a reader would see, with a space where a block starts or ends.
pub(crate) fn of_element(element: ElementRef) -> String {
    let is = |node: &Node, names: &[&str]| node.as_element().is_some_and(|element| names.contains(&element.name()));
    let mut text = String::new();
    for node in element.descendants() {
        if is(node.value(), &BREAKS) || node.prev_sibling().is_some_and(|before| is(before.value(), &BREAKS)) {
            text.push(' ');
        }
        let is_code = |parent| is(parent, &["script", "style", "noscript", "iframe"]);
        if let Some(part) = node.value().as_text()
            && !node.parent().is_some_and(|parent| parent.id() != element.id() && is_code(parent.value()))
        {
            text.push_str(part);
        }
    }
    tidy(&text)
}
