//! Mutates samples at random, and checks what must hold for any input. `FUZZ_CASES` and `FUZZ_SEED` make a longer run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use jiff::{Timestamp, tz::TimeZone};
use scraper::Html;
use serde::de::DeserializeSeed;
use serde_json::Value;
use url::Url;

use super::{date, embedded::Embedded, html, json::Bounded, text, xml};
use crate::{File, Item, Reply, Source, Step};

const PIECES: &str = "<|>|</|/>|<a>|</a>|<item>|</item>|<![CDATA[|]]>|<!--|-->|<?|?>|<!DOCTYPE x [|&|&amp;|&#|&#x|;|&lt;|\
    &not|&#0;|&#13;|&#150;|&#xD800;|\"|'|=| |\n|\r|\0|\u{feff}|\u{a0}|é|𝄞|İ|:|,|.|-|+|/|%|#|?|[|]|{|}|\\|0|60|9999|\
    99999999999999999999|1e999|NaNx|xmlns:|xml:base='//'|<b>|<p>|<table>|<svg>|<template>|<script>|<select>|<frameset>";
const RSS: &str = "<?xml version='1.0'?><rss xmlns:m='http://search.yahoo.com/mrss/'><channel><generator>WordPress</generator>\
    <item><title>A &amp; B</title><guid>https://a.test/1</guid><author>a@b (Ann)</author>\
    <pubDate>Tue, 02 Jan 2024 03:04:05 GMT</pubDate><m:group><m:content url='/wp-content/uploads/a-300x200.png?w=9'/>\
    </m:group><description><![CDATA[<a href=b.png><img src=b.png srcset='c.png 2x'></a>]]></description></item></channel></rss>";
const ATOM: &str = "<feed xmlns='http://www.w3.org/2005/Atom' xml:base='/x/'><link rel='next' href='2'/><entry><id>1</id>\
    <title type='html'>&lt;b>é</title><link href='https://imgur.com/abcde'/><content type='xhtml'><div>\
    <video poster='p.jpg'><source src='v.mp4'/></video></div></content></entry></feed>";
const JSON: &str = r#"{"author": {"name": "é\n"}, "items": [{"id": 1.5, "url": "/1", "image": "a.png", "tags": [null, true, -1],
    "content_html": "<img src=b.png>", "attachments": [{"url": "v.mp4", "mime_type": "video/mp4"}]}], "next_url": "2"}"#;
const DASH: &str = "<MPD><Period><AdaptationSet contentType='audio'><Representation bandwidth='9'>\
    <BaseURL>a.mp4?x=1&amp;y</BaseURL></Representation></AdaptationSet></Period></MPD>";
const PICTURE: &str =
    "<picture><source srcset='a,b.png 300w, c.png 1.5x,d.png'><img width=40px src=e.png alt='é'></picture>";

fn mutate(rng: &mut Rng, sample: &str) -> String {
    let (mut text, pieces) = (sample.to_owned(), PIECES.split('|').collect::<Vec<_>>());
    for _ in 0..rng.usize(1..5) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..12));
        let piece = pieces[rng.usize(..pieces.len())];
        match rng.u8(..8) {
            0 => text.replace_range(start..end, ""),
            1 => text.replace_range(start..end, &text[start..end].repeat(rng.usize(2..40))),
            2 => text.replace_range(start..end, piece),
            3 => text.insert_str(0, piece),
            _ => text.insert_str(start, piece),
        }
    }
    text
}

fn fuzz(samples: &[&str], check: impl Fn(&str)) {
    let setting = |name, default| std::env::var(name).map_or(default, |number| number.parse().unwrap());
    let mut rng = Rng::with_seed(setting("FUZZ_SEED", 1));
    for _ in 0..setting("FUZZ_CASES", 500) {
        let sample = samples[rng.usize(..samples.len())];
        let input = mutate(&mut rng, sample);
        assert!(catch_unwind(AssertUnwindSafe(|| check(&input))).is_ok(), "failed on {input:?}");
    }
}

fn open(keys: &str) -> Source {
    crate::parse(&format!("[[source]]\nid = 'a'\n{keys}"), "").unwrap()[0].open(&|_| None).unwrap()
}

fn reply(body: &str) -> Reply {
    let url = "https://a.test/feed".parse().unwrap();
    Reply { url, status: http::StatusCode::OK, headers: Default::default(), body: body.into() }
}

fn check_file(file: &File) {
    assert!(!file.candidates.is_empty());
    for url in file.candidates.iter().chain(&file.poster).chain(&file.audio) {
        assert!(matches!(url.scheme(), "http" | "https") && url.username().is_empty(), "{url}");
        // A failed download is stored as JSON and read again.
        assert_eq!(url.as_str().parse::<Url>().as_ref(), Ok(url));
    }
}

#[test]
fn a_feed_gives_an_error_or_sound_items() {
    let source = open("type = 'feed'\nurl = 'https://a.test/feed'");
    fuzz(&[RSS, ATOM, JSON], |input| {
        let Ok(Step::Page(page)) = source.site.read(None, &reply(input)) else { return };
        for item in page.items {
            assert!(!item.raw_id.is_empty());
            assert_eq!(item.title, text::tidy(&item.title));
            item.files.iter().for_each(check_file);
        }
    });
}

#[test]
fn a_playlist_gives_an_error_or_a_web_address() {
    let source = open("type = 'reddit'\nsubreddits = ['cats']\nvia = 'arctic-shift'");
    fuzz(&[DASH], |input| {
        let video = File::new(bowerbird_model::ContentType::Video, reply("").url);
        let mut item = Item { files: vec![video], ..Item::new("", "") };
        let outcome = source.site.read_detail(&mut item, &reply(input));
        assert!(outcome.is_ok() || item.files[0].audio.is_none());
        check_file(&item.files[0]);
    });
}

#[test]
fn xml_gives_back_any_text_that_was_put_in() {
    fuzz(&[RSS, "A & B"], |input| {
        let (escaped, cdata) = (quick_xml::escape::escape(input), input.replace("]]>", "]]]]><![CDATA[>"));
        let document = format!("<r><a k='{escaped}'>{escaped}</a><b><![CDATA[{cdata}]]></b></r>");
        let root = xml::parse(&document).unwrap();
        let (a, b) = (root.child("a").unwrap(), root.child("b").unwrap());
        assert_eq!([a.attribute("k").unwrap().trim(), &a.text(), &b.text()], [input.trim(); 3]);
    });
}

#[test]
fn comments_and_what_precedes_the_root_do_not_change_an_elements_text() {
    fuzz(&["a note", " "], |input| {
        let comment = format!("<!-- {} -->", input.replace('-', ""));
        let before = input.replace('<', "");
        let document = format!("{before}<r>{comment}<a>x{comment}<![CDATA[<!--y-->]]></a></r>");
        assert_eq!(xml::parse(&document).unwrap().text_of("a").unwrap(), "x<!--y-->");
    });
}

#[test]
fn html_within_the_limits_is_parsed_as_without_them() {
    // Long enough for the input to be cut between two chunks.
    let padding = "x".repeat(1980);
    fuzz(&[PICTURE, ATOM], |input| {
        let input = format!("{padding}{input}");
        assert!(html::document(&input).ok().is_none_or(|ours| ours.html() == Html::parse_document(&input).html()));
        assert!(html::fragment(&input).ok().is_none_or(|ours| ours.html() == Html::parse_fragment(&input).html()));
    });
}

#[test]
fn json_within_the_limits_is_parsed_as_without_them() {
    fuzz(&[JSON], |input| {
        let Ok(plain) = serde_json::from_str::<Value>(input) else { return };
        assert_eq!(Bounded(10_000).deserialize(&mut serde_json::Deserializer::from_str(input)).unwrap(), Ok(plain));
    });
}

#[test]
fn a_picture_gives_web_addresses() {
    fuzz(&[PICTURE], |input| {
        let Ok(html) = html::fragment(input) else { return };
        let pictures = html.root_element().descendent_elements().filter_map(|part| Embedded::of(part, &reply("").url));
        pictures.for_each(|picture| check_file(&picture.into_file().unwrap()));
    });
}

#[test]
fn entities_are_decoded_as_the_html_parser_does() {
    fuzz(&["eacute", "#x1F600", "#151", "nvlt", "semi"], |input| {
        let name: String = input.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '#').take(30).collect();
        let entity = format!("&{name};");
        let theirs: String = Html::parse_fragment(&entity).root_element().text().collect();
        // The HTML parser also decodes the beginning of an unknown name, and we leave that alone.
        let expected = if theirs.ends_with(';') && theirs != ";" { &entity } else { &theirs };
        assert_eq!(&text::unescape(&entity), expected);
    });
}

#[test]
fn a_headline_is_one_short_line_from_the_start_of_its_text() {
    fuzz(&[&"größer ".repeat(20), &"𝄞".repeat(139)], |input| {
        let (headline, whole) = (text::headline(input), text::tidy(input));
        assert!(headline.chars().count() <= 141 && whole.starts_with(headline.trim_end_matches('…')));
        assert!(!whole.contains(char::is_control) && !whole.contains("  ") && whole == whole.trim());
    });
}

#[test]
fn a_date_is_refused_or_survives_being_written_again() {
    let zone = TimeZone::get("Europe/Berlin").unwrap();
    let samples = [
        "2024-03-31T02:30:00.5+01:00",
        "9999-12-30 23:59:60",
        "-009999-01-03",
        "Tue, 02 Jan 24 03:04 EST",
        "Tue Jan 02 2024 03:04:05 GMT+0100 (CET)",
        "31.12.9999 23:59",
    ];
    fuzz(&samples, |input| {
        for seconds in date::standard(input, &zone).into_iter().chain(date::formatted(input, "%d.%m.%Y %H:%M", &zone)) {
            assert_eq!(date::standard(&Timestamp::from_second(seconds).unwrap().to_string(), &zone), Some(seconds));
        }
    });
}

#[test]
fn a_comment_is_no_part_of_a_title() {
    let root = xml::parse("<item><title>Cats<!-- <![CDATA[ --> &amp; dogs</title></item>").unwrap();
    assert_eq!(root.text_of("title").unwrap(), "Cats & dogs");
}

#[test]
fn a_zero_width_no_break_space_survives_at_the_start_of_a_chunk() {
    let words = "\u{feff}".repeat(2000);
    assert_eq!(text::from_html(&format!("a{words}")), Ok(format!("a{words}")));
}
