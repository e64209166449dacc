//! Accepts the certificates that kubectl accepts, and no others.

use std::sync::Arc;

use kube::Config;
use kube::client::ConfigExt;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

/// Whom to trust: the kubeconfig's authorities, or else the system's.
pub fn trust(config: &Config) -> Result<ClientConfig, String> {
    let mut anonymous = config.clone();
    anonymous.auth_info = kube::config::AuthInfo::default();
    if config.cluster_url.scheme_str() == Some("http") {
        // A machine with no authorities at all can still reach a server that needs none.
        anonymous.root_cert = Some(Vec::new());
    }
    let mut tls = anonymous.rustls_client_config().map_err(|error| error.to_string())?;
    // In a pod kube's own verifier stays, since it follows the authority's file as it is rotated.
    if let (Some(authorities), None) = (&config.root_cert, &config.root_cert_file) {
        let verifier = Authorities::new(authorities, tls.crypto_provider().clone())?;
        tls.dangerous().set_certificate_verifier(Arc::new(verifier));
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
    let key = any_supported_type(&key)
        .map_err(|_| "the client key is none of RSA (2048 to 4096 bits), P-256, P-384 and Ed25519")?;
    Ok(Arc::new(CertifiedKey::new(chain, key)))
}

pub fn is_authority_as_server(error: &CertificateError) -> bool {
    matches!(error, CertificateError::Other(other) if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

/// The usual verification, except that a server may present one of the trusted certificates itself, as Go allows.
#[derive(Debug)]
struct Authorities {
    certificates: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl Authorities {
    fn new(certificates: &[Vec<u8>], provider: Arc<CryptoProvider>) -> Result<Self, &'static str> {
        let certificates: Vec<_> = certificates.iter().cloned().map(CertificateDer::from).collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        let usual = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider).build();
        Ok(Authorities { certificates, usual: usual.map_err(|_| "the certificate authority holds no certificate")? })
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
        match self.usual.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // webpki checks the dates before it can raise either of these, which leaves the name.
            Err(Error::InvalidCertificate(error))
                if (is_authority_as_server(&error) || error == CertificateError::UnknownIssuer)
                    && self.certificates.contains(certificate) =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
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
