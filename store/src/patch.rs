//! Changes to stored JSON. Writing only what changed keeps the fields that a newer release has added.

use serde::Serialize;
use serde_json::Value;

use crate::Result;

/// A field's path, and its new value or `None` if it is gone.
pub(crate) type FieldChange = (Vec<String>, Option<Value>);

pub(crate) fn diff(old: &impl Serialize, new: &impl Serialize) -> Result<Vec<FieldChange>> {
    let mut changes = Vec::new();
    compare(&[], Some(&serde_json::to_value(old)?), Some(&serde_json::to_value(new)?), &mut changes);
    Ok(changes)
}

fn compare(path: &[String], old: Option<&Value>, new: Option<&Value>, changes: &mut Vec<FieldChange>) {
    let below = |name: String| [path, &[name]].concat();
    match (old, new) {
        _ if old == new => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
                compare(&below(name.clone()), old.get(name), new.get(name), changes);
            }
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                compare(&below(index.to_string()), Some(old), Some(new), changes);
            }
        }
        _ => changes.push((path.to_vec(), new.cloned())),
    }
}

/// The JSON to store in place of `stored`, which was read as `old` and has become `new`.
pub(crate) fn rewrite<T: Serialize>(stored: &str, old: &T, new: &T) -> Result<String> {
    if serde_json::to_string(old)? == stored {
        return Ok(serde_json::to_string(new)?);
    }
    let mut value: Value = serde_json::from_str(stored)?;
    for (path, field) in diff(old, new)? {
        // The stored form is an older one, with another shape, so there is nothing newer in it to keep.
        if set(&mut value, &path, field).is_none() {
            return Ok(serde_json::to_string(new)?);
        }
    }
    Ok(value.to_string())
}

fn set(value: &mut Value, path: &[String], field: Option<Value>) -> Option<()> {
    match (value, path) {
        (value, []) => *value = field?,
        (Value::Object(fields), [name]) => {
            fields.remove(name);
            fields.extend(field.map(|field| (name.clone(), field)));
        }
        (Value::Object(fields), [name, rest @ ..]) => set(fields.get_mut(name)?, rest, field)?,
        (Value::Array(items), [index, rest @ ..]) => set(items.get_mut(index.parse::<usize>().ok()?)?, rest, field)?,
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(stored: Value, old: Value, new: Value, expected: Value) {
        assert_eq!(rewrite(&stored.to_string(), &old, &new).unwrap().parse::<Value>().unwrap(), expected);
    }

    #[test]
    fn unknown_fields_stay_at_any_depth() {
        check(
            json!({"a": 1, "gone": 1, "list": [{"b": 1, "newer": 1}], "newer": 1}),
            json!({"a": 1, "gone": 1, "list": [{"b": 1}]}),
            json!({"a": 2, "added": 1, "list": [{"b": 2}]}),
            json!({"a": 2, "added": 1, "list": [{"b": 2, "newer": 1}], "newer": 1}),
        );
    }

    #[test]
    fn an_older_shape_is_replaced() {
        check(json!([1, 2]), json!({"a": 1, "b": 2}), json!({"a": 1, "b": 3}), json!({"a": 1, "b": 3}));
    }
}
