//! Finds a stream's framing, and takes the ITM bytes out of it.

mod demux;
mod etm;
mod frames;
mod start;

use serde::{Deserialize, Serialize};
use swo::framing::{self, Framing};

pub(crate) use self::etm::EtmSource;
use self::frames::Frames;
use self::start::Start;
use crate::notice::Notice;
use crate::options::Options;
use crate::piece::{Age, Gap, Piece, Sink};
use crate::summary::Summary;

/// Takes the ITM stream out of frames that are given to it. A [`Capture`](crate::Capture) has its
/// own, until that is [taken](crate::Capture::take_unframer).
pub struct Unframer {
    forced: Option<Framing>,
    source_id: Option<u8>,
    /// As it is before any byte, if instruction trace is wanted.
    etm: Option<EtmSource>,
    /// While this is kept, the reading is provisional.
    start: Option<Start>,
    reading: Option<Reading>,
    /// The reading to go on with at the first piece.
    resumed: Option<Reading>,
    /// Whether a tick has come since the start or the last pause. The second one ends any waiting.
    ticked: bool,
}

/// Where an [`Unframer`] stands, so that another can go on from there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bookmark {
    forced: Option<Framing>,
    source_id: Option<u8>,
    reading: Option<Reading>,
}

impl Bookmark {
    fn framing(&self) -> Option<Framing> {
        self.reading.as_ref().map(|reading| reading.framing).or(self.forced)
    }

    fn chosen(&self) -> Option<u8> {
        self.reading.as_ref().map_or(self.source_id, |it| it.frames.as_ref()?.source_id())
    }

    /// Whether it is of the stream that `options` ask for.
    pub fn suits(&self, options: &Options) -> bool {
        let is_raw = self.framing() == Some(Framing::Raw);
        options.framing.is_none_or(|framing| self.framing().is_none_or(|own| own == framing))
            && options.source_id.is_none_or(|id| is_raw || self.chosen() == Some(id))
    }

    pub(crate) fn reads_like(&self, other: &Self) -> bool {
        self.reading.is_some()
            && (self.framing(), self.chosen()) == (other.framing(), other.chosen())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Reading {
    framing: Framing,
    frames: Option<Box<Frames>>,
    /// How many bytes it was chosen on.
    evidence: usize,
}

impl Reading {
    fn accept(&mut self, piece: Piece<'_>, sink: Sink<'_>) {
        match (&mut self.frames, piece) {
            (Some(frames), Piece::Bytes(bytes)) => frames.feed(bytes, sink),
            (Some(frames), Piece::Gap(gap)) => frames.gap(gap, sink),
            (Some(frames), Piece::Age(Age::New)) => {
                frames.release(true, sink);
                sink(piece);
            }
            _ => sink(piece),
        }
    }
}

impl Unframer {
    pub(crate) fn new(
        forced: Option<Framing>,
        source_id: Option<u8>,
        etm: Option<EtmSource>,
    ) -> Self {
        let start = forced.is_none().then(Start::default);
        Self { forced, source_id, etm, start, reading: None, resumed: None, ticked: false }
    }

    /// Goes on from the place that another has reached.
    pub fn resume(bookmark: &Bookmark) -> Self {
        let mut unframer = Self::new(bookmark.forced, bookmark.source_id, None);
        unframer.resumed.clone_from(&bookmark.reading);
        unframer.start.take_if(|_| bookmark.reading.is_some());
        unframer
    }

    /// Whether it holds bytes back to recognise the framing. A bookmark would lack those.
    pub fn is_undecided(&self) -> bool {
        self.reading.is_none() && self.start.as_ref().is_some_and(|start| !start.window.is_empty())
    }

    /// Its place.
    pub fn bookmark(&self) -> Bookmark {
        let reading = self.reading.as_ref().or(self.resumed.as_ref()).cloned();
        Bookmark { forced: self.forced, source_id: self.source_id, reading }
    }

    pub(crate) fn look_for_etm(&mut self, etm: EtmSource) {
        self.etm = Some(etm);
    }

    /// Takes the next piece of the framed stream, and passes what that yields to `sink`.
    pub fn accept(&mut self, piece: Piece<'_>, sink: &mut dyn FnMut(Piece<'_>)) {
        self.begin(sink);
        match piece {
            Piece::Bytes(bytes) => {
                let taken = self.start.as_mut().map_or(bytes.len(), |start| start.fill(bytes));
                self.pass_on(Piece::Bytes(&bytes[..taken]), sink);
                if taken < bytes.len() {
                    self.pass_on(Piece::Bytes(&bytes[taken..]), sink);
                }
            }
            Piece::Gap(gap) => {
                self.start.iter_mut().for_each(|start| start.gap(gap));
                self.pass_on(piece, sink);
            }
            Piece::Age(age) => {
                self.start.iter_mut().for_each(|start| start.age(age));
                self.pass_on(piece, sink);
            }
            Piece::Tick | Piece::Pause => {
                let paused = piece == Piece::Pause;
                if self.ticked || paused {
                    self.release(paused, sink);
                }
                self.ticked = !paused;
                sink(piece);
            }
            Piece::Notice(Notice::FormChanged) => {
                *self = Self::new(self.forced, self.source_id, self.etm.take());
                sink(piece);
                sink(Piece::Gap(Gap::BadRow));
            }
            _ => sink(piece),
        }
    }

    /// Ends the stream.
    pub fn finish(&mut self, sink: &mut dyn FnMut(Piece<'_>)) {
        self.begin(sink);
        self.settle(sink);
        if let Some(frames) = self.frames() {
            frames.finish(sink);
        }
    }

    pub(crate) fn describe(&self, summary: &mut Summary) {
        summary.framing = self.reading.as_ref().map(|reading| reading.framing).or(self.forced);
        if let Some(Reading { frames: Some(frames), .. }) = &self.reading {
            frames.describe(summary);
        }
    }

    fn frames(&mut self) -> Option<&mut Frames> {
        self.reading.as_mut()?.frames.as_deref_mut()
    }

    fn pass_on(&mut self, piece: Piece<'_>, sink: Sink<'_>) {
        if let Some(reading) = &mut self.reading {
            reading.accept(piece, sink);
        }
        if self.start.as_ref().is_some_and(Start::is_full) {
            self.settle(sink);
        }
    }

    /// Begins to read at once, if the framing need not be recognised.
    fn begin(&mut self, sink: Sink<'_>) {
        if let Some(mut reading) = self.resumed.take() {
            reading.frames.iter_mut().for_each(|frames| frames.resume(self.etm.clone()));
            sink(Piece::Framing(reading.framing));
            self.reading = Some(reading);
        } else if let (Some(framing), None) = (self.forced, &self.reading) {
            self.read_as(framing, sink);
            self.note_unused_source_id(sink);
        }
    }

    /// Lets go of what is held, for a consumer that cannot wait for a full window.
    fn release(&mut self, paused: bool, sink: Sink<'_>) {
        if let Some(start) = self.start.as_ref().filter(|start| !start.window.is_empty()) {
            let framing = framing::detect(&start.window);
            let is_clear = match &self.reading {
                _ if framing != Framing::Raw => true,
                None => paused || start.ends_cleanly(),
                // A close comparison must not start over with every few bytes.
                Some(reading) => start.window.len() >= 2 * reading.evidence,
            };
            if is_clear {
                self.read_as(framing, sink);
            }
        }
        if let Some(frames) = self.frames() {
            frames.release(paused, sink);
        }
    }

    fn settle(&mut self, sink: Sink<'_>) {
        let Some(start) = &self.start else { return };
        let is_empty = start.window.is_empty();
        self.read_as(framing::detect(&start.window), sink);
        self.start = None;
        if !is_empty {
            self.note_unused_source_id(sink);
        }
    }

    /// Reads the stream from its start, unless it is being read in this framing already.
    fn read_as(&mut self, framing: Framing, sink: Sink<'_>) {
        match &self.reading {
            Some(reading) if reading.framing == framing => return,
            Some(_) => {
                sink(Piece::Notice(&Notice::FramingChanged { framing }));
                sink(Piece::Gap(Gap::BadFrame));
            }
            None => {}
        }
        let is_framed = framing != Framing::Raw;
        if is_framed && self.forced.is_none() {
            sink(Piece::Notice(&Notice::FramingRecognised { framing }));
        }
        sink(Piece::Framing(framing));
        let window = self.start.as_ref().map_or(&[][..], |start| &start.window);
        let frames = is_framed
            .then(|| Box::new(Frames::new(framing, self.source_id, self.etm.clone(), window)));
        let reading = self.reading.insert(Reading { framing, frames, evidence: window.len() });
        if let Some(start) = &self.start {
            start.replay(!is_framed, &mut |piece| reading.accept(piece, sink));
        }
    }

    fn note_unused_source_id(&mut self, sink: Sink<'_>) {
        if let (Some(source_id), None) = (self.source_id, self.frames()) {
            sink(Piece::Notice(&Notice::SourceIdIgnored { source_id }));
        }
    }
}
