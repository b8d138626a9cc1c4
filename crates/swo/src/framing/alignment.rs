//! Finds where TPIU frames begin, with or without sync words.

use super::score::Score;
use crate::Decoder;
use crate::tpiu::{self, FIRST_RESERVED, PADDING, TRIGGER};

/// More sources than this in one window means a wrong alignment.
const MOST_SOURCES: usize = 8;
/// Stands for the source of the bytes before the first ID. No frame can name it.
const UNNAMED: u8 = 0xff;

/// The offset, below 16, at which the first whole TPIU frame of `bytes` begins.
///
/// Plausible source IDs prove nothing, so this asks for evidence: padding that is all zeros, a
/// source that decodes as ITM, or sync words that all fall between frames.
pub fn find_alignment(bytes: &[u8]) -> Option<usize> {
    Reading::best(bytes).map(|(offset, _)| offset)
}

/// One source, as seen at one alignment.
#[derive(Default)]
struct Source {
    /// `PADDING` while the slot is free.
    id: u8,
    decoder: Decoder,
    score: Score,
    /// The byte that it began with, and whether it has sent any other.
    first: u8,
    varies: bool,
}

/// What some bytes hold if frames begin at their first. The counts are of bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    /// Good packets in sources that are ITM.
    itm: usize,
    /// Everything else in any source.
    foreign: usize,
    /// Padding that is zero.
    zeros: usize,
    /// Padding that is not, and bytes of impossible sources.
    wrong: usize,
    /// How many sources have an ID.
    named: usize,
    /// Sync words, if nearly all fall between frames.
    syncs: usize,
}

impl Reading {
    pub(super) fn best(bytes: &[u8]) -> Option<(usize, Self)> {
        let readings = (0..16).filter_map(|offset| Some((offset, Self::of(bytes.get(offset..)?)?)));
        let proven = readings.filter(|(_, reading)| reading.is_proven());
        proven.min_by_key(|(offset, reading)| (-reading.weight(), *offset))
    }

    /// `None` as soon as the bytes are plainly no frames.
    fn of(bytes: &[u8]) -> Option<Self> {
        let mut sources: [Source; MOST_SOURCES] = Default::default();
        let (mut reading, mut current) = (Self::default(), Some(UNNAMED));
        let (mut deframer, mut rest) = (tpiu::Deframer::new(), bytes);
        while let Some(frame) = deframer.next_frame(&mut rest) {
            let zeros = reading.zeros;
            frame.unpack(&mut current, |id, run| reading.add(&mut sources, id, run));
            if frame.sources().next().is_none() {
                // An idle pin after any `01` looks the same.
                reading.zeros = zeros;
            }
            if reading.wrong > 32 + bytes.len() / 16 {
                return None;
            }
        }
        for source in sources.iter().filter(|source| source.id != PADDING) {
            // A console's `01` headers, sorted into a source of their own, decode too.
            let itm = if source.varies && source.score.is_itm() { source.score.good } else { 0 };
            reading.itm += itm;
            reading.foreign += source.score.total() - itm;
            reading.named += usize::from(source.id != UNNAMED);
        }
        let syncs = bytes.windows(4).filter(|word| *word == tpiu::SYNC).count();
        let slips = deframer.realignments() as usize;
        reading.wrong += slips;
        reading.syncs = if syncs > 4 * slips { syncs } else { 0 };
        Some(reading)
    }

    fn add(&mut self, sources: &mut [Source], id: u8, run: &[u8]) {
        match (id, sources.iter_mut().find(|source| source.id == id || source.id == PADDING)) {
            (PADDING | TRIGGER, _) => {
                let zeros = run.iter().filter(|&&byte| byte == 0).count();
                self.zeros += zeros;
                self.wrong += run.len() - zeros;
            }
            (FIRST_RESERVED..=0x7f, _) | (_, None) => self.wrong += run.len(),
            (_, Some(source)) => {
                if source.id == PADDING {
                    source.id = id;
                    source.first = run[0];
                }
                source.varies |= run.iter().any(|&byte| byte != source.first);
                source.decoder.feed(run).for_each(|item| source.score.add(item));
            }
        }
    }

    fn weight(&self) -> i64 {
        (2 * self.itm + self.zeros) as i64 - (self.foreign / 2 + 4 * self.wrong) as i64
    }

    fn is_proven(&self) -> bool {
        let decodes = self.itm >= if self.named == 0 { 512 } else { 24 }
            && (self.itm >= self.foreign || self.named <= 4)
            && self.itm + self.zeros >= 8 * self.wrong;
        decodes || self.has_marks()
    }

    /// Whether padding or sync words prove the frames, whatever they carry.
    fn has_marks(&self) -> bool {
        let padded =
            self.zeros >= 48 && (1..=4).contains(&self.named) && self.zeros >= 32 * self.wrong;
        let all = 4 * self.syncs + self.itm + self.foreign + self.zeros;
        padded || self.syncs >= 3 && 16 * self.wrong <= all
    }

    /// Whether frames explain the bytes better than ITM without frames, which scores `raw`.
    pub(super) fn beats(&self, raw: Score) -> bool {
        let is_cleaner = 2 * (self.foreign + self.wrong) < raw.bad + raw.extensions;
        // Beside a source that is not ITM, such as ETM, neither reading is clean.
        let is_shared = self.itm >= 64 && (2..=3).contains(&self.named) && self.wrong == 0;
        self.has_marks() || is_cleaner || is_shared && 8 * raw.bad >= raw.total()
    }
}
