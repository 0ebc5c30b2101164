//! Passes tokens to the tree builder, measures what each costs, and stops passing them at the first limit.

use std::cell::{Cell, RefCell};

use html5ever::{
    tokenizer::{StartTag, Tag, Token, TokenSink, TokenSinkResult},
    tree_builder::{Tracer, TreeSink},
};
use scraper::{Html, Node};

use super::{Builder, Handle, check_attributes};
use crate::read::limits::{self, Exceeded};

/// The parser reopens these in each new block until they are closed, which is how a small page makes a huge tree.
const FORMATTING: [&str; 14] =
    ["a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"];
/// What even the shortest text may use.
const BASE_NODES: usize = 1000;
const BASE_STEPS: usize = 20_000;

pub(super) struct Meter {
    builder: Builder,
    /// The budgets grow with this, or a feed of many short entries could spend the most on each.
    text_bytes: usize,
    usage: RefCell<Usage>,
    saw_token: Cell<bool>,
    verdict: Cell<Result<(), Exceeded>>,
}

#[derive(Default)]
struct Usage {
    /// How many of the tree's nodes are counted in `nodes`.
    counted: usize,
    nodes: usize,
    steps: usize,
    /// The attributes of all `<html>` and `<body>` tags, which the parser merges.
    merged_attributes: usize,
}

impl Meter {
    pub(super) fn new(builder: Builder, text_bytes: usize) -> Self {
        Self { builder, text_bytes, usage: RefCell::default(), saw_token: Cell::new(false), verdict: Cell::new(Ok(())) }
    }

    /// Whether a token came since the last call. Fails once a limit is passed.
    pub(super) fn saw_token(&self) -> Result<bool, Exceeded> {
        self.verdict.get().map(|()| self.saw_token.take())
    }

    pub(super) fn finish(self) -> Result<Html, Exceeded> {
        self.verdict.get().map(|()| self.builder.sink.finish())
    }

    /// Adds the nodes that the last token made, and the steps that this one may take.
    fn charge(&self, token: &Token) -> Result<(), Exceeded> {
        let (usage, html) = (&mut *self.usage.borrow_mut(), self.builder.sink.0.borrow());
        let nodes = html.tree.values();
        let new = nodes.len() - std::mem::replace(&mut usage.counted, nodes.len());
        usage.nodes += new;
        for (name, value) in nodes.rev().take(new).filter_map(Node::as_element).flat_map(|element| element.attrs()) {
            usage.nodes += 1 + if name == "class" { value.split_ascii_whitespace().count() } else { 0 };
            usage.steps += value.len();
        }
        let mut open = OpenElements { html: &html, formatting: None, count: Cell::new(0), steps: Cell::new(0) };
        if let Token::TagToken(tag) = token {
            check_attributes(tag.attrs.len())?;
            if matches!(&*tag.name, "html" | "body") {
                usage.merged_attributes += tag.attrs.len();
                check_attributes(usage.merged_attributes)?;
            }
            open.formatting = Some(tag).filter(|tag| tag.kind == StartTag && FORMATTING.contains(&&*tag.name));
        }
        self.builder.trace_handles(&open);
        usage.steps += open.count.get() + open.steps.get();

        Exceeded::check(open.count.get(), limits::HTML_DEPTH, Exceeded::Depth)?;
        Exceeded::check(usage.nodes, limits::HTML_NODES, |limit| Exceeded::Count(limit, "HTML nodes"))?;
        Exceeded::check(usage.nodes, BASE_NODES + self.text_bytes, |_| Exceeded::Work)?;
        let steps = limits::HTML_STEPS.min(BASE_STEPS + limits::HTML_STEPS_PER_BYTE * self.text_bytes);
        Exceeded::check(usage.steps, steps, |_| Exceeded::Work)
    }
}

impl TokenSink for Meter {
    type Handle = Handle;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Handle> {
        // Errors also come from the middle of a tag, so they do not count as progress.
        if !matches!(token, Token::ParseError(_)) {
            self.saw_token.set(true);
        }
        self.verdict.set(self.verdict.get().and_then(|()| self.charge(&token)));
        if self.verdict.get().is_ok() { self.builder.process_token(token, line) } else { TokenSinkResult::Continue }
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

/// Counts the elements that the tree builder holds, all of which it may look at for one token.
struct OpenElements<'a> {
    html: &'a Html,
    /// The builder compares such a tag with each open one of its name, by copying and sorting the attributes of both.
    formatting: Option<&'a Tag>,
    count: Cell<usize>,
    steps: Cell<usize>,
}

impl Tracer for OpenElements<'_> {
    type Handle = Handle;

    fn trace_handle(&self, handle: &Handle) {
        const STEPS_PER_ATTRIBUTE: usize = 4;
        self.count.update(|count| count + 1);
        if let Some(tag) = self.formatting
            && let Some(element) = self.html.tree.get(*handle).and_then(|node| node.value().as_element())
            && element.name.local == tag.name
        {
            self.steps.update(|steps| steps + STEPS_PER_ATTRIBUTE * (tag.attrs.len() + element.attrs.len()));
        }
    }
}
