//! A proxy on loopback, in front of a real API server, for the faults that the server cannot be made to produce.
//!
//! It speaks HTTP/1.1 with one request to a connection, so it also proves the fallback from HTTP/2.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{
    ClientConfig, ClientConnection, ConfigBuilder, ConfigSide, RootCertStore, ServerConfig, ServerConnection,
    StreamOwned, WantsVerifier, WantsVersions,
};

use crate::harness::Cluster;

const TICK: Duration = Duration::from_millis(100);

pub struct Proxy {
    listener: Listener,
    shared: Arc<Shared>,
}

pub enum Action {
    Pass,
    /// Passes the request on with one text replaced by another.
    Rewrite(&'static str, &'static str),
    /// Answers with this status, and `Retry-After: 1` where it is 429.
    Refuse(u16),
    /// Answers with this, in the server's place.
    Answer(serde_json::Value),
    /// Closes the connection after this many bytes of the answer.
    Cut(usize),
    Hang,
}

type Rule = Box<dyn FnMut(&str) -> Action + Send>;

struct Shared {
    upstream: u16,
    as_server: Arc<ServerConfig>,
    as_client: Arc<ClientConfig>,
    rule: Mutex<Rule>,
    requests: Mutex<Vec<(Instant, String)>>,
    is_silent: AtomicBool,
    is_closed: AtomicBool,
}

impl Proxy {
    pub fn to(cluster: &Cluster) -> Self {
        Self::presenting(
            cluster,
            &cluster.folder().join("server.crt"),
            &cluster.folder().join("server.key"),
        )
    }

    pub fn presenting(cluster: &Cluster, certificate: &Path, key: &Path) -> Self {
        let mut roots = RootCertStore::empty();
        roots
            .add(CertificateDer::from_pem_file(cluster.folder().join("ca.crt")).expect("PEM"))
            .expect("an authority");
        let shared = Arc::new(Shared {
            upstream: cluster.port(),
            as_server: server_config(certificate, key),
            as_client: Arc::new(
                builder(ClientConfig::builder_with_provider)
                    .with_root_certificates(roots)
                    .with_no_client_auth(),
            ),
            rule: Mutex::new(Box::new(|_| Action::Pass)),
            requests: Mutex::default(),
            is_silent: AtomicBool::new(false),
            is_closed: AtomicBool::new(false),
        });
        let serving = Arc::clone(&shared);
        Self {
            listener: Listener::start(move |stream| serving.serve(stream)),
            shared,
        }
    }

    /// The rule is given each request: its first line, its headers and any body.
    pub fn rule(&self, rule: impl FnMut(&str) -> Action + Send + 'static) {
        *self.shared.rule.lock().expect("no panic under this lock") = Box::new(rule);
    }

    /// Does this to the first `times` requests whose head holds `text`.
    pub fn on(&self, text: &'static str, mut times: usize, action: fn() -> Action) {
        self.rule(move |head| {
            if times == 0 || !head.contains(text) {
                return Action::Pass;
            }
            times -= 1;
            action()
        });
    }

    /// A silent proxy swallows every byte, and closes nothing.
    pub fn set_silent(&self, is_silent: bool) {
        self.shared.is_silent.store(is_silent, Ordering::SeqCst);
    }

    /// When each request whose head holds `text` arrived.
    pub fn times_of(&self, text: &str) -> Vec<Instant> {
        let requests = self.shared.requests.lock().expect("no panic under this lock");
        requests
            .iter()
            .filter(|(_, head)| head.contains(text))
            .map(|(time, _)| *time)
            .collect()
    }

    pub fn count(&self, text: &str) -> usize {
        self.times_of(text).len()
    }

    pub fn port(&self) -> u16 {
        self.listener.port
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Ordering::SeqCst);
    }
}

impl Shared {
    fn serve(&self, stream: TcpStream) -> io::Result<()> {
        let mut client = StreamOwned::new(ServerConnection::new(self.as_server.clone()).expect("TLS"), stream);
        let mut head = read_head(&mut client)?;
        let length = head
            .lines()
            .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        Read::by_ref(&mut client)
            .take(length.unwrap_or(0))
            .read_to_string(&mut head)?;
        self.requests
            .lock()
            .expect("no panic under this lock")
            .push((Instant::now(), head.clone()));
        let action = self.rule.lock().expect("no panic under this lock")(&head);
        let mut allowance = usize::MAX;
        match action {
            Action::Pass => {}
            Action::Rewrite(old, new) => head = head.replacen(old, new, 1),
            Action::Cut(bytes) => allowance = bytes,
            Action::Hang => return self.hang(),
            Action::Answer(json) => return answer(client, 200, "Content-Type: application/json", &json.to_string()),
            Action::Refuse(429) => return answer(client, 429, "Retry-After: 1", "no"),
            Action::Refuse(status) => return answer(client, status, "Content-Type: text/plain", "no"),
        }
        let name = ServerName::try_from("localhost").expect("a host name");
        let connection = ClientConnection::new(self.as_client.clone(), name).expect("TLS");
        let mut server = StreamOwned::new(connection, TcpStream::connect(("127.0.0.1", self.upstream))?);
        server.sock.set_nodelay(true)?;
        server.write_all(head.replacen("\r\n", "\r\nConnection: close\r\n", 1).as_bytes())?;
        server.sock.set_read_timeout(Some(TICK))?;
        let mut buffer = vec![0; 1 << 16];
        while allowance > 0 && !self.is_closed.load(Ordering::SeqCst) {
            let read = server.read(&mut buffer);
            if self.is_silent.load(Ordering::SeqCst) {
                return self.hang();
            }
            let length = match read {
                Ok(0) => break,
                Err(error) if error.kind() == ErrorKind::WouldBlock => continue,
                read => read?.min(allowance),
            };
            client.write_all(&buffer[..length])?;
            allowance -= length;
        }
        client.conn.send_close_notify();
        client.flush()
    }

    fn hang(&self) -> io::Result<()> {
        while !self.is_closed.load(Ordering::SeqCst) {
            thread::sleep(TICK);
        }
        Err(ErrorKind::TimedOut.into())
    }
}

/// Serves each connection to a free loopback port on a thread of its own, until it is dropped.
pub struct Listener {
    pub port: u16,
    is_closed: Arc<AtomicBool>,
}

impl Listener {
    pub fn start(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let listener = Self {
            port: socket.local_addr().expect("an address").port(),
            is_closed: Arc::default(),
        };
        let (serve, is_closed) = (Arc::new(serve), Arc::clone(&listener.is_closed));
        thread::spawn(move || {
            for stream in socket
                .incoming()
                .flatten()
                .take_while(|_| !is_closed.load(Ordering::SeqCst))
            {
                let serve = Arc::clone(&serve);
                // A client that hangs up is no failure of the proxy.
                thread::spawn(move || stream.set_nodelay(true).and_then(|()| serve(stream)).ok());
            }
        });
        listener
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::SeqCst);
        drop(TcpStream::connect(("127.0.0.1", self.port)));
    }
}

fn answer(mut client: impl Write, status: u16, header: &str, body: &str) -> io::Result<()> {
    let length = body.len();
    write!(
        client,
        "HTTP/1.1 {status} \r\n{header}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
    )?;
    client.flush()
}

pub fn read_head(stream: &mut impl Read) -> io::Result<String> {
    let (mut head, mut byte) = (String::new(), [0]);
    while !head.ends_with("\r\n\r\n") {
        stream.read_exact(&mut byte)?;
        head.push(byte[0].into());
    }
    Ok(head)
}

fn server_config(certificate: &Path, key: &Path) -> Arc<ServerConfig> {
    let chain = vec![CertificateDer::from_pem_file(certificate).expect("a certificate")];
    let key = PrivateKeyDer::from_pem_file(key).expect("a key");
    Arc::new(
        builder(ServerConfig::builder_with_provider)
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .expect("a matching key"),
    )
}

fn builder<Side: ConfigSide>(
    start: fn(Arc<CryptoProvider>) -> ConfigBuilder<Side, WantsVersions>,
) -> ConfigBuilder<Side, WantsVerifier> {
    start(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .expect("TLS")
}
