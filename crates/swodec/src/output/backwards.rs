//! Short text that is written from its end, as digits come, and then copied once.
//!
//! The commands that print millions of lines would spend most of their time in `fmt`.

const SIZE: usize = 128;
/// The text ends here, and blanks follow.
const END: usize = 80;

pub struct Backwards {
    bytes: [u8; SIZE],
    start: usize,
}

impl Backwards {
    #[inline(always)]
    pub fn new() -> Self {
        Self { bytes: [b' '; SIZE], start: END }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        END - self.start
    }

    #[inline(always)]
    pub fn text<const N: usize>(&mut self, text: &[u8; N]) -> &mut Self {
        self.start = self.start.saturating_sub(N);
        self.bytes[self.start..][..N].copy_from_slice(text);
        self
    }

    /// Puts blanks in front until the text has `length`, and at least one.
    #[inline(always)]
    pub fn pad(&mut self, length: usize) -> &mut Self {
        self.start = END.saturating_sub(length.max(self.len() + 1));
        self
    }

    #[inline(always)]
    pub fn whole(&mut self, mut number: u64) -> &mut Self {
        while number >= 100 {
            self.two_digits(number % 100);
            number /= 100;
        }
        self.two_digits(number);
        if number < 10 {
            self.bytes[self.start] = b' ';
            self.start += 1;
        }
        self
    }

    #[inline(always)]
    fn two_digits(&mut self, number: u64) {
        self.text(&[b'0' + number as u8 / 10, b'0' + number as u8 % 10]);
    }

    /// `number` with `decimals` digits after the point.
    #[inline(always)]
    pub fn fixed(&mut self, number: f64, decimals: u32) -> &mut Self {
        let mut scaled = (number * 10u64.pow(decimals) as f64 + 0.5) as u64;
        for _ in 0..decimals {
            self.text(&[b'0' + (scaled % 10) as u8]);
            scaled /= 10;
        }
        self.text(b".").whole(scaled)
    }

    /// With `0x`, and two digits for each of `bytes`.
    #[inline(always)]
    pub fn hex(&mut self, bits: u32, bytes: usize) -> &mut Self {
        let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble & 15)];
        for byte in bits.to_le_bytes().into_iter().take(bytes) {
            self.text(&[digit(byte >> 4), digit(byte)]);
        }
        self.text(b"0x")
    }

    /// A length of time, as `units::span` words it.
    #[inline(always)]
    pub fn span(&mut self, cycles: u64, clock: Option<u64>) -> &mut Self {
        let Some(clock) = clock.filter(|_| cycles > 0) else { return self.whole(cycles) };
        match cycles as f64 / clock as f64 {
            seconds @ ..1e-6 => self.text(b" ns").whole((seconds * 1e9 + 0.5) as u64),
            seconds @ ..1e-3 => self.text(b" us").fixed(seconds * 1e6, 2),
            seconds @ ..1.0 => self.text(b" ms").fixed(seconds * 1e3, 2),
            seconds => self.text(b" s").fixed(seconds, 3),
        }
    }

    /// Appends the text to `out`, and up to 48 `blanks`.
    #[inline(always)]
    pub fn put(&self, out: &mut Vec<u8>, blanks: usize) {
        out.extend_from_slice(&self.bytes[self.start..SIZE.min(END + blanks)]);
    }
}

#[test]
fn numbers_are_those_of_fmt() {
    let numbers = (0..64).map(|bit| 1 << bit).chain([0, 9, 10, 99, 100, 101, u64::MAX]);
    for number in numbers {
        let mut out = Vec::new();
        let seconds = (number % 1_000_000) as f64 / 1e3;
        Backwards::new()
            .hex(number as u32, 4)
            .whole(number)
            .pad(32)
            .fixed(seconds, 3)
            .put(&mut out, 1);
        let right = format!("{number}{:#010x}", number as u32);
        assert_eq!(String::from_utf8(out).unwrap(), format!("{seconds:.3}{right:>32} "));
    }
}
