//! Verifies a server as kubectl does, and never more leniently.

use std::sync::{Arc, LazyLock};

use kube::Config;
use kube::client::ConfigExt;
use regex::bytes::Regex;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier, verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, PrivateKeyDer, ServerName, SignatureVerificationAlgorithm,
    UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::signatures::{PROVIDER, UncommonKey};

/// Whom to trust: the kubeconfig's authorities, or else the system's.
pub fn trust(config: &Config) -> Result<ClientConfig, String> {
    // kube builds on the process's provider. This fails only where it has been set already.
    drop(PROVIDER.clone().install_default());
    let mut anonymous = config.clone();
    anonymous.auth_info = kube::config::AuthInfo::default();
    if config.cluster_url.scheme_str() == Some("http") {
        // A machine with no authorities at all can still reach a server that needs none.
        anonymous.root_cert = Some(Vec::new());
    }
    let mut tls = anonymous.rustls_client_config().map_err(|error| error.to_string())?;
    // In a pod kube's own verifier stays, since it follows the authority's file as it is rotated.
    if let (Some(authorities), None) = (&config.root_cert, &config.root_cert_file) {
        tls.dangerous().set_certificate_verifier(Arc::new(Authorities::new(authorities)?));
    }
    Ok(tls)
}

pub fn with_certificate(trust: &ClientConfig, certificate: Option<&Arc<CertifiedKey>>) -> ClientConfig {
    let mut tls = trust.clone();
    // A resumed session would go on presenting the previous certificate.
    tls.resumption = Resumption::default();
    if let Some(certificate) = certificate {
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(certificate.clone()));
    }
    tls
}

/// The certificate is for the server to judge. rustls's usual way in parses it, and so refuses X.509 version 1.
pub fn client_certificate(chain: &[u8], key: &[u8]) -> Result<Arc<CertifiedKey>, &'static str> {
    let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<Vec<_>, _>>().ok();
    let chain = chain.filter(|chain| !chain.is_empty()).ok_or("the client certificate is not in PEM form")?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "the client key is not an unencrypted key in PEM form")?;
    let key = any_supported_type(&key).ok().or_else(|| Some(Arc::new(UncommonKey::read(&key)?)));
    let key = key.ok_or("the client key is none of RSA (1024 to 8192 bits), P-256, P-384, P-521 and Ed25519")?;
    Ok(Arc::new(CertifiedKey::new(chain, key)))
}

pub fn is_authority_as_server(error: &CertificateError) -> bool {
    matches!(error, CertificateError::Other(other) if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

/// The usual verification, except that a server's certificate may be a trusted one itself, or marked `CA:TRUE`, as Go
/// allows.
#[derive(Debug)]
struct Authorities {
    certificates: Vec<CertificateDer<'static>>,
    roots: Arc<RootCertStore>,
    usual: Arc<WebPkiServerVerifier>,
}

impl Authorities {
    fn new(certificates: &[Vec<u8>]) -> Result<Self, &'static str> {
        let certificates: Vec<_> = certificates.iter().cloned().map(CertificateDer::from).collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        let roots = Arc::new(roots);
        let usual = WebPkiServerVerifier::builder_with_provider(roots.clone(), PROVIDER.clone().into()).build();
        let usual = usual.map_err(|_| "the certificate authority holds no certificate")?;
        Ok(Authorities { certificates, roots, usual })
    }

    /// webpki cannot be told to overlook `CA:TRUE`. So it makes all its checks on a copy that says `CA:FALSE`, and the
    /// signature is held against the bytes that were signed.
    fn verify_marked_as_authority(
        &self,
        signed: &[u8],
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        /// The basicConstraints extension, critical or not, up to its `cA` byte.
        static CA_TRUE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?s-u)\x06\x03\x55\x1d\x13(\x01\x01.)?\x04.\x30.\x01\x01\xff").expect("the pattern is valid")
        });
        let mut copy = signed.to_vec();
        copy[CA_TRUE.find(signed).ok_or(CertificateError::BadEncoding)?.end() - 1] = 0;
        let all = PROVIDER.signature_verification_algorithms.all.iter();
        let all: Vec<_> = all.map(|&algorithm| AsSigned { algorithm, copy: &copy, signed }).collect();
        let all: Vec<_> = all.iter().map(|algorithm| algorithm as _).collect();
        let copy = CertificateDer::from(&copy[..]);
        verify_server_cert_signed_by_trust_anchor(&(&copy).try_into()?, &self.roots, intermediates, now, &all)
    }
}

impl ServerCertVerifier for Authorities {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let chain = match self.usual.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            Err(Error::InvalidCertificate(error)) if is_authority_as_server(&error) => {
                self.verify_marked_as_authority(certificate, intermediates, now)
            }
            verdict => verdict.map(drop),
        };
        // webpki checks the dates and the purpose before it looks for an issuer, which leaves the name.
        if chain != Err(CertificateError::UnknownIssuer.into()) || !self.certificates.contains(certificate) {
            chain?;
        }
        verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}

/// Verifies a part of `copy` as the same part of `signed`, and any other message as it is.
#[derive(Debug)]
struct AsSigned<'a> {
    algorithm: &'static dyn SignatureVerificationAlgorithm,
    copy: &'a [u8],
    signed: &'a [u8],
}

impl SignatureVerificationAlgorithm for AsSigned<'_> {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let start = message.first().and_then(|first| self.copy.element_offset(first));
        let message = start.map_or(message, |start| &self.signed[start..start + message.len()]);
        self.algorithm.verify_signature(key, message, signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}
