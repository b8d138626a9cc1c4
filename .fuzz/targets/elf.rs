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
    for path in ["motor", "motor.phases[1].current", "motor.state", "motor+4", "speed"] {
        let _ = symbols.locate(path);
    }
    let _ = swo_analysis::instructions::Counts::new(&symbols).coverage();
    let kernel = swo_analysis::threads::Kernel::find(&symbols);
    let _ = kernel.map(|kernel| kernel.name_field(Some(&symbols)));
    let labels = swo_analysis::Labels::of(&symbols);
    assert!((0x2000_0000..0x2000_0400).step_by(52).all(|thread| !labels.thread(thread).is_empty()));
});
