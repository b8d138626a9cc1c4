//! Which of several ELF files an address belongs to.

use std::ops::Range;

use super::Symbols;
use super::image::{Image, Owned};

impl Symbols {
    /// The function that holds `address`, and its file. Its name may not be unique yet.
    #[inline]
    pub(crate) fn owner(&self, address: u64) -> Option<Owned<'_>> {
        match &self.images[..] {
            [image] => Some((image, image.table.function(address)?)),
            _ => self.claimant(address).filter(|&claim| self.rival(address, claim).is_none()),
        }
    }

    /// A file may name a function of another without having its code, as TrustZone's non-secure
    /// half does with the gateways. The one that has the code comes first.
    fn claimant(&self, address: u64) -> Option<Owned<'_>> {
        let claims = self.images.iter().filter_map(|it| Some((it, it.table.function(address)?)));
        claims.min_by_key(|(image, function)| image.code_of(function).is_none())
    }

    /// A file that puts something else at `address` than `function`.
    fn rival(&self, address: u64, (image, function): Owned<'_>) -> Option<&Image> {
        let differs = |other: &&Image| {
            let name = other.table.function(address).map(|it| &it.linker_name);
            other.layout.constants_from(address).is_some()
                && (other.code_of(function) != image.code_of(function)
                    || name.is_some_and(|name| *name != function.linker_name))
        };
        self.images.iter().filter(|&other| !std::ptr::eq(other, image)).find(differs)
    }

    /// Whether two files put different code at `address`.
    pub(crate) fn is_disputed(&self, address: u64) -> bool {
        self.owner(address).is_none() && self.claimant(address).is_some()
    }

    /// The first address at which two files put different code, and those files.
    #[cfg(feature = "capture")]
    pub(crate) fn first_dispute(&self) -> Option<(u64, [&Image; 2])> {
        let with_rivals = self.images.iter().filter(|_| self.images.len() > 1);
        let starts = with_rivals.flat_map(|it| it.table.functions_in(0..u64::MAX));
        let address = starts.map(|it| it.address).filter(|&it| self.is_disputed(it)).min()?;
        let claim = self.claimant(address)?;
        Some((address, [claim.0, self.rival(address, claim)?]))
    }

    /// The functions that have code in `range` and are not disputed.
    pub(super) fn owners_in(&self, range: Range<u64>) -> impl Iterator<Item = Owned<'_>> {
        let all = self.images.iter().flat_map(move |image| {
            image.table.functions_in(range.clone()).map(move |function| (image, function))
        });
        all.filter(|&(image, function)| {
            self.owner(function.address).is_some_and(|(owner, _)| std::ptr::eq(owner, image))
        })
    }

    /// What the files answer to `question`, if those that do give answers with the same `key`.
    pub(super) fn agreed<'a, T, K: PartialEq>(
        &'a self,
        question: impl Fn(&'a Image) -> Option<T>,
        key: impl Fn(&T) -> K,
    ) -> Option<T> {
        let mut answers = self.images.iter().filter_map(question);
        answers.next().filter(|first| answers.all(|other| key(&other) == key(first)))
    }

    /// The address and the bytes of each stretch of code that is not disputed.
    pub(crate) fn code(&self) -> Vec<(u64, &[u8])> {
        let mut stretches = Vec::new();
        for image in &self.images {
            for (start, bytes) in image.layout.code(&image.table) {
                let functions =
                    image.table.functions_in(start..start.saturating_add(bytes.len() as u64));
                let mut disputed: Vec<_> =
                    functions.filter(|it| self.is_disputed(it.address)).collect();
                disputed.sort_by_key(|function| function.address);
                let offset =
                    |address: u64| address.saturating_sub(start).min(bytes.len() as u64) as usize;
                let mut from = 0;
                for hole in
                    disputed.iter().map(|it| it.range()).chain(std::iter::once(u64::MAX..u64::MAX))
                {
                    let stretch = bytes.get(from..offset(hole.start)).filter(|it| !it.is_empty());
                    stretches.extend(stretch.map(|bytes| (start.wrapping_add(from as u64), bytes)));
                    from = from.max(offset(hole.end));
                }
            }
        }
        stretches
    }
}
