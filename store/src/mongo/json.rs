//! JSON as BSON. The driver's own conversion would give a meaning to keys such as `$date`, which users can write.

use mongodb::bson::Bson;
use serde_json::Value;

pub(super) fn to_bson(value: Value) -> Bson {
    match value {
        Value::Null => Bson::Null,
        Value::Bool(value) => value.into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Bson::Int64),
        Value::String(text) => text.into(),
        Value::Array(items) => Bson::Array(items.into_iter().map(to_bson).collect()),
        Value::Object(fields) => Bson::Document(fields.into_iter().map(|(key, value)| (key, to_bson(value))).collect()),
    }
}
