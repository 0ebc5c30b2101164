//! What Discord's clients make of a text. Where they are lenient, as with `snake_case_names`, this still sees markup.

const PAIRED: [&str; 5] = ["*", "_", "`", "~~", "||"];
const LINE_STARTS: [&str; 8] = ["# ", "## ", "### ", "-# ", "> ", ">>> ", "- ", "* "];
/// A masked link, mentions of users, channels and commands, custom emoji, and a time.
const ANYWHERE: [&str; 7] = ["](", "<@", "<#", "</", "<:", "<a:", "<t:"];

pub(super) struct Rendered {
    /// Without the backslashes that escape something.
    pub(super) text: String,
    pub(super) has_markup: bool,
}

pub(super) fn render(source: &str) -> Rendered {
    // `active` has a letter in place of whatever cannot be markup.
    let (mut text, mut active) = (String::new(), String::new());
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let escaped = rest.strip_prefix('\\').and_then(|after| after.chars().next());
        let taken = if let Some(escaped) = escaped.filter(|c| !c.is_ascii_alphanumeric() && !c.is_whitespace()) {
            text.push(escaped);
            active.push('x');
            1 + escaped.len_utf8()
        } else if let Some(length) = address_length(rest) {
            // Backslashes escape nothing in an address, and so they show.
            text.push_str(&rest[..length]);
            active.push('x');
            length
        } else {
            text.push(first);
            active.push(first);
            first.len_utf8()
        };
        rest = &rest[taken..];
    }
    Rendered { text, has_markup: has_markup(&active) }
}

fn address_length(text: &str) -> Option<usize> {
    let is_address = text.starts_with("http://") || text.starts_with("https://");
    is_address.then(|| text.find(|c: char| c.is_whitespace() || c == '<' || c == '>').unwrap_or(text.len()))
}

fn has_markup(text: &str) -> bool {
    let starts_block = |line: &str| {
        let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        LINE_STARTS.iter().any(|start| line.starts_with(start))
            || (after_number != line && after_number.starts_with(". "))
    };
    PAIRED.iter().any(|mark| text.matches(mark).count() >= 2)
        || ANYWHERE.iter().any(|mark| text.contains(mark))
        || text.lines().map(str::trim_start).any(starts_block)
}
