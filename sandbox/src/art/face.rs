//! The expressions that every character shares.

use super::canvas::{Colour, INK, Pen, WHITE, mix};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mood {
    Happy,
    Smug,
    Shocked,
    Tired,
    Grumpy,
    Sad,
    Cool,
}

pub(super) const PINK: Colour = 0xF78DA0;

/// Draws around the point between the eyes, which are `spread` to each side.
pub(super) fn eyes(pen: &mut Pen, mood: Mood, spread: f32, skin: Colour) {
    if mood == Mood::Cool {
        pen.stroke(&format!("M-{0},-9 L{0},-9", spread + 22.0), 4.5, INK);
    }
    // A sideways look is the one thing that is not symmetrical.
    if mood == Mood::Smug {
        for x in [-spread, spread] {
            pen.disc((x, 0.0), 13.0, WHITE);
            pen.disc((x + 5.5, 2.0), 6.5, INK);
        }
    }
    pen.both_sides(|pen| eye(&mut pen.at(spread, 0.0, 1.0), mood, skin));
}

fn eye(pen: &mut Pen, mood: Mood, skin: Colour) {
    const LID: &str = "M-14,-1 Q-14,-14 0,-14 Q14,-14 14,-1";
    match mood {
        Mood::Happy => {
            pen.oval((9.0, 17.0), (10.0, 6.0), mix(skin, PINK, 0.75));
            pen.oval((0.0, 0.0), (9.5, 11.0), INK);
            pen.disc((-3.0, -4.0), 3.6, WHITE);
            pen.disc((3.5, 4.0), 1.7, WHITE);
        }
        Mood::Smug => {
            pen.fill(LID, skin);
            pen.stroke("M-13,-1 L14,-1 M-9,-13 Q1,-19 11,-14", 3.4, INK);
        }
        Mood::Shocked => {
            pen.disc((0.0, -1.0), 17.0, INK);
            pen.disc((0.0, -1.0), 15.0, WHITE);
            pen.disc((-1.0, -1.0), 4.0, INK);
            pen.stroke("M-9,-24 Q0,-30 10,-24", 3.2, INK);
        }
        Mood::Tired => {
            pen.oval((0.0, 6.0), (14.0, 14.0), mix(skin, 0x53407A, 0.35));
            pen.disc((0.0, 0.0), 13.0, WHITE);
            pen.disc((0.0, 2.0), 5.5, INK);
            pen.fill(LID, mix(skin, INK, 0.2));
            pen.stroke("M-13,-1 L14,0", 3.4, INK);
        }
        Mood::Grumpy => {
            pen.disc((0.0, 0.0), 13.0, WHITE);
            pen.disc((-2.0, 2.0), 6.5, INK);
            pen.fill("M-15,0 Q-14,-15 0,-14.5 Q8,-14.5 13,-10", skin);
            pen.stroke("M-15,-1 L14,-11", 5.0, INK);
        }
        Mood::Sad => {
            pen.fill("M9,9 Q-1,28 9,28 Q19,28 9,9", 0x6CC7F5);
            pen.disc((0.0, 0.0), 12.0, INK);
            pen.disc((-3.5, -4.0), 4.8, WHITE);
            pen.disc((4.5, 4.0), 2.5, WHITE);
            pen.stroke("M-9,-22 Q0,-15 13,-14", 3.4, INK);
        }
        Mood::Cool => {
            pen.fill("M-19,-11 L19,-11 Q20,14 0,14 Q-19,14 -19,-11", INK);
            pen.stroke("M-6,5 L2,-5 M3,4 L7,-1", 2.4, 0xB9B4D0);
        }
    }
}

pub(super) fn mouth(pen: &mut Pen, mood: Mood) {
    match mood {
        Mood::Happy => {
            pen.fill("M-15,-3 Q0,0 15,-3 Q14,17 0,17 Q-14,17 -15,-3", INK);
            pen.oval((0.0, 11.0), (8.0, 5.0), PINK);
        }
        Mood::Smug | Mood::Cool => pen.stroke("M-12,3 Q5,11 16,-2", 3.6, INK),
        Mood::Shocked => {
            pen.oval((0.0, 8.0), (9.5, 12.5), INK);
            pen.oval((0.0, 15.0), (5.5, 4.0), PINK);
        }
        Mood::Tired => pen.stroke("M-11,5 Q-5,2 0,5 Q5,8 11,4", 3.6, INK),
        Mood::Grumpy | Mood::Sad => pen.stroke("M-12,8 Q0,-3 12,8", 3.6, INK),
    }
}

pub(super) fn face(pen: &mut Pen, mood: Mood, skin: Colour) {
    eyes(pen, mood, 24.0, skin);
    mouth(&mut pen.at(0.0, 24.0, 1.0), mood);
}
