//! A MongoDB database as canonical extended JSON, which any server version can load.

use std::path::Path;

use mongodb::{
    Database,
    bson::{Bson, Document, doc},
};
use serde_json::json;

use crate::write_lines;

pub(crate) async fn write(database: &Database, folder: &Path) {
    let (mut names, mut commands) = (database.list_collection_names().await.unwrap(), Vec::new());
    names.sort();
    for name in names {
        let mut cursor = database.collection::<Document>(&name).find(doc! {}).sort(doc! { "_id": 1 }).await.unwrap();
        let mut lines = Vec::new();
        while cursor.advance().await.unwrap() {
            lines.push(line(cursor.deserialize_current().unwrap()));
        }
        write_lines(&folder.join(format!("collections/{name}.jsonl")), lines);

        let listed = database.run_command(doc! { "listIndexes": &name }).await.unwrap();
        let mut indexes = listed.get_document("cursor").unwrap().get_array("firstBatch").unwrap().clone();
        indexes.retain(|index| index.as_document().unwrap().get_str("name").unwrap() != "_id_");
        if !indexes.is_empty() {
            commands.push(line(doc! { "createIndexes": name, "indexes": indexes }));
        }
    }
    write_lines(&folder.join("indexes.jsonl"), commands);
}

fn line(document: Document) -> String {
    let line = canonical(&document.clone().into());
    assert_eq!(serde_json::from_str::<Document>(&line).unwrap(), document, "it must read back as it was");
    line
}

/// Writes text, because a `serde_json::Value` would sort the fields, and their order matters in an index.
fn canonical(value: &Bson) -> String {
    let scalar = match value {
        Bson::Document(fields) => {
            let fields: Vec<_> =
                fields.iter().map(|(name, value)| format!("{}:{}", json!(name), canonical(value))).collect();
            return format!("{{{}}}", fields.join(","));
        }
        Bson::Array(values) => return format!("[{}]", values.iter().map(canonical).collect::<Vec<_>>().join(",")),
        Bson::Null | Bson::Boolean(_) | Bson::String(_) | Bson::ObjectId(_) | Bson::Timestamp(_) => json!(value),
        Bson::Int32(number) => json!({"$numberInt": number.to_string()}),
        Bson::Int64(number) => json!({"$numberLong": number.to_string()}),
        Bson::Double(number) => json!({"$numberDouble": format!("{number:?}")}),
        Bson::DateTime(time) => json!({"$date": {"$numberLong": time.timestamp_millis().to_string()}}),
        Bson::Binary(binary) => {
            // It prints as `Binary(0x0, BASE64)`.
            let printed = binary.to_string();
            let base64 = printed.trim_end_matches(')').rsplit(' ').next();
            json!({"$binary": {"base64": base64, "subType": format!("{:02x}", u8::from(binary.subtype))}})
        }
        other => panic!("cannot write {other:?} as extended JSON"),
    };
    scalar.to_string()
}
