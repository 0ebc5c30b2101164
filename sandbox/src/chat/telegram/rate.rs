//! How fast a bot may write to one chat.

use std::time::{Duration, Instant};

use super::failure;
use crate::chat::reply::{Failure, Reply};

/// "About" a second: one request may be longer on its way than the next.
const LEAST_GAP: Duration = Duration::from_millis(900);
const MINUTE: Duration = Duration::from_secs(60);
const GROUP_MESSAGES_A_MINUTE: usize = 20;

#[derive(Default)]
pub(super) struct Rate {
    /// When each message of the last minute arrived, oldest first.
    recent: Vec<Instant>,
}

impl Rate {
    /// An album takes one turn of a second, but each of its items counts towards a group's minute.
    pub(super) fn admit(&mut self, now: Instant, items: usize, is_group: bool) -> Result<(), Reply> {
        let refuse = |until: Instant, breach| Err(failure(Failure::RateLimited(until - now)).blaming(breach));
        self.recent.retain(|&time| now < time + MINUTE);
        let excess = (self.recent.len() + items).saturating_sub(GROUP_MESSAGES_A_MINUTE);
        if is_group && excess > 0 {
            return refuse(self.recent[excess - 1] + MINUTE, "over 20 messages a minute to a group");
        }
        if let Some(&last) = self.recent.last().filter(|&&last| now < last + LEAST_GAP) {
            return refuse(last + LEAST_GAP, "two messages to a chat within a second");
        }
        self.recent.extend(std::iter::repeat_n(now, items));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chat_takes_one_message_a_second_and_a_group_twenty_a_minute() {
        let start = Instant::now();
        let admitted = |is_group, sends: &[(u64, usize)]| {
            let mut rate = Rate::default();
            let mut admit = |&(ms, items)| rate.admit(start + Duration::from_millis(ms), items, is_group).is_ok();
            sends.iter().map(&mut admit).collect::<Vec<_>>()
        };
        assert_eq!(admitted(false, &[(0, 1), (500, 1), (1000, 1)]), [true, false, true]);
        let albums = [(0, 10), (1000, 9), (2000, 2), (3000, 1), (59_000, 1), (60_000, 10)];
        assert_eq!(admitted(true, &albums), [true, true, false, true, false, true]);
        assert_eq!(admitted(false, &albums), [true; 6]);
    }
}
