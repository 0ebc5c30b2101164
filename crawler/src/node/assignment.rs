//! Who should crawl what. Every node works this out alike from the same records, so they need no leader.

use std::collections::{BTreeMap, HashMap};

use crate::state::leases::Node;

/// The process for each source that one has room for. Sources move as little as an even spread allows.
pub(super) fn assign<'a>(
    sources: &[&'a str],
    nodes: &'a [Node],
    owners: &'a HashMap<String, String>,
) -> BTreeMap<&'a str, &'a str> {
    let mut plan: BTreeMap<&str, &str> = BTreeMap::new();
    let mut loads: HashMap<&str, usize> = HashMap::new();
    let able = |node: &Node, source: &str| node.can_crawl.iter().any(|id| id == source);
    let mut movable = Vec::new();
    for &source in sources {
        let owner = owners.get(source);
        // A process that takes no assignments, such as `crawl --once`, keeps what it holds.
        let guest = nodes.iter().all(|node| Some(&node.process) != owner || node.capacity == Some(0));
        let keeps = nodes.iter().any(|node| Some(&node.process) == owner && able(node, source));
        if let Some(owner) = owner.filter(|_| guest || keeps) {
            plan.insert(source, owner);
            *loads.entry(owner).or_default() += 1;
        }
        movable.extend((owner.is_none() || !guest).then_some(source));
    }
    // Unowned sources first; each further move evens out two loads, so this ends.
    movable.sort_by_key(|source| plan.contains_key(source));
    loop {
        let before = plan.clone();
        for &source in &movable {
            let load = |process: &str| loads.get(process).copied().unwrap_or(0);
            let has_room =
                |node: &&Node| able(node, source) && node.capacity.is_none_or(|most| load(&node.process) < most);
            let Some(lightest) = nodes.iter().filter(has_room).min_by_key(|node| load(&node.process)) else { continue };
            if plan.get(source).is_none_or(|owner| load(owner) > load(&lightest.process) + 1) {
                if let Some(previous) = plan.insert(source, &lightest.process) {
                    loads.entry(previous).and_modify(|load| *load -= 1);
                }
                *loads.entry(&lightest.process).or_default() += 1;
            }
        }
        if plan == before {
            return plan;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sources are `1`, `2`…; `owners` and `expected` give each one's node, or `-`. A node is its name, its capacity
    /// and the sources that it can crawl.
    #[track_caller]
    fn check(nodes: &[(char, Option<usize>, &str)], owners: &str, expected: &str) {
        let node = |&(name, capacity, can): &(char, _, &str)| Node {
            process: name.into(),
            capacity,
            can_crawl: can.chars().map(String::from).collect(),
            ..Node::default()
        };
        let nodes: Vec<Node> = nodes.iter().map(node).collect();
        let ids: Vec<String> = (1..=owners.len()).map(|n| n.to_string()).collect();
        let held =
            ids.iter().cloned().zip(owners.chars().map(String::from)).filter(|(_, owner)| owner != "-").collect();
        let sources: Vec<&str> = ids.iter().map(String::as_str).collect();
        let plan = assign(&sources, &nodes, &held);
        assert_eq!(sources.iter().map(|id| *plan.get(id).unwrap_or(&"-")).collect::<String>(), expected);
    }

    const ALL: &str = "1234567";

    #[test]
    fn sources_spread_evenly_and_stay_put() {
        let three = [('a', None, ALL), ('b', None, ALL), ('c', None, ALL)];
        check(&three, "-------", "abcabca");
        check(&three, "ccbbaaa", "ccbbaaa");
        check(&three, "aaaabbb", "ccaabbb");
    }

    #[test]
    fn capacity_and_secrets_are_respected() {
        check(&[('a', Some(2), ALL), ('b', Some(2), ALL)], "-----", "abab-");
        check(&[('a', Some(1), ALL), ('b', None, ALL)], "----", "abbb");
        check(&[('a', None, "1"), ('b', None, "123")], "-a--", "abb-");
    }

    #[test]
    fn a_single_round_is_left_in_peace() {
        check(&[('a', None, ALL), ('o', Some(0), "")], "ooo-", "oooa");
    }
}
