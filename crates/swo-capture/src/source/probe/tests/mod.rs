//! Probes, against simulated ones.

mod debug_probes;
mod simulated;
mod trace_ports;

use std::error::Error as _;
use std::io::{self, ErrorKind};
use std::time::Duration;

use super::list::{Info, Model, choose};
use crate::capture::Capture;
use crate::error::Error;
use crate::hint::{Hint, Remedy};
use crate::options::Options;
use crate::piece::Piece;
use crate::source::Source;
use crate::source::connection::{Connection, Connector};
use crate::summary::Summary;

fn info(model: Model) -> Info {
    Info::new(model, (0x1234, 0x5678), Some("A1"), true)
}

/// Runs a connection through the whole capture pipeline, until it fails or 200 ms have passed.
fn capture(connection: Box<dyn Connection>) -> (Vec<u8>, Summary, Result<bool, Error>) {
    let mut connection = Some(connection);
    let connector = Connector::link(Remedy::new(""), move || Ok(connection.take().unwrap()));
    let options = Options { duration: Some(Duration::from_millis(200)), ..Options::default() };
    let mut capture = Capture::from_source(Source::live(connector, &options).unwrap(), &options);
    let mut itm = Vec::new();
    loop {
        let more = capture.read(&mut |piece| {
            if let Piece::Bytes(bytes) = piece {
                itm.extend_from_slice(bytes);
            }
        });
        if !matches!(more, Ok(true)) {
            return (itm, capture.summary(), more);
        }
    }
}

#[test]
fn a_probe_is_chosen_only_when_one_matches() {
    let pick = |selector: &str| {
        let probes =
            ["A1", "B:2"].map(|s| (Info::new(Model::JLink, (0x1366, 1), Some(s), true), s));
        let chosen = choose(probes.to_vec(), &selector.parse()?);
        chosen.map(|(_, serial)| serial)
    };
    assert_eq!(pick("1366:0001:B:2").unwrap(), "B:2");
    assert!(pick("auto").unwrap_err().to_string().contains("1366:0001:A1, 1366:0001:B:2"));
    assert!(pick("0483:3748").unwrap_err().to_string().contains("no probe found"));
    assert!(matches!(pick("stlink"), Err(Error::Probe(text)) if text.contains("VID:PID")));
}

#[test]
fn a_busy_probe_and_a_forbidden_one_get_their_remedies() {
    for (kind, hint) in [
        (ErrorKind::ResourceBusy, Hint::Tcp),
        (ErrorKind::PermissionDenied, Hint::UdevRules),
        (ErrorKind::BrokenPipe, Hint::Reconnect),
    ] {
        let error = info(Model::StLinkV2).failed(kind.into());
        assert_eq!(error.hint(), Some(hint));
        assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), kind);
    }
}
