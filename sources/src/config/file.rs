//! The TOML file: its layout, its ids, and the line of every mistake.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{ConfigError, Definition, KeyError, Keys, Options, keys::unknown};

const MAX_ID_LENGTH: usize = 64;

/// Parses and fully validates a sources file, without the network or the environment. `file` is for messages.
pub fn parse(text: &str, file: &str) -> Result<Vec<Definition>, ConfigError> {
    with_lines(text, file, definitions)
}

/// The keys of each `[[delivery]]`, which `check` validates.
pub fn parse_deliveries(text: &str, file: &str, check: CheckDelivery) -> Result<Vec<Map<String, Value>>, ConfigError> {
    with_lines(text, file, |text| deliveries(text, check))
}

pub type CheckDelivery = fn(&Map<String, Value>) -> Result<(), KeyError>;

fn with_lines<T>(text: &str, file: &str, read: impl Fn(&str) -> Result<T, LocatedError>) -> Result<T, ConfigError> {
    let text = text.trim_start_matches('\u{feff}');
    read(text).map_err(|(offset, message)| {
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        ConfigError(format!("{file}:{line}: {message}"))
    })
}

/// A byte offset, and what is wrong there.
type LocatedError = (usize, String);
type Node<'a> = Spanned<DeValue<'a>>;

fn definitions(text: &str) -> Result<Vec<Definition>, LocatedError> {
    let document = DeTable::parse(text).map_err(|error| syntax_mistake(text, &error))?;
    let (mut defaults, mut sources) = (None, &[][..]);
    for (key, node) in document.get_ref() {
        match (key.get_ref().as_ref(), node.get_ref()) {
            ("defaults", DeValue::Table(_)) => defaults = Some(node),
            ("source", DeValue::Array(list)) => sources = list,
            ("delivery", DeValue::Array(list)) if list.iter().all(|node| node.get_ref().as_table().is_some()) => {}
            ("delivery", _) => return Err((key.span().start, "start each delivery with `[[delivery]]`".into())),
            ("defaults", _) => return Err((key.span().start, "write the defaults under `[defaults]`".into())),
            ("source", _) => return Err((key.span().start, "start each source with `[[source]]`".into())),
            (other, _) => return Err((key.span().start, unknown("key", other, &["defaults", "source", "delivery"]))),
        }
    }

    let shared = defaults.map(read_defaults).transpose()?.unwrap_or_default();
    let mut taken = HashMap::new();
    let mut definitions = Vec::new();
    for node in sources {
        let mut keys = shared.clone();
        keys.extend(table(node)?);
        let definition = read_source(keys).map_err(|error| locate(node, error))?;
        if let Some(first) = taken.insert(definition.id().to_ascii_lowercase(), definition.id().to_owned()) {
            let message = format!("duplicate id `{}`: an earlier source is called `{first}`", definition.id());
            return Err(locate(node, KeyError::new("id", message)));
        }
        definitions.push(definition);
    }
    Ok(definitions)
}

fn deliveries(text: &str, check: CheckDelivery) -> Result<Vec<Map<String, Value>>, LocatedError> {
    let document = DeTable::parse(text).map_err(|error| syntax_mistake(text, &error))?;
    let (mut taken, mut deliveries) = (HashSet::new(), Vec::new());
    for node in document.get_ref().get("delivery").and_then(|list| list.get_ref().as_array()).into_iter().flatten() {
        let keys = table(node)?;
        check(&keys).map_err(|error| locate(node, error))?;
        let id = keys.get("id").and_then(Value::as_str).unwrap_or_default();
        if !taken.insert(id.to_ascii_lowercase()) {
            return Err(locate(node, KeyError::new("id", format!("duplicate id `{id}`: an earlier delivery has it"))));
        }
        deliveries.push(keys);
    }
    Ok(deliveries)
}

/// The error's `Display` would quote the line, which may hold a secret.
fn syntax_mistake(text: &str, error: &toml::de::Error) -> LocatedError {
    let offset = error.span().map_or(0, |span| span.start);
    let line = text.get(..offset).and_then(|before| text[before.rfind('\n').map_or(0, |end| end + 1)..].lines().next());
    // Text pasted from a web page brings these characters along. They are hard to see, so the error names them.
    let hint = match line.unwrap_or_default() {
        line if line.contains('\u{a0}') => "; the line holds a no-break space, so type its spaces anew",
        line if line.contains(['“', '”', '„', '‘', '’']) => {
            "; the line holds curly quotes, so type straight ones"
        }
        _ => "",
    };
    (offset, format!("invalid TOML: {}{hint}", error.message()))
}

fn read_defaults(node: &Node) -> Result<Map<String, Value>, LocatedError> {
    let defaults = table(node)?;
    let keys = Keys::new(&defaults, None);
    keys.allow(Options::KEYS).and_then(|()| Options::read(&keys)).map_err(|error| locate(node, error))?;
    Ok(defaults)
}

pub(super) fn read_source(mut keys: Map<String, Value>) -> Result<Definition, KeyError> {
    let mut take = |key| match keys.remove(key) {
        Some(Value::String(text)) => Ok(text),
        Some(_) => Err(KeyError::new(key, format!("`{key}` must be a string"))),
        None => Err(match keys.keys().find(|other| strsim::osa_distance(&other.to_lowercase(), key) <= 1) {
            Some(near) => KeyError::new(near, unknown("key", near, &[key])),
            None => KeyError::new(key, format!("missing key `{key}`")),
        }),
    };
    let (id, kind) = (take("id")?, take("type")?);
    check_id(&id)?;
    Definition::checked(id, kind, keys)
}

pub fn check_id(id: &str) -> Result<(), KeyError> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    if id.is_empty() || id.len() > MAX_ID_LENGTH || !id.chars().all(allowed) {
        return Err(KeyError::new("id", format!("`id` must be 1 to {MAX_ID_LENGTH} of A-Z, a-z, 0-9, `.`, `_`, `-`")));
    }
    Ok(())
}

/// Points at the error's key, or else at the nearest table around it.
fn locate(mut node: &Node, error: KeyError) -> LocatedError {
    for part in error.key.split('.') {
        match node.get_ref().get(part) {
            Some(inner) => node = inner,
            None => break,
        }
    }
    (node.span().start, error.message)
}

fn table(node: &Node) -> Result<Map<String, Value>, LocatedError> {
    let table = node.get_ref().as_table().ok_or((node.span().start, "start each source with `[[source]]`".into()))?;
    table.iter().map(|(key, node)| Ok((key.get_ref().to_string(), json(node)?))).collect()
}

fn json(node: &Node) -> Result<Value, LocatedError> {
    let out_of_range = || (node.span().start, "this number is out of range".to_owned());
    Ok(match node.get_ref() {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(time) => time.to_string().into(),
        DeValue::Integer(n) => i64::from_str_radix(n.as_str(), n.radix()).map_err(|_| out_of_range())?.into(),
        DeValue::Float(n) => match n.as_str().parse::<f64>().map_err(|_| out_of_range())? {
            n if n.is_finite() => n.into(),
            // JSON has no infinity.
            n => n.to_string().into(),
        },
        DeValue::Array(list) => list.iter().map(json).collect::<Result<_, _>>()?,
        DeValue::Table(_) => table(node)?.into(),
    })
}
