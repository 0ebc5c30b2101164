//! What a User-Agent says about who clicked.

use std::sync::LazyLock;

/// Programs that fetch a link to show a card for it.
const PREVIEWERS: [&str; 14] = [
    "facebookexternalhit",
    "twitterbot",
    "slackbot",
    "slack-imgproxy",
    "discordbot",
    "telegrambot",
    "whatsapp/",
    "linkedinbot",
    "skypeuripreview",
    "mastodon/",
    "cardyb",
    "redditbot",
    "embedly",
    "iframely",
];

static BOTS: LazyLock<isbot::Bots> = LazyLock::new(isbot::Bots::default);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Visitor {
    Person { browser: String, platform: String },
    Preview,
    Bot,
}

impl Visitor {
    pub(super) fn of(agent: &str) -> Self {
        let small = agent.to_ascii_lowercase();
        if PREVIEWERS.iter().any(|name| small.contains(name)) {
            return Self::Preview;
        }
        let parsed = woothee::parser::Parser::new().parse(agent);
        if agent.is_empty() || BOTS.is_bot(agent) || parsed.as_ref().is_some_and(|parsed| parsed.category == "crawler")
        {
            return Self::Bot;
        }
        let name = |name: Option<&str>| name.filter(|name| *name != "UNKNOWN").unwrap_or("unknown").to_owned();
        let platform = parsed.as_ref().map(|parsed| match parsed.os {
            os if os.starts_with("Windows") => "Windows",
            "iPhone" | "iPad" | "iPod" => "iOS",
            "Mac OSX" => "macOS",
            os => os,
        });
        Self::Person { browser: name(parsed.as_ref().map(|parsed| parsed.name)), platform: name(platform) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_previews_and_bots_are_told_apart() {
        let person =
            |browser: &str, platform: &str| Visitor::Person { browser: browser.into(), platform: platform.into() };
        for (agent, expected) in [
            (
                "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0",
                person("Firefox", "Windows"),
            ),
            (
                "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1",
                person("Safari", "iOS"),
            ),
            ("Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)", Visitor::Preview),
            ("TelegramBot (like TwitterBot)", Visitor::Preview),
            ("WhatsApp/2.23.20.0 A", Visitor::Preview),
            ("Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", Visitor::Preview),
            ("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", Visitor::Bot),
            ("curl/8.5.0", Visitor::Bot),
            ("", Visitor::Bot),
        ] {
            assert_eq!(Visitor::of(agent), expected, "{agent}");
        }
    }
}
