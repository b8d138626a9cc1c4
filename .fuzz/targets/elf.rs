//! A damaged ELF file gives an error, or functions that hold the address asked for.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(symbols) = swo_analysis::symbols::Symbols::parse(bytes) else { return };
    let at_zero = (0..0x100).step_by(22);
    for address in (0x0800_0000..0x0800_0500).step_by(46).chain(at_zero).chain([u64::MAX]) {
        let function = symbols.function(address);
        assert!(function.is_none_or(|f| address - f.address < f.size));
        assert_eq!(symbols.frames(address).is_empty(), function.is_none());
        let _ = (symbols.line(address), symbols.handler(address as u16 % 64));
    }
});
