//! The outcomes of checks, as the JUnit XML that CI servers show.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use swo_analysis::budget::{Outcome, Verdict};

use super::safe::printable;

/// XML cannot hold control characters or these two, even escaped.
fn legal(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Writes one suite, named after the `command`, with a case for each outcome.
pub fn write(out: &mut dyn Write, command: &str, outcomes: &[Outcome]) -> io::Result<()> {
    let suite = format!("swodec {command}");
    let tests = outcomes.len().to_string();
    let failures = outcomes.iter().filter(|it| it.verdict != Verdict::Pass).count().to_string();
    let sums = [("name", &*suite), ("tests", &tests), ("failures", &failures), ("errors", "0")];

    let mut xml = Writer::new_with_indent(out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(sums).write_inner_content(|xml| {
        let cases =
            |xml: &mut Writer<_>| outcomes.iter().try_for_each(|it| write_case(xml, &suite, it));
        xml.create_element("testsuite").with_attributes(sums).write_inner_content(cases).map(drop)
    })?;
    writeln!(xml.into_inner())
}

fn write_case(xml: &mut Writer<impl Write>, suite: &str, outcome: &Outcome) -> io::Result<()> {
    let [name, reason, sentence] =
        [&outcome.check, &outcome.reason, &outcome.to_string()].map(|it| legal(it));
    let case =
        xml.create_element("testcase").with_attributes([("name", &*name), ("classname", suite)]);
    let written = case.write_inner_content(|xml| {
        let element = match outcome.verdict {
            Verdict::Pass => xml.create_element("system-out"),
            Verdict::Unproven => xml
                .create_element("failure")
                .with_attributes([("type", "unproven"), ("message", &reason)]),
            Verdict::Fail => xml
                .create_element("failure")
                .with_attributes([("type", "fail"), ("message", &reason)]),
        };
        element.write_text_content(BytesText::new(&sentence)).map(drop)
    });
    written.map(drop)
}
