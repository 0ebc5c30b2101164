//! The characters. Each is drawn within about 100 units of the origin; those with a body run off the lower edge.

use super::{
    canvas::{Colour, INK, Pen, WHITE, mix},
    face::{Mood, PINK, eyes, face, mouth},
};

#[derive(Clone, Copy)]
pub(super) struct Character {
    pub(super) tag: &'static str,
    pub(super) coats: [Colour; 3],
    /// Appears against the night sky.
    pub(super) nocturnal: bool,
    pub(super) draw: fn(&mut Pen, Mood, Colour),
}

const fn character(tag: &'static str, coats: [Colour; 3], draw: fn(&mut Pen, Mood, Colour)) -> Character {
    Character { tag, coats, nocturnal: false, draw }
}

pub(super) const CAT: Character = character("cats", [0xF5A54A, 0xA3AABD, 0xEED9BC], cat);
pub(super) const DOG: Character = character("dogs", [0xE0A868, 0xC58B5C, 0xF0DBB8], dog);
pub(super) const BIRD: Character = character("birds", [0x5873DE, 0xFFD447, 0xF0645A], bird);
pub(super) const FROG: Character = character("frogs", [0x6FBF5A, 0x45B58B, 0x9BC94A], frog);
pub(super) const BEAR: Character = character("bears", [0xB07C57, 0xCF9A62, 0x987463], bear);
pub(super) const RABBIT: Character = character("rabbits", [0xF3EAE2, 0xCDBBAE, 0xC5C8DB], rabbit);
pub(super) const MUG: Character = character("coffee", [0xF26B5E, 0xF6EFE2, 0x3FB5B0], mug);
pub(super) const TOAST: Character = character("food", [0xFBE0A6, 0xF5CE88, 0xFCE9C2], toast);
pub(super) const CACTUS: Character = character("plants", [0x58B368, 0x7DBE5B, 0x44A884], cactus);
pub(super) const ROBOT: Character = character("robots", [0xB4C3D6, 0xF2B84B, 0x8ED1CB], robot);
pub(super) const PLANET: Character =
    Character { nocturnal: true, ..character("space", [0xF4B266, 0x7CC6EE, 0xE995B8], planet) };
pub(super) const GHOST: Character =
    Character { nocturnal: true, ..character("ghosts", [0xEEECFA, 0xD9F5EA, 0xFBE6F0], ghost) };

pub(super) const CAST: [Character; 12] = [CAT, DOG, BIRD, FROG, BEAR, RABBIT, MUG, TOAST, CACTUS, ROBOT, PLANET, GHOST];

fn dark(colour: Colour) -> Colour {
    mix(colour, 0x4A2530, 0.24)
}

fn light(colour: Colour) -> Colour {
    mix(colour, WHITE, 0.6)
}

fn shoulders(pen: &mut Pen, coat: Colour) {
    pen.fill("M-42,30 Q-82,80 -80,260 L80,260 Q82,80 42,30", mix(coat, dark(coat), 0.5));
    pen.oval((0.0, 150.0), (42.0, 72.0), light(coat));
}

fn shadow(pen: &mut Pen, coat: Colour) {
    pen.oval((0.0, 84.0), (88.0, 12.0), mix(coat, INK, 0.3));
    pen.oval((0.0, 80.0), (92.0, 11.0), WHITE);
}

fn cat(pen: &mut Pen, mood: Mood, coat: Colour) {
    pen.stroke("M60,150 Q125,130 108,62", 20.0, dark(coat));
    shoulders(pen, coat);
    pen.both_sides(|pen| {
        pen.fill("M16,-50 Q48,-88 64,-88 Q74,-62 68,-14", coat);
        pen.fill("M33,-51 Q50,-72 59,-74 Q64,-56 61,-34", PINK);
    });
    pen.oval((0.0, 0.0), (76.0, 61.0), coat);
    pen.stroke("M0,-57 L0,-40 M-14,-55 L-12,-43 M14,-55 L12,-43", 6.0, dark(coat));
    pen.oval((0.0, 30.0), (29.0, 23.0), light(coat));
    eyes(&mut pen.at(0.0, -6.0, 1.0), mood, 31.0, coat);
    pen.fill("M-8,13 Q0,9 8,13 Q3,22 0,22 Q-3,22 -8,13", 0xE8647F);
    mouth(&mut pen.at(0.0, 29.0, 0.85), mood);
    pen.both_sides(|pen| pen.stroke("M52,19 L94,11 M53,27 L96,29 M50,35 L88,46", 2.0, INK));
}

fn dog(pen: &mut Pen, mood: Mood, coat: Colour) {
    shoulders(pen, coat);
    pen.stroke("M-46,54 Q0,88 46,54", 13.0, 0xE5484D);
    pen.disc((0.0, 82.0), 10.0, 0xFFD447);
    pen.oval((0.0, -4.0), (64.0, 66.0), coat);
    pen.both_sides(|pen| {
        pen.fill("M32,-63 Q80,-74 95,-8 Q100,28 78,28 Q56,26 54,-20 Q50,-48 32,-63", dark(dark(coat)))
    });
    pen.oval((0.0, 28.0), (36.0, 30.0), light(coat));
    eyes(&mut pen.at(0.0, -18.0, 0.95), mood, 27.0, coat);
    pen.fill("M-15,8 Q0,0 15,8 Q12,24 0,24 Q-12,24 -15,8", INK);
    pen.oval((-4.0, 9.0), (4.5, 2.0), 0x8A8296);
    mouth(&mut pen.at(0.0, 33.0, 1.0), mood);
}

fn bird(pen: &mut Pen, mood: Mood, coat: Colour) {
    pen.stroke("M-260,100 Q0,78 260,92", 13.0, 0x8A5A3C);
    pen.fill("M104,86 Q104,52 140,50 Q138,82 104,86 M-112,92 Q-146,88 -150,58 Q-116,60 -112,92", 0x4FA85E);
    pen.stroke("M0,-62 Q-2,-82 -16,-88 M2,-62 Q6,-82 18,-84", 8.0, dark(coat));
    pen.both_sides(|pen| {
        pen.stroke("M20,66 L20,86 M12,91 L20,84 L28,91", 5.0, 0xF08A2C);
        pen.fill("M58,-14 Q98,14 92,54 Q62,56 50,24", dark(coat));
    });
    pen.oval((0.0, 3.0), (69.0, 72.0), coat);
    pen.oval((0.0, 43.0), (42.0, 30.0), light(coat));
    eyes(&mut pen.at(0.0, -20.0, 1.0), mood, 28.0, coat);
    let gape = if matches!(mood, Mood::Happy | Mood::Shocked) { 30 } else { 18 };
    pen.fill(&format!("M-12,2 L12,2 L0,{gape}"), 0xC2571A);
    pen.fill("M-15,1 Q0,-14 15,1 L0,13", 0xFF9F2E);
}

fn frog(pen: &mut Pen, mood: Mood, coat: Colour) {
    shoulders(pen, coat);
    pen.both_sides(|pen| pen.disc((42.0, -42.0), 31.0, coat));
    pen.oval((0.0, 10.0), (88.0, 56.0), coat);
    pen.fill("M-72,34 Q0,52 72,34 Q50,66 0,66 Q-50,66 -72,34", light(coat));
    eyes(&mut pen.at(0.0, -42.0, 1.2), mood, 35.0, coat);
    pen.both_sides(|pen| pen.disc((8.0, -10.0), 2.4, INK));
    mouth(&mut pen.at(0.0, 10.0, 1.5), mood);
}

fn bear(pen: &mut Pen, mood: Mood, coat: Colour) {
    shoulders(pen, coat);
    pen.both_sides(|pen| {
        pen.disc((54.0, -54.0), 25.0, coat);
        pen.disc((55.0, -55.0), 14.0, light(coat));
    });
    pen.oval((0.0, 0.0), (74.0, 66.0), coat);
    pen.oval((0.0, 28.0), (32.0, 27.0), light(coat));
    eyes(&mut pen.at(0.0, -13.0, 0.9), mood, 34.0, coat);
    pen.oval((0.0, 15.0), (12.0, 8.0), INK);
    mouth(&mut pen.at(0.0, 33.0, 0.85), mood);
}

fn rabbit(pen: &mut Pen, mood: Mood, coat: Colour) {
    let pen = &mut pen.at(0.0, 22.0, 0.9);
    shoulders(pen, coat);
    pen.both_sides(|pen| {
        pen.fill("M8,-40 Q2,-126 38,-130 Q68,-118 44,-34", coat);
        pen.fill("M20,-50 Q17,-110 36,-115 Q51,-104 35,-48", PINK);
    });
    pen.oval((0.0, 0.0), (68.0, 57.0), coat);
    eyes(&mut pen.at(0.0, -6.0, 0.95), mood, 30.0, coat);
    pen.oval((0.0, 14.0), (7.0, 5.0), 0xE8647F);
    mouth(&mut pen.at(0.0, 27.0, 0.85), mood);
}

fn mug(pen: &mut Pen, mood: Mood, coat: Colour) {
    shadow(pen, coat);
    pen.stroke("M56,-20 Q98,-26 96,12 Q94,48 52,46", 15.0, dark(coat));
    pen.fill("M-64,-44 L64,-44 L60,48 Q58,80 28,80 L-28,80 Q-58,80 -60,48", coat);
    pen.oval((0.0, -44.0), (64.0, 15.0), light(coat));
    pen.oval((0.0, -43.0), (55.0, 10.0), 0x5B3625);
    for x in [-26.0, 0.0, 26.0] {
        pen.at(x, -62.0, 1.0).stroke("M0,0 Q-9,-8 0,-16 Q9,-24 0,-32", 5.0, WHITE);
    }
    face(&mut pen.at(0.0, 10.0, 1.05), mood, coat);
}

fn toast(pen: &mut Pen, mood: Mood, coat: Colour) {
    const SLICE: &str = "M-64,68 L-64,-18 Q-86,-28 -80,-52 Q-70,-82 0,-82 Q70,-82 80,-52 Q86,-28 64,-18 L64,68 \
                         Q64,80 52,80 L-52,80 Q-64,80 -64,68";
    shadow(pen, coat);
    pen.fill(SLICE, 0xC07A3A);
    pen.at(0.0, -1.0, 0.87).fill(SLICE, coat);
    pen.fill("M-20,-56 L14,-64 L20,-42 L-14,-34", 0xF2BC33);
    pen.fill("M-20,-59 L14,-67 L19,-47 L-15,-39", 0xFFE56B);
    face(&mut pen.at(0.0, 6.0, 1.05), mood, coat);
}

fn cactus(pen: &mut Pen, mood: Mood, coat: Colour) {
    pen.stroke("M-40,20 Q-80,22 -78,-22 M40,4 Q80,6 78,-42", 25.0, dark(coat));
    pen.stroke("M0,-30 L0,40", 98.0, coat);
    pen.both_sides(|pen| pen.stroke("M46,-50 L55,-55 M49,-22 L58,-23 M48,34 L57,37 M29,-70 L35,-78", 2.2, INK));
    pen.fill("M-50,66 L50,66 L40,128 L-40,128", 0xC9653F);
    pen.fill("M-58,52 L58,52 L58,74 L-58,74", 0xE58256);
    for petal in [(-9.0, -82.0), (9.0, -82.0), (-6.0, -92.0), (6.0, -92.0), (0.0, -76.0)] {
        pen.disc(petal, 7.5, 0xF25C8A);
    }
    pen.disc((0.0, -85.0), 5.0, 0xFFE56B);
    face(&mut pen.at(0.0, -20.0, 0.9), mood, coat);
}

fn robot(pen: &mut Pen, mood: Mood, coat: Colour) {
    const HEAD: &str = "M-50,-56 L50,-56 Q72,-56 72,-34 L72,36 Q72,58 50,58 L-50,58 Q-72,58 -72,36 L-72,-34 \
                        Q-72,-56 -50,-56";
    const SCREEN: Colour = 0xDDF7EE;
    pen.stroke("M0,-82 L0,-50", 5.0, INK);
    pen.disc((0.0, -84.0), 10.0, 0xE5484D);
    pen.stroke("M-70,0 L70,0 M0,50 L0,80", 32.0, dark(coat));
    pen.fill("M-66,260 L-66,92 Q-66,72 -46,72 L46,72 Q66,72 66,92 L66,260", coat);
    for (x, lamp) in [(-24.0, 0xE5484D), (0.0, 0xFFE56B), (24.0, 0x4FA85E)] {
        pen.disc((x, 96.0), 7.0, lamp);
    }
    pen.fill(HEAD, coat);
    pen.at(0.0, 0.0, 0.85).fill(HEAD, dark(coat));
    pen.at(0.0, 0.0, 0.8).fill(HEAD, SCREEN);
    face(&mut pen.at(0.0, -8.0, 1.0), mood, SCREEN);
}

fn planet(pen: &mut Pen, mood: Mood, coat: Colour) {
    const RING: Colour = 0xFFF0C2;
    pen.stroke("M-112,48 Q-128,26 0,2 Q122,-16 114,10", 10.0, dark(RING));
    pen.disc((0.0, 0.0), 74.0, dark(coat));
    pen.disc((-3.0, -3.0), 70.0, coat);
    pen.stroke("M-34,-54 Q0,-64 22,-59", 6.0, light(coat));
    pen.stroke("M-112,48 Q-98,64 6,48 Q108,30 114,10", 10.0, RING);
    pen.disc((96.0, -62.0), 12.0, 0xD8D6E8);
    face(&mut pen.at(-2.0, -16.0, 1.0), mood, coat);
}

fn ghost(pen: &mut Pen, mood: Mood, coat: Colour) {
    pen.both_sides(|pen| pen.stroke("M56,18 Q80,16 88,-4", 21.0, mix(coat, 0x53407A, 0.15)));
    pen.fill(
        "M-66,76 L-64,-16 Q-62,-86 0,-86 Q62,-86 64,-16 L66,76 Q58,98 42,80 Q33,70 22,82 Q0,102 -22,82 \
         Q-33,70 -42,80 Q-58,98 -66,76",
        coat,
    );
    face(&mut pen.at(0.0, -20.0, 1.1), mood, coat);
}
