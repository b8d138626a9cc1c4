//! The kinds of file that commands write, and how each is known again.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// An XML file's first element is within so many bytes.
const HEAD: u64 = 512;

#[derive(Clone, Copy)]
pub enum Kind {
    Gmon,
    Svg,
    Perfetto,
    Lcov,
    Junit,
    Page,
    Json,
    Markdown,
}

impl Kind {
    pub fn is_that_of(self, path: &Path) -> bool {
        let mut head = Vec::new();
        let is_read =
            File::open(path).and_then(|file| file.take(HEAD).read_to_end(&mut head)).is_ok();
        let text = String::from_utf8_lossy(&head);
        let is_xml_with = |element| text.starts_with('<') && text.contains(element);
        is_read
            && match self {
                Self::Gmon => head.starts_with(b"gmon"),
                Self::Svg => is_xml_with("<svg"),
                Self::Perfetto => swo_analysis::timeline::is_timeline(&head),
                Self::Lcov => text.starts_with("TN:") || text.starts_with("SF:"),
                Self::Junit => is_xml_with("<testsuite"),
                Self::Page => is_xml_with(r#"name="generator" content="swodec"#),
                Self::Json => text.starts_with(r#"{"swodec_report":"#),
                Self::Markdown => text.starts_with("## swodec report"),
            }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gmon => "a gmon file",
            Self::Svg => "an SVG picture",
            Self::Perfetto => "a timeline",
            Self::Lcov => "a coverage file",
            Self::Junit => "a JUnit report",
            Self::Page => "a page of swodec",
            Self::Json | Self::Markdown => "a report of swodec",
        })
    }
}
