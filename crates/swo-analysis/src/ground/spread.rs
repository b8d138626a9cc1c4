//! Mean and variance of a stream of numbers.

/// Sums are taken about the first value, which keeps them precise.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spread {
    count: u64,
    first: f64,
    sum: f64,
    squares: f64,
}

impl Spread {
    #[inline]
    pub(crate) fn add(&mut self, value: f64) {
        if self.count == 0 {
            self.first = value;
        }
        let difference = value - self.first;
        self.count += 1;
        self.sum += difference;
        self.squares += difference * difference;
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.first + self.sum / self.count as f64)
    }

    pub(crate) fn variance(&self) -> Option<f64> {
        let count = self.count as f64;
        (self.count > 1).then(|| (self.squares / count - (self.sum / count).powi(2)).max(0.0))
    }
}
