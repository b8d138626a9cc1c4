//! The prices and shares by which saved forms are compared.
//!
//! The measure is that of [`swo::framing`]: how many bits a reading needs to describe the input. A
//! text form costs what its bytes cost as trace, and something for the text around them.

/// How many bytes are compared.
pub(super) const HEAD: usize = 4096;
/// Any reading but the binary one must be this many bits cheaper. `echo 0141` just is.
pub(super) const CLEARLY: f64 = 8.0;

/// A byte of a console on ports 4 to 15. Their headers are printable, so such a capture is all text.
pub(super) const CONSOLE_BYTE: f64 = 0.2;
/// The same if the header is a digit or a newline, which hex text may have in that rhythm too.
pub(super) const DOUBTFUL_CONSOLE_BYTE: f64 = 4.5;
/// So many writes in a row with one header make a console.
pub(super) const CONSOLE_WRITES: usize = 6;
/// A byte of any other sound ITM, which is very seldom all text.
pub(super) const SOUND_BYTE: f64 = 6.0;
/// If it is, it has no more headers than this.
pub(super) const FEW_HEADERS: usize = 4;
/// A character of text that is no capture.
pub(super) const OTHER_TEXT: f64 = 7.0;
/// A byte of binary that is not sound raw ITM, or a character in a row that its form cannot read.
pub(super) const UNEXPLAINED: f64 = 10.0;

/// A character in a table's row that cannot be read. It costs less, as the header has shown what the
/// file is.
pub(super) const UNDER_HEADER: f64 = 5.0;
/// A character that a form expects: a digit, a blank, an offset or a time.
pub(super) const EXPECTED: f64 = 0.25;
/// A byte that a form stands for, if those are neither sound ITM nor frames.
pub(super) const GARBLED_BYTE: f64 = 11.0;
/// A control character in text, other than a colour or an end-of-file mark: a glitch on the line.
pub(super) const CONTROL: f64 = 256.0;
/// A byte of text that is not UTF-8, such as Latin-1's `µ`.
pub(super) const NOT_UTF8: f64 = 16.0;

/// A capture may begin this many bytes before its first whole packet.
pub(super) const LONGEST_CUT: usize = 5;
/// What holds for this many tenths of the writes or values holds for the file. The rest is damage.
pub(super) const MOST_TENTHS: usize = 9;
/// Titles, prompts and damage make up no more than one in this many rows of a dump.
pub(super) const ROWS_PER_ODD_ROW: usize = 3;

/// So many rows of `0` and `1` are the levels of a pin.
pub(super) const LEVEL_ROWS: usize = 8;

/// A log of so many rows may have a column that only looks like bytes.
pub(super) const COLUMN_ROWS: usize = 4;
/// It has one if it is so many bits cheaper with that column taken as noise.
pub(super) const STRAY_COLUMN: usize = 40;
