//! Files built field by field from the format, and the writer's promises.

use gmon::{
    Block, ByteOrder, CallArc, Error, File, Finding, Histogram, Layout, Missing, Profile, Width,
};
use proptest::collection::vec;
use proptest::prelude::*;

const SHAPES: [(Width, ByteOrder); 4] = [
    (Width::Bits32, ByteOrder::Little),
    (Width::Bits32, ByteOrder::Big),
    (Width::Bits64, ByteOrder::Little),
    (Width::Bits64, ByteOrder::Big),
];

/// Joins `(value, size)` fields; a size of 0 is an address.
fn fields((width, order): (Width, ByteOrder), fields: &[(u64, usize)]) -> Vec<u8> {
    let field = |&(value, size): &(u64, usize)| {
        let mut bytes =
            value.to_le_bytes()[..if size == 0 { width.bytes() } else { size }].to_vec();
        if order == ByteOrder::Big {
            bytes.reverse();
        }
        bytes
    };
    fields.iter().flat_map(field).collect()
}

/// Four 4-byte bins from 0x1000 at 100 Hz, and one arc.
fn example(layout: Layout, shape: (Width, ByteOrder)) -> Vec<u8> {
    let put = |list: &[(u64, usize)]| fields(shape, list);
    let (range, bins) =
        (put(&[(0x1000, 0), (0x1010, 0)]), put(&[(0, 2), (7, 2), (0, 2), (300, 2)]));
    let (size, ends) = (range.len() as u64 + 8, put(&[(0x1002, 0), (0x100c, 0)]));
    match layout {
        Layout::Gnu => vec![
            b"gmon".to_vec(),
            put(&[(1, 4), (0xdead, 4), (0, 8), (0, 1)]), // version, spare, histogram tag
            range,
            put(&[(4, 4), (100, 4)]), // bins, rate
            b"seconds\0\0\0\0\0\0\0\0s".to_vec(),
            bins,
            put(&[(2, 1), (1, 4), (0x1004, 0), (9, 0), (1, 1)]), // one block; arc tag
            ends,
            put(&[(5, 4)]),
        ],
        Layout::Bsd44 => {
            let header = put(&[(size + 24, 4), (0x51879, 4), (100, 4), (2, 4), (u64::MAX, 8)]);
            vec![range, header, bins, ends, put(&[(5, 0)])]
        }
        _ => vec![range, put(&[(size + 4, 4)]), bins, ends, put(&[(5, 0)])],
    }
    .concat()
}

fn codes(bytes: &[u8]) -> Vec<&'static str> {
    File::parse(bytes).unwrap().findings().iter().map(|finding| finding.code()).collect()
}

#[test]
fn every_layout_is_read_in_every_shape() {
    for layout in [Layout::Gnu, Layout::Bsd44, Layout::OldBsd] {
        for shape in SHAPES {
            let bytes = example(layout, shape);
            let file = File::parse(&bytes).unwrap();
            assert_eq!(
                (file.layout, (file.width, file.order), file.missing),
                (layout, shape, None)
            );
            assert_eq!(file.profile().samples(), [(0x1004, 7), (0x100c, 300)]);
            assert_eq!(file.arcs, [CallArc { caller: 0x1002, callee: 0x100c, count: 5 }]);
            assert_eq!(file.rate(), (layout != Layout::OldBsd).then_some(100.0));
            assert_eq!(file.blocks.len(), usize::from(layout == Layout::Gnu));
        }
    }
}

#[test]
fn a_cut_file_yields_what_is_there() {
    for (layout, shape) in [Layout::Gnu, Layout::Bsd44, Layout::OldBsd].into_iter().zip(SHAPES) {
        let bytes = example(layout, shape);
        let last_bin = File::parse(&bytes).unwrap().bins().last().unwrap().offset;
        let cut = File::parse(&bytes[..last_bin + 1]).unwrap();
        assert_eq!(
            (cut.samples(), cut.missing),
            (7, Some(Missing::Bins { present: 3, stated: 4 }))
        );
        assert_eq!(codes(&bytes[..last_bin - 4]), ["truncated"]);
        assert_eq!(codes(&bytes[..bytes.len() - 1]), ["truncated"]);
    }
}

#[test]
fn damage_is_named() {
    let mut bytes = example(Layout::Gnu, SHAPES[0]);
    bytes[61] = 9;
    assert!(matches!(File::parse(&bytes), Err(Error::Record { offset: 61, .. })));
    bytes[26] = 0; // the range now ends at 0x10
    assert!(matches!(File::parse(&bytes[..53]), Err(Error::Record { offset: 20, .. })));
    bytes[4] = 2;
    assert_eq!(File::parse(&bytes), Err(Error::Version(2)));
    assert_eq!(File::parse(&[0; 500]), Err(Error::NotGmon(500)));
    assert_eq!(File::parse(&b"some text file\n".repeat(9)), Err(Error::NotGmon(135)));
}

#[test]
fn a_histogram_without_bins_has_no_samples() {
    let mut bytes = example(Layout::Gnu, SHAPES[0]);
    let mut edited = File::parse(&bytes).unwrap();
    edited.histograms[0].bin_count = 0;
    assert_eq!((edited.samples(), edited.histograms[0].bytes_per_bin()), (0, None));
    assert_eq!(edited.findings(), [Finding::NoSamples]);
    assert_eq!(edited.profile().samples(), []);

    bytes[29] = 0; // the header's bin count
    let stated = File::parse(&bytes[..53]).unwrap();
    assert_eq!((stated.histograms[0].bin_count, stated.samples(), stated.missing), (0, 0, None));
    assert_eq!(stated.findings(), [Finding::NoSamples, Finding::NoArcs]);
}

#[test]
fn bins_stay_inside_a_range_that_the_caller_has_changed() {
    let bytes = example(Layout::Gnu, SHAPES[0]);
    let mut histogram = File::parse(&bytes).unwrap().histograms.remove(0);
    let bins = |histogram: &Histogram<'_>| -> Vec<_> {
        histogram.bins().map(|bin| (bin.address, bin.end, bin.count)).collect()
    };
    histogram.low = 0;
    histogram.high = u64::MAX;
    histogram.bin_count = 2;
    assert_eq!(bins(&histogram), [(u64::MAX / 2 - 1, u64::MAX - 1, 7)]);

    histogram.low = 0x2000;
    histogram.high = 0x1000;
    assert_eq!(bins(&histogram), [(0x2000, 0x2000, 7)]);
    assert_eq!(histogram.bytes_per_bin(), None);
}

#[test]
fn findings_are_kept_apart() {
    let written = |samples: &[(u64, u64)]| Profile::from_samples(samples.to_vec()).write().unwrap();
    assert_eq!(codes(&written(&[]).bytes), ["no-samples", "no-arcs"]);
    assert_eq!(codes(&written(&[(0x100, 1), (0x120, 1)]).bytes), ["sparse", "no-arcs"]);
    assert_eq!(codes(&example(Layout::Gnu, SHAPES[0])), [""; 0]);
}

#[test]
fn sizes_follow_the_format() {
    let size = |samples: &[(u64, u64)]| {
        Profile::from_samples(samples.to_vec()).write().unwrap().bytes.len()
    };
    assert_eq!(size(&[(0x800, 1)]), 55);
    assert_eq!(size(&[(0, 1), (0xffff_fffc, 1)]), 20 + 2 * 35);
    // The hot bin alone is repeated, not its neighbours.
    assert_eq!(size(&[(0x800, 1), (0x802, 3 * 65_535), (0x804, 1)]), 20 + 5 * 35);
}

#[test]
fn a_halted_core_is_counted_but_not_written() {
    let written = Profile::from_samples([(0xffff_ffff, 4), (0x100, 1)]).write().unwrap();
    assert_eq!((written.unaddressable, File::parse(&written.bytes).unwrap().samples()), (4, 1));
}

#[test]
fn an_arc_or_block_address_is_refused_unless_it_fits_the_width() {
    const LAST: u64 = 0xffff_ffff;
    for (caller, callee, address) in [(LAST + 1, 2, 2), (2, LAST + 1, 2), (LAST, LAST, LAST + 1)] {
        let mut profile = Profile::from_samples([(2, 1)]);
        profile.arcs.push(CallArc { caller, callee, count: 1 });
        profile.blocks.push(Block { address, count: 1 });
        assert_eq!(profile.write(), Err(Error::Address(LAST + 1)));
        profile.width = Width::Bits64;
        assert_eq!(File::parse(&profile.write().unwrap().bytes).unwrap().profile(), profile);
    }
    let mut highest = Profile::from_samples([(2, 1)]);
    highest.arcs.push(CallArc { caller: LAST, callee: LAST, count: 1 });
    highest.blocks.push(Block { address: LAST, count: 1 });
    assert_eq!(File::parse(&highest.write().unwrap().bytes).unwrap().profile(), highest);
}

#[test]
fn wild_addresses_are_left_out_but_dense_code_never_is() {
    let code = (0..50_000u64).map(|n| (0x0800_0000 + n * 42, 2));
    let all = Profile::from_samples(code.clone()).write().unwrap();
    assert_eq!(all.left_out, 0);
    assert!(File::parse(&all.bytes).unwrap().histograms.len() <= 4000);

    let wild = (1..=30_000u64).map(|n| (0x1000_0000 + n * 130_002, 1));
    let written = Profile::from_samples(code.chain(wild)).write().unwrap();
    let file = File::parse(&written.bytes).unwrap();
    assert!(written.bytes.len() < 3 << 20 && file.histograms.len() <= 4000);
    assert_eq!(file.samples() + written.left_out, 130_000);
    assert_eq!(file.bins().filter(|bin| bin.address < 0x1000_0000).count(), 50_000);
}

#[test]
fn rates_are_kept_and_never_invented() {
    for rate in [None, Some(0.5), Some(1.5), Some(1.0 / 3600.0), Some(4e9)] {
        let mut profile = Profile::from_samples([(2, 10)]);
        profile.rate = rate;
        assert_eq!(File::parse(&profile.write().unwrap().bytes).unwrap().profile(), profile);
    }
}

#[test]
fn merging_refuses_other_rates_until_rescaled() {
    let at = |rate| {
        let mut profile = Profile::from_samples([(2, 10)]);
        profile.rate = rate;
        profile
    };
    let (mut slow, fast) = (at(Some(100.0)), at(Some(1000.0)));
    assert_eq!(slow.merge(&fast), Err(Error::RatesDiffer(100.0, 1000.0)));
    assert_eq!(slow.merge(&at(None)), Err(Error::RateUnknown));
    slow.rescale(1000.0).unwrap();
    slow.merge(&fast).unwrap();
    assert_eq!(slow.samples(), [(2, 110)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn writing_then_reading_is_the_identity(
        samples in vec((prop_oneof![0..300u64, 0..0xffff_fffeu64], 1..200_000u64), 0..60),
        arcs in vec(any::<[u32; 3]>(), 0..5),
        shape in 0..4usize,
    ) {
        let mut profile = Profile::from_samples(samples);
        (profile.width, profile.order) = SHAPES[shape];
        for [caller, callee, count] in arcs.iter().map(|arc| arc.map(u64::from)) {
            profile.arcs.push(CallArc { caller, callee, count });
            profile.blocks.push(Block { address: callee, count });
        }
        prop_assert_eq!(File::parse(&profile.write().unwrap().bytes).unwrap().profile(), profile);
    }

    #[test]
    fn a_changed_byte_never_yields_more_than_the_file_holds(
        layout in 0..3usize, shape in 0..4usize, at: prop::sample::Index, byte: u8
    ) {
        let mut bytes = example([Layout::Gnu, Layout::Bsd44, Layout::OldBsd][layout], SHAPES[shape]);
        *at.get_mut(&mut bytes) = byte;
        if let Ok(file) = File::parse(&bytes) {
            prop_assert!(2 * file.profile().samples().len() + 12 * file.arcs.len() <= bytes.len());
        }
    }
}
