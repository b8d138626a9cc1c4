//! One live source, served to several clients.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use crate::live::{end, listen};
use crate::support::*;

/// Starts a run that shares on a free port, and returns it with its source and that address.
fn share(folder: &Folder, command: &str) -> (Child, TcpStream, String) {
    let (mut child, _, source) = listen(folder, &format!("{command} --share 0 --duration 100s"));
    let mut line = String::new();
    BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let address = line.trim().strip_prefix("swodec: sharing the source on ").expect(&line);
    assert!(address.starts_with("127.0.0.1:"));
    (child, source, address.into())
}

fn expect(client: &mut TcpStream, bytes: &[u8]) {
    let mut received = vec![0; bytes.len()];
    client.read_exact(&mut received).unwrap();
    assert_eq!(received, bytes);
}

#[test]
fn clients_come_and_go_and_get_what_follows() {
    let folder = Folder::new();
    let (child, mut source, address) = share(&folder, "text");
    let mut first = TcpStream::connect(&address).unwrap();
    source.write_all(&console(0, "one\n")).unwrap();
    expect(&mut first, &console(0, "one\n"));
    let mut second = TcpStream::connect(&address).unwrap();
    drop(first);
    for line in ["two\n", "three\n", "four\n"] {
        source.write_all(&console(0, line)).unwrap();
        expect(&mut second, &console(0, line));
    }
    drop(source);
    assert_eq!(second.read(&mut [0]).unwrap(), 0);
    let outcome = end(child);
    assert_eq!(outcome.text(), "one\ntwo\nthree\nfour\n");
    assert!(outcome.stderr.lines().all(|line| line.contains("cut short")), "{outcome:?}");
}

#[test]
fn eight_clients_at_the_rate_of_the_fastest_probe_and_one_stalls() {
    const RATE: f64 = 6e6;
    // More than the limit of the backlog and the sockets' buffers together.
    let stream = samples((0..6_000_000).map(|n| 0x0800_0000 + 2 * (n % 997)));
    let folder = Folder::new();
    let (child, mut source, address) = share(&folder, "profile --format json");
    let mut clients: Vec<_> = (0..8).map(|_| TcpStream::connect(&address).unwrap()).collect();
    let stalled = clients.pop().unwrap();
    thread::scope(|scope| {
        for mut client in clients {
            let stream = &stream;
            scope
                .spawn(move || stream.chunks(1 << 16).for_each(|chunk| expect(&mut client, chunk)));
        }
        let started = Instant::now();
        for (index, chunk) in stream.chunks(60_000).enumerate() {
            let due = Duration::from_secs_f64((index * chunk.len()) as f64 / RATE);
            thread::sleep(due.saturating_sub(started.elapsed()));
            source.write_all(chunk).unwrap();
        }
    });
    drop(source);
    let outcome = end(child);
    assert_eq!(outcome.json()["samples"], 6_000_000);
    let dropped = format!("the client {} was too slow", stalled.local_addr().unwrap());
    assert!(
        outcome.stderr.contains(&dropped) && outcome.stderr.matches("too slow").count() == 1,
        "{outcome:?}"
    );
}

#[test]
fn a_port_that_is_taken_and_a_file_are_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let folder = Folder::new();
    folder.swodec(&format!("text --follow log --share {port}")).says(1, "choose another port");
    folder.swodec("text --share 0 demo.bin").says(0, "--share has no effect on a file");
}

#[test]
fn clients_are_accepted_while_the_source_is_silent() {
    let folder = Folder::new();
    let (child, mut source, address) = share(&folder, "text");
    let connect =
        |_| TcpStream::connect_timeout(&address.parse().unwrap(), Duration::from_secs(20));
    let clients: Vec<_> = (0..200).map(connect).collect();
    source.write_all(&console(0, "A")).unwrap();
    clients.into_iter().for_each(|client| expect(&mut client.unwrap(), &console(0, "A")));
    drop(source);
    assert_eq!(end(child).text(), "A");
}
