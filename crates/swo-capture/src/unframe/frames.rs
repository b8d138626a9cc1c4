//! Runs a deframer over a stream, and finds its place again after lost bytes.

use serde::{Deserialize, Serialize};
use swo::framing::{Framing, find_alignment};
use swo::{oflow, tpiu};

use super::demux::Demux;
use super::etm::EtmSource;
use crate::piece::{Gap, Sink};
use crate::summary::Summary;

/// A whole survey that proves no alignment and has more new source IDs than this is noise.
const NOISE_IDS: usize = 24;
/// A chip has no more sources than this. More new ones in a short stretch are shifted bytes.
const FEW_SOURCES: usize = 3;
/// Fewer bytes than this are not judged apart from the rest of their survey.
const SHORTEST_START: usize = 128;
/// How many bytes are gathered to check a TPIU alignment.
const SURVEY: usize = 1024;
/// An OFLOW frame with this many bytes on the wire is dropped, whatever they are.
const TOO_LONG: usize = 2 * oflow::MAX_PAYLOAD;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Frames {
    deframer: Deframer,
    demux: Demux,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Deframer {
    Tpiu(Tpiu),
    Oflow(Box<Oflow>),
}

impl Frames {
    /// `start` is the start of the stream, if it has been seen already. It must still be fed.
    pub(super) fn new(
        framing: Framing,
        source_id: Option<u8>,
        etm: Option<EtmSource>,
        start: &[u8],
    ) -> Self {
        let deframer = match framing {
            Framing::Tpiu => Deframer::Tpiu(Tpiu::new(find_alignment(start).unwrap_or(0))),
            _ => Deframer::Oflow(Box::default()),
        };
        Self { deframer, demux: Demux::new(framing, source_id, etm) }
    }

    /// Makes a stored copy ready to go on.
    pub(super) fn resume(&mut self, etm: Option<EtmSource>) {
        self.demux.etm = etm;
        if let Deframer::Oflow(oflow) = &mut self.deframer {
            oflow.deframer = oflow::Deframer::new();
            oflow.deframer.next_frame(&mut &oflow.unfinished[..]);
        }
    }

    /// The source that is taken as the ITM's.
    pub(super) fn source_id(&self) -> Option<u8> {
        self.demux.chosen
    }

    pub(super) fn feed(&mut self, bytes: &[u8], sink: Sink<'_>) {
        match &mut self.deframer {
            Deframer::Tpiu(tpiu) => tpiu.feed(bytes, &mut self.demux, sink),
            Deframer::Oflow(oflow) => oflow.feed(bytes, &mut self.demux, sink),
        }
        self.demux.flush(sink);
    }

    pub(super) fn gap(&mut self, gap: Gap, sink: Sink<'_>) {
        match &mut self.deframer {
            Deframer::Tpiu(tpiu) => {
                tpiu.settle_all(&mut self.demux, sink);
                *tpiu = Tpiu::new(0);
            }
            Deframer::Oflow(oflow) => **oflow = Oflow::default(),
        }
        self.demux.gap(gap, sink);
    }

    /// Without `insist`, an alignment that is still a guess keeps waiting for evidence.
    pub(super) fn release(&mut self, insist: bool, sink: Sink<'_>) {
        if let Deframer::Tpiu(tpiu) = &mut self.deframer
            && (insist || tpiu.proven || tpiu.survey.as_deref().and_then(find_alignment).is_some())
        {
            tpiu.settle_all(&mut self.demux, sink);
        }
        self.demux.choose(sink);
        self.demux.flush(sink);
    }

    pub(super) fn finish(&mut self, sink: Sink<'_>) {
        self.release(true, sink);
        self.demux.finish(sink);
    }

    pub(super) fn describe(&self, summary: &mut Summary) {
        self.demux.describe(summary);
    }
}

/// Without sync words, a lost byte shifts every later frame. That shows at once as source IDs that
/// the stream has never used, so each of those starts a new survey of the alignment.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Tpiu {
    deframer: tpiu::Deframer,
    survey: Option<Vec<u8>>,
    /// The alignment to assume if the survey proves none.
    guess: usize,
    proven: bool,
    /// Whether any frame has named its source yet.
    is_named: bool,
    /// One bit for each ID seen at a proven alignment.
    known: u128,
    realignments: u64,
}

fn add_ids(ids: u128, frame: tpiu::Frame) -> u128 {
    frame.sources().fold(ids, |ids, id| ids | 1 << id)
}

impl Tpiu {
    fn new(guess: usize) -> Self {
        Self {
            deframer: tpiu::Deframer::new(),
            survey: Some(Vec::new()),
            guess,
            proven: false,
            is_named: false,
            known: 1 << tpiu::PADDING | 1 << tpiu::TRIGGER,
            realignments: 0,
        }
    }

    fn feed(&mut self, mut rest: &[u8], demux: &mut Demux, sink: Sink<'_>) {
        while !rest.is_empty() {
            if let Some(survey) = &mut self.survey {
                let (now, later) =
                    rest.split_at(rest.len().min(SURVEY.saturating_sub(survey.len())));
                survey.extend_from_slice(now);
                rest = later;
                if survey.len() >= SURVEY {
                    self.settle(demux, sink);
                }
                continue;
            }
            while let Some(frame) = self.deframer.next_frame(&mut rest) {
                if frame.sources().any(|id| self.known >> id & 1 == 0) {
                    self.survey = Some(frame.0.to_vec());
                    break;
                }
                self.unpack(&frame, demux, sink);
            }
        }
    }

    #[inline(always)]
    fn unpack(&mut self, frame: &tpiu::Frame, demux: &mut Demux, sink: Sink<'_>) {
        if self.realignments != self.deframer.realignments() {
            self.realignments = self.deframer.realignments();
            if demux.has_begun() {
                demux.gap(Gap::BadFrame, sink);
            }
        }
        if !self.is_named {
            self.is_named = frame.sources().next().is_some();
            demux.unnamed_frames += u64::from(!self.is_named);
        }
        self.deframer.unpack(
            frame,
            #[inline(always)]
            |id, run| {
                if id != tpiu::PADDING && id < tpiu::FIRST_RESERVED {
                    demux.add(id, run, sink);
                }
            },
        );
    }

    /// Whether the frames that begin `skip` bytes into `bytes` seldom have a new source ID.
    fn is_steady(&self, bytes: &[u8], skip: usize) -> bool {
        let Some(mut rest) = bytes.get(skip..) else { return false };
        let (mut deframer, mut ids) = (tpiu::Deframer::new(), self.known);
        let frames = std::iter::from_fn(|| deframer.next_frame(&mut rest));
        let with_new_ids = frames.filter(|&frame| {
            let before = ids;
            ids = add_ids(ids, frame);
            ids != before
        });
        // The first frame may have been cut.
        with_new_ids.count() <= 1 + FEW_SOURCES
    }

    fn settle_all(&mut self, demux: &mut Demux, sink: Sink<'_>) {
        while self.survey.as_ref().is_some_and(|survey| !survey.is_empty()) {
            self.settle(demux, sink);
        }
    }

    /// A byte may have been lost inside the survey. So only its steady start is settled, and the rest
    /// is read like any later bytes.
    fn settle(&mut self, demux: &mut Demux, sink: Sink<'_>) {
        let Some(survey) = self.survey.take() else { return };
        let of_whole = find_alignment(&survey);
        let steady = |length: usize| {
            let start = &survey[..length];
            let skip = if length == survey.len() { of_whole } else { find_alignment(start) }?;
            self.is_steady(start, skip).then_some((length, Some(skip)))
        };
        let halves = std::iter::successors(Some(survey.len()), |length| Some(length / 2));
        let mut lengths = halves.take_while(|&length| length >= SHORTEST_START);
        let (length, found) = lengths.find_map(steady).unwrap_or((survey.len(), of_whole));
        let (start, rest) = survey.split_at(length);
        self.align(start, found, demux, sink);
        self.feed(rest, demux, sink);
    }

    /// `found` is the alignment that `survey` proves.
    fn align(&mut self, survey: &[u8], found: Option<usize>, demux: &mut Demux, sink: Sink<'_>) {
        let frames = survey.as_chunks().0.iter().map(|&bytes| tpiu::Frame(bytes));
        let new_ids = (frames.fold(0, add_ids) & !self.known).count_ones() as usize;
        let most_ids = (NOISE_IDS * survey.len() / SURVEY).max(FEW_SOURCES);
        if found.is_none() && self.proven && new_ids > most_ids {
            self.survey = Some(Vec::new());
            return demux.noise(survey.len(), sink);
        }
        let skip = found.unwrap_or(self.guess);
        // After noise or a shift, the old deframer's place means nothing.
        if demux.end_noise() || skip != 0 {
            self.deframer = tpiu::Deframer::new();
            self.realignments = 0;
        }
        if skip != 0 && self.proven {
            demux.gap(Gap::BadFrame, sink);
        }
        self.guess = 0;
        self.proven |= found.is_some();
        let mut rest = survey.get(skip..).unwrap_or_default();
        while let Some(frame) = self.deframer.next_frame(&mut rest) {
            if found.is_some() {
                self.known = add_ids(self.known, frame);
            }
            self.unpack(&frame, demux, sink);
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Oflow {
    #[serde(skip)]
    deframer: oflow::Deframer,
    /// The wire bytes of the frame that the last chunk cut, from which `deframer` can be restored.
    unfinished: Vec<u8>,
    /// How much of the file header the stream has begun with.
    #[serde(skip)]
    header_bytes: usize,
    past_header: bool,
    /// A stream may start inside a frame, which is no loss.
    has_frame: bool,
    /// The wire bytes of the frame so far.
    frame_bytes: usize,
}

impl Oflow {
    fn feed(&mut self, mut rest: &[u8], demux: &mut Demux, sink: Sink<'_>) {
        if !self.past_header {
            let (seen, wanted) = oflow::FILE_HEADER.split_at(self.header_bytes);
            if wanted.starts_with(rest) {
                self.header_bytes += rest.len();
                return;
            }
            self.past_header = true;
            match rest.strip_prefix(wanted) {
                Some(frames) => rest = frames,
                None => self.feed(seen, demux, sink),
            }
        }
        while !rest.is_empty() {
            let before = rest;
            let frame = self.deframer.next_frame(&mut rest);
            self.frame_bytes += before.len() - rest.len();
            let Some(frame) = frame else {
                let room = TOO_LONG.saturating_sub(self.unfinished.len());
                self.unfinished.extend(before.iter().filter(|&&byte| byte != 0).take(room));
                break;
            };
            self.unfinished.clear();
            let length = std::mem::take(&mut self.frame_bytes);
            match frame {
                // Noise makes a right checksum now and then.
                Ok(frame) if demux.is_in_noise() && !demux.is_chosen(frame.tag) => {}
                Ok(frame) => {
                    demux.end_noise();
                    demux.add(frame.tag, frame.payload, sink);
                }
                Err(_) if self.has_frame => demux.noise(length, sink),
                Err(_) => {}
            }
            self.has_frame = true;
        }
    }
}
