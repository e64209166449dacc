//! A slow link: a TCP proxy on loopback that adds to each round trip, and does not limit bandwidth.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// Returns the proxy's port. It serves until the process ends.
pub fn proxy(server_port: u16, round_trip: Duration) -> u16 {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port");
    let port = listener.local_addr().expect("a bound socket").port();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || connect(&client, server_port, round_trip));
        }
    });
    port
}

fn connect(client: &TcpStream, server_port: u16, round_trip: Duration) -> io::Result<()> {
    thread::sleep(round_trip); // TCP's own handshake
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, server_port))?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| carry(client, &server, round_trip / 2));
        carry(&server, client, round_trip / 2)
    })
}

/// Reads ahead, so that the delays of successive chunks overlap as they do on a wire.
fn carry(mut from: &TcpStream, mut to: &TcpStream, delay: Duration) -> io::Result<()> {
    let (wire, arrivals) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut buffer = vec![0; 256 * 1024];
            while let Ok(count @ 1..) = from.read(&mut buffer) {
                if wire.send((Instant::now() + delay, buffer[..count].to_vec())).is_err() {
                    break;
                }
            }
        });
        for (due, bytes) in arrivals {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)?;
        }
        to.shutdown(Shutdown::Write)
    })
}
