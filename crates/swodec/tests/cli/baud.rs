//! Wrong baud rates, through a simulated UART.

use crate::support::*;

/// What a receiver at `ratio` times the sender's rate makes of `bytes`, sent in bursts.
fn received(bytes: &[u8], ratio: f64, burst: usize) -> Vec<u8> {
    let frame = |&byte: &u8| (0..10).map(move |bit| (0x200 | u16::from(byte) << 1) >> bit & 1 == 1);
    let line: Vec<bool> =
        bytes.chunks(burst).flat_map(|b| b.iter().flat_map(frame).chain([true; 25])).collect();
    let level = |time: f64| line.get(time as usize).copied().unwrap_or(true);
    let (mut out, mut next) = (Vec::new(), 0);
    while let Some(edge) = (next..line.len()).find(|&at| !line[at] && (at == 0 || line[at - 1])) {
        let middle = |bit: u8| edge as f64 + (f64::from(bit) + 0.5) / ratio;
        out.push((0..8).fold(0, |byte, bit| byte | u8::from(level(middle(bit + 1))) << bit));
        next = middle(9) as usize + 1;
    }
    out
}

fn check(name: &str, capture: &[u8]) {
    for burst in [7, usize::MAX] {
        assert!(received(capture, 1.0, burst) == capture);
        for ratio in [0.5, 0.9, 1.1, 2.0, 4.0] {
            let report = swodec("doctor --format json", &received(capture, ratio, burst)).json();
            let case = format!("{name} at {ratio}, bursts of {burst}: {report}");
            assert_eq!(codes(&report).first(), Some(&"not-itm"), "{case}");
            assert_eq!(
                report["findings"][0]["message"].as_str().unwrap().contains("too fast"),
                ratio >= 2.0,
                "{case}"
            );
        }
    }
}

#[test]
fn doctor_knows_the_demo_at_a_wrong_rate() {
    check("demo", &read("testdata/demo.bin"));
}

#[test]
#[ignore = "needs the shared captures"]
fn doctor_knows_real_captures_at_a_wrong_rate() {
    for name in
        ["stm32f105/itm", "stm32f105/swo", "m7-watch/swo", "m7-reset/swo", "efm32-freertos/swo"]
    {
        check(name, &shared(&format!("captures/{name}.bin")));
    }
}
