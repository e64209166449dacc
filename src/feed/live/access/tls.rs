//! Verifies a server as kubectl does, and never more leniently.

use std::sync::Arc;

use kube::Config;
use kube::client::ConfigExt;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier, verify_server_name};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::certificate::{CertificateInner, Raw};
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc5280::ID_KP_SERVER_AUTH;
use x509_cert::ext::pkix::ExtendedKeyUsage;

use super::credentials::CORRECT_THE_USER;
use crate::feed::live::fault::{Fault, is_authority_as_server};

/// The result trusts the kubeconfig's authorities, or else the system's.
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
        tls.dangerous()
            .set_certificate_verifier(Arc::new(KubeconfigVerifier::new(authorities)?));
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

/// The certificate is left unparsed for the server to judge, because rustls would refuse X.509 version 1.
pub fn client_certificate(chain: &[u8], key: &[u8]) -> Result<Arc<CertifiedKey>, Fault> {
    let chain: Vec<_> = CertificateDer::pem_slice_iter(chain)
        .collect::<Result<_, _>>()
        .unwrap_or_default();
    if chain.is_empty() {
        return Err(Fault::login(
            "the client certificate is not in PEM form",
            CORRECT_THE_USER,
        ));
    }
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| Fault::login("the client key is not an unencrypted key in PEM form", CORRECT_THE_USER))?;
    let key = any_supported_type(&key).map_err(|_| {
        Fault::login(
            "the client key must be RSA of 2048 to 8192 bits, P-256, P-384, P-521 or Ed25519",
            "Ask for a new client certificate with such a key, or log in with a token.",
        )
    })?;
    Ok(Arc::new(CertifiedKey::new(chain, key)))
}

/// Verifies a server as rustls does, and also accepts one that presents exactly a trusted certificate, as Go does.
#[derive(Debug)]
struct KubeconfigVerifier {
    trusted: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl KubeconfigVerifier {
    fn new(authorities: &[Vec<u8>]) -> Result<Self, &'static str> {
        let trusted: Vec<_> = authorities.iter().cloned().map(CertificateDer::from).collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let usual = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), Arc::new(default_provider())).build();
        let usual = usual.map_err(|_| "the certificate authority holds no certificate")?;
        Ok(KubeconfigVerifier { trusted, usual })
    }
}

impl ServerCertVerifier for KubeconfigVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let error = match self
            .usual
            .verify_server_cert(certificate, intermediates, name, ocsp, now)
        {
            Err(Error::InvalidCertificate(error)) if self.trusted.contains(certificate) => error,
            verdict => return verdict,
        };
        // A trusted certificate needs no issuer, and may be marked `CA:TRUE`. webpki checks the dates before it gives
        // either of those errors, which leaves the purpose and the name.
        if error != CertificateError::UnknownIssuer && !is_authority_as_server(&error) {
            return Err(error.into());
        }
        verify_purpose(certificate)?;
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

/// A certificate that lists its purposes must list serving among them.
fn verify_purpose(certificate: &[u8]) -> Result<(), CertificateError> {
    let certificate = CertificateInner::<Raw>::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?;
    match certificate.tbs_certificate().get_extension::<ExtendedKeyUsage>() {
        Ok(Some((_, purposes))) if !purposes.0.contains(&ID_KP_SERVER_AUTH) => Err(CertificateError::InvalidPurpose),
        Ok(_) => Ok(()),
        Err(_) => Err(CertificateError::BadEncoding),
    }
}
