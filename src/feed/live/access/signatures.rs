//! What Go's TLS takes and ring does not: RSA client keys outside 2048 to 4096 bits, P-521, and ECDSA with SHA-512.

use std::sync::LazyLock;

use p521::ecdsa::signature::Signer as _;
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use ring::digest::{self, SHA256, SHA384, SHA512};
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use rsa::sha2::Sha256;
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, PrivateKeyDer, SignatureVerificationAlgorithm, alg_id};
use rustls::sign::{Signer, SigningKey};
use rustls::{Error, SignatureAlgorithm, SignatureScheme};

/// ring's algorithms, and the ones that it lacks for a server or its authority.
pub static PROVIDER: LazyLock<CryptoProvider> = LazyLock::new(|| {
    /// A handshake uses only the first.
    static MORE: [&dyn SignatureVerificationAlgorithm; 5] = [
        &Ecdsa(Curve::P521, &SHA512, alg_id::ECDSA_SHA512),
        &Ecdsa(Curve::P521, &SHA384, alg_id::ECDSA_SHA384),
        &Ecdsa(Curve::P521, &SHA256, alg_id::ECDSA_SHA256),
        &Ecdsa(Curve::P384, &SHA512, alg_id::ECDSA_SHA512),
        &Ecdsa(Curve::P256, &SHA512, alg_id::ECDSA_SHA512),
    ];
    #[expect(deprecated, reason = "ring lacks only post-quantum key exchange, and is the one provider that is built")]
    let ring = rustls::crypto::ring::default_provider();
    let WebPkiSupportedAlgorithms { all, mapping } = ring.signature_verification_algorithms;
    let mapping = [mapping, &[(SignatureScheme::ECDSA_NISTP521_SHA512, &MORE[..1])]].concat().leak();
    let signature_verification_algorithms = WebPkiSupportedAlgorithms { all: [all, &MORE].concat().leak(), mapping };
    CryptoProvider { signature_verification_algorithms, ..ring }
});

#[derive(Debug)]
enum Curve {
    P256,
    P384,
    P521,
}

#[derive(Debug)]
struct Ecdsa(Curve, &'static digest::Algorithm, AlgorithmIdentifier);

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        // The library refuses a hash of under half the curve's size, so it gets the same number with leading zeros.
        let hash = [&[0; 64][self.1.output_len()..], digest::digest(self.1, message).as_ref()].concat();
        let verify = || match self.0 {
            Curve::P256 => p256::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(&hash, &p256::ecdsa::Signature::from_der(signature)?),
            Curve::P384 => p384::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(&hash, &p384::ecdsa::Signature::from_der(signature)?),
            Curve::P521 => p521::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(&hash, &p521::ecdsa::Signature::from_der(signature)?),
        };
        verify().map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        match self.0 {
            Curve::P256 => alg_id::ECDSA_P256,
            Curve::P384 => alg_id::ECDSA_P384,
            Curve::P521 => alg_id::ECDSA_P521,
        }
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.2
    }
}

/// A client key that ring refuses.
#[derive(Clone, Debug)]
pub enum UncommonKey {
    Rsa(Box<rsa::PrivateKey>),
    P521(Box<p521::ecdsa::SigningKey>),
}

impl UncommonKey {
    pub fn read(key: &PrivateKeyDer) -> Option<UncommonKey> {
        let der = key.secret_der();
        let rsa = rsa::PrivateKey::from_pkcs8_der(der).ok().or_else(|| rsa::PrivateKey::from_pkcs1_der(der).ok());
        let p521 = || p521::SecretKey::from_pkcs8_der(der).ok().or_else(|| p521::SecretKey::from_sec1_der(der).ok());
        rsa.map(|key| UncommonKey::Rsa(key.into())).or_else(|| Some(UncommonKey::P521(Box::new(p521()?.into()))))
    }
}

impl SigningKey for UncommonKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered.contains(&self.scheme()).then(|| Box::new(self.clone()) as _)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        match self {
            UncommonKey::Rsa(_) => SignatureAlgorithm::RSA,
            UncommonKey::P521(_) => SignatureAlgorithm::ECDSA,
        }
    }
}

impl Signer for UncommonKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signature = match self {
            UncommonKey::Rsa(key) => key.pss_sign::<Sha256>(message).ok(),
            UncommonKey::P521(key) => {
                key.try_sign(message).ok().map(|it: p521::ecdsa::Signature| it.to_der().as_bytes().into())
            }
        };
        signature.ok_or_else(|| Error::General("the client key cannot sign".into()))
    }

    fn scheme(&self) -> SignatureScheme {
        match self {
            UncommonKey::Rsa(_) => SignatureScheme::RSA_PSS_SHA256,
            UncommonKey::P521(_) => SignatureScheme::ECDSA_NISTP521_SHA512,
        }
    }
}
