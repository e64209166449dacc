//! The proxies that a kubeconfig can name: HTTP CONNECT and SOCKS5. Whatever host they are asked for, they lead to
//! one port on loopback.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::proxy::{Listener, read_head};

pub struct Tunnel {
    listener: Listener,
    greetings: Arc<Mutex<String>>,
}

impl Tunnel {
    pub fn http(upstream: u16) -> Self {
        Self::start(upstream, |client| {
            let head = read_head(client)?;
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            Ok(head)
        })
    }

    /// It asks for a user and a password, and for a host by name.
    pub fn socks(upstream: u16) -> Self {
        Self::start(upstream, |client| {
            skip(client, 1)?;
            counted(client)?;
            client.write_all(&[5, 2])?;
            skip(client, 1)?;
            let (user, password) = (counted(client)?, counted(client)?);
            client.write_all(&[1, 0])?;
            skip(client, 4)?;
            let host = counted(client)?;
            skip(client, 2)?;
            client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
            Ok(format!("{user}:{password}@{host}"))
        })
    }

    /// What its clients said before their bytes were passed on.
    pub fn greetings(&self) -> String {
        self.greetings.lock().expect("no panic under this lock").clone()
    }

    pub fn port(&self) -> u16 {
        self.listener.port
    }

    fn start(upstream: u16, greet: fn(&mut TcpStream) -> io::Result<String>) -> Self {
        let greetings = Arc::<Mutex<String>>::default();
        let heard = Arc::clone(&greetings);
        let listener = Listener::start(move |mut client| {
            let greeting = greet(&mut client)?;
            heard.lock().expect("no panic under this lock").push_str(&greeting);
            let server = TcpStream::connect(("127.0.0.1", upstream))?;
            server.set_nodelay(true)?;
            thread::scope(|scope| {
                scope.spawn(|| relay(&client, &server));
                relay(&server, &client)
            })
        });
        Self { listener, greetings }
    }
}

fn relay(mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
    let copied = io::copy(&mut from, &mut to);
    to.shutdown(Shutdown::Both).and(copied.map(drop))
}

fn skip(stream: &mut TcpStream, length: usize) -> io::Result<()> {
    stream.read_exact(&mut vec![0; length])
}

/// Reads a length, then that many bytes.
fn counted(stream: &mut TcpStream) -> io::Result<String> {
    let mut length = [0];
    stream.read_exact(&mut length)?;
    let mut bytes = vec![0; length[0].into()];
    stream.read_exact(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
