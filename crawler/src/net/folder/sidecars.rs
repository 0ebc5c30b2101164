//! Which files beside a picture describe it.

use std::{collections::HashMap, fs, io::Read, path::Path};

use bowerbird_sources::Sidecar;

pub(super) const MAX_BYTES: u64 = 1 << 20;
/// gallery-dl's description of a whole gallery.
const GALLERY: &str = "info.json";

pub(super) fn is_sidecar(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| ["json", "txt"].contains(&ending.to_lowercase().as_str()))
}

/// Finds the pictures of one folder that a sidecar belongs to.
pub(super) struct Owners<'a> {
    count: usize,
    /// Places in the list of pictures, by whole name and by name without the extension.
    by_name: HashMap<&'a str, usize>,
    by_stem: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Owners<'a> {
    pub(super) fn new(pictures: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let mut owners = Self { count: pictures.len(), by_name: HashMap::new(), by_stem: HashMap::new() };
        for (place, name) in pictures.enumerate() {
            owners.by_name.insert(name, place);
            owners.by_stem.entry(stem(name)).or_default().push(place);
        }
        owners
    }

    /// `a.jpg.txt`, `a.jpg.tags.txt`, `a.txt` and `a.tags.txt` all belong to `a.jpg`.
    pub(super) fn of(&self, sidecar: &str) -> Vec<usize> {
        let (base, shorter) = (stem(sidecar), stem(stem(sidecar)));
        let is_list = [".tags", ".urls", ".notes"].contains(&base[shorter.len()..].to_lowercase().as_str());
        let named = |name| self.by_name.get(name).map(|place| vec![*place]);
        let found = named(base).or_else(|| self.by_stem.get(base).cloned()).or_else(|| named(shorter));
        let found = found.or_else(|| self.by_stem.get(shorter).filter(|_| is_list).cloned());
        found.unwrap_or_else(|| if sidecar == GALLERY { (0..self.count).collect() } else { Vec::new() })
    }
}

/// Sidecars are read in this order, so that a picture's own overrules its gallery's.
pub(super) fn rank(name: &str) -> (bool, &str) {
    (name != GALLERY, name)
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub(super) fn read(beside: &Path, name: String) -> Sidecar {
    let mut content = Vec::new();
    let read = fs::File::open(beside.with_file_name(&name))
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut content));
    let content = match read {
        Ok(bytes) if bytes as u64 > MAX_BYTES => Err(format!("is larger than {} MiB", MAX_BYTES >> 20)),
        Ok(_) => Ok(content),
        Err(error) => Err(format!("cannot be read ({error})")),
    };
    Sidecar::new(name, content)
}
