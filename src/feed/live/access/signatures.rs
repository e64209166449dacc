//! The keys that Go's TLS takes and ring does not: RSA client keys outside 2048 to 4096 bits, and P-521 on either side.

use std::sync::LazyLock;

use p521::ecdsa::signature::Signer as _;
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use ring::digest::{self, SHA256, SHA384, SHA512};
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use rsa::sha2::Sha256;
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, PrivateKeyDer, SignatureVerificationAlgorithm, alg_id};
use rustls::sign::{Signer, SigningKey};
use rustls::{Error, SignatureAlgorithm, SignatureScheme};

/// ring's algorithms, and P-521 for a server or its authority.
pub static PROVIDER: LazyLock<CryptoProvider> = LazyLock::new(|| {
    /// A handshake uses only the first.
    static P521: [&dyn SignatureVerificationAlgorithm; 3] = [
        &P521Verifier(&SHA512, alg_id::ECDSA_SHA512),
        &P521Verifier(&SHA384, alg_id::ECDSA_SHA384),
        &P521Verifier(&SHA256, alg_id::ECDSA_SHA256),
    ];
    #[expect(deprecated, reason = "ring lacks only post-quantum key exchange, and is the one provider that is built")]
    let ring = rustls::crypto::ring::default_provider();
    let WebPkiSupportedAlgorithms { all, mapping } = ring.signature_verification_algorithms;
    let mapping = [mapping, &[(SignatureScheme::ECDSA_NISTP521_SHA512, &P521[..1])]].concat().leak();
    let signature_verification_algorithms = WebPkiSupportedAlgorithms { all: [all, &P521].concat().leak(), mapping };
    CryptoProvider { signature_verification_algorithms, ..ring }
});

#[derive(Debug)]
struct P521Verifier(&'static digest::Algorithm, AlgorithmIdentifier);

impl SignatureVerificationAlgorithm for P521Verifier {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        // The library refuses a hash of under half the curve's size, so it gets the same number with leading zeros.
        let hash = [&[0; 64][self.0.output_len()..], digest::digest(self.0, message).as_ref()].concat();
        let verify = || VerifyingKey::from_sec1_bytes(key)?.verify_prehash(&hash, &Signature::from_der(signature)?);
        verify().map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.1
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
            UncommonKey::P521(key) => key.try_sign(message).ok().map(|it: Signature| it.to_der().as_bytes().into()),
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
