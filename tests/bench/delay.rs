//! A slow link: a TCP proxy on loopback that adds to each round trip, and can limit the bandwidth.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub struct Link {
    pub round_trip: Duration,
    /// In each direction, for all connections together. None is no limit.
    pub megabits: Option<u32>,
}

/// One direction of a link.
struct Wire {
    link: Link,
    /// When the bytes that were sent so far will have left.
    free_at: Mutex<Instant>,
}

impl Link {
    /// Returns the proxy's port. It serves until the process ends.
    pub fn to(self, server_port: u16) -> u16 {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port");
        let port = listener.local_addr().expect("a bound socket").port();
        let wires = Arc::new([(); 2].map(|()| Wire {
            link: self,
            free_at: Mutex::new(Instant::now()),
        }));
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let wires = wires.clone();
                thread::spawn(move || connect(&client, server_port, &wires));
            }
        });
        port
    }
}

fn connect(client: &TcpStream, server_port: u16, [up, down]: &[Wire; 2]) -> io::Result<()> {
    thread::sleep(up.link.round_trip); // TCP's own handshake
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, server_port))?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| up.carry(client, &server));
        down.carry(&server, client)
    })
}

impl Wire {
    /// Reads ahead, so that the delays of successive chunks overlap as they do on a real link.
    fn carry(&self, mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
        let (departures, arrivals) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(move || {
                let mut buffer = vec![0; 32 * 1024];
                while let Ok(count @ 1..) = from.read(&mut buffer) {
                    self.wait_to_send(count);
                    let due = Instant::now() + self.link.round_trip / 2;
                    if departures.send((due, buffer[..count].to_vec())).is_err() {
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

    fn wait_to_send(&self, bytes: usize) {
        let Some(megabits) = self.link.megabits else { return };
        let takes = Duration::from_micros(bytes as u64 * 8) / megabits;
        let mut free_at = self.free_at.lock().expect("no panic under this lock");
        *free_at = Instant::now().max(*free_at) + takes;
        let wait = free_at.saturating_duration_since(Instant::now());
        drop(free_at);
        thread::sleep(wait);
    }
}
