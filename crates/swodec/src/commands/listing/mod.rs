//! `swodec [FILE]`: every packet on a line.

mod json;
mod lines;
mod text;

use anyhow::Result;
use swo::{Item, Packet};
use swo_analysis::job::Trace;
use swo_analysis::{About, Analysis, Event, Gap, Needs, News};

use self::json::Json;
use self::lines::LineBuffer;
use self::text::Text;
use crate::args::lists::{Kinds, Ports};
use crate::args::{Format, TargetArgs, TraceArgs};
use crate::failure::usage;
use crate::output::{TargetText, note};
use crate::project;
use crate::run::MORE;
use crate::source::prepare;

#[derive(clap::Args)]
pub struct Args {
    /// Show only these kinds, or with a leading ~ all others: unknown sync of lts gts gts1 gts2
    /// ext inst hw dwt evcnt exc pc dtpc dtaddr dtval dtmatch pmu
    #[arg(short, long, value_name = "LIST", value_parser = Kinds::parse)]
    filter: Option<Kinds>,
    /// Of instrumentation packets, show only these ports, or with a leading ~ all others
    #[arg(long, value_name = "LIST", value_parser = Ports::parse, default_value = "~", hide_default_value = true)]
    filter_inst: Ports,
    /// Write the raw payloads of instrumentation packets, and nothing else; a terminal gets them spelled out
    #[arg(long, conflicts_with = "format")]
    dump_inst: bool,
    /// Lines of text, or one JSON object a line
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    trace: TraceArgs,
}

impl Args {
    /// Whether the name given as FILE is that of no file.
    pub fn lacks_its_file(&self) -> bool {
        self.trace.input.path().is_some_and(|path| !path.exists())
    }
}

/// One way of writing packets.
trait Render {
    fn put(&mut self, item: Item);
    fn flush(&mut self) -> Result<()>;

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

struct Listing<R> {
    kinds: Kinds,
    ports: [bool; 256],
    render: R,
}

impl<R: Render> Analysis for Listing<R> {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::PACKETS
    }

    fn wants(&self, _: &Packet) -> bool {
        false
    }

    fn event(&mut self, _: Event) {}

    fn gap(&mut self, _: Gap) {}

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        let News::Literal(item) = news else { return };
        let hidden = matches!(item.packet, Packet::Instrumentation { port, .. } if !self.ports[usize::from(port)]);
        if self.kinds.contains(item.packet.kind()) && !hidden {
            self.render.put(item);
        }
    }
}

struct Payloads {
    bytes: Vec<u8>,
    printer: TargetText,
}

impl Render for Payloads {
    #[inline(always)]
    fn put(&mut self, item: Item) {
        if let Packet::Instrumentation { size, value, .. } = item.packet {
            // A copy of fixed length is one store.
            let end = self.bytes.len() + size.bytes();
            self.bytes.extend_from_slice(&value.to_le_bytes());
            self.bytes.truncate(end);
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.printer.print_and_clear(&mut self.bytes, false)
    }

    fn finish(&mut self) -> Result<()> {
        self.printer.print_and_clear(&mut self.bytes, true)
    }
}

pub fn run(args: Args) -> Result<()> {
    if args.trace.window.is_given() {
        return Err(usage("the listing has no times; `swodec events` takes --from and --to"));
    }
    let TargetArgs { elf, clock, .. } = &args.trace.target;
    let is_typed = |flag, is_set| is_set && !project::has_set(flag);
    if is_typed("--elf", !elf.is_empty()) || is_typed("--clock", clock.is_some()) {
        note("the listing shows neither names nor times; `swodec events` does");
    }
    let kinds = args.filter.unwrap_or(Kinds::ALL);
    match args.format {
        _ if args.dump_inst => {
            list(&args, Kinds::ALL, Payloads { bytes: Vec::new(), printer: TargetText::new() })
        }
        Format::Text => list(&args, kinds, LineBuffer::new(Text::new())),
        Format::Json => list(&args, kinds, LineBuffer::new(Json::new())),
    }
}

fn list(args: &Args, kinds: Kinds, render: impl Render) -> Result<()> {
    let shown = args.filter_inst.resolve(args.trace.target.port_pages)?;
    let ports = std::array::from_fn(|port| shown.contains(&(port as u8)));
    let (target, source) = prepare(&args.trace, &args.trace.job(Trace::OVERVIEW)?)?;
    let mut run = source.follow(Listing { kinds, ports, render })?;
    run.stream(|listing| listing.render.flush().and(MORE))?;
    run.engine.analysis.render.finish()?;
    let about = About::new(&run.engine.span(), &target.labels(), []);
    run.conclude(&about)
}
