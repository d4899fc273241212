//! A `postgres://` URL, and the encryption that it calls for.

use std::net::IpAddr;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;
use url::form_urlencoded;

use crate::{Error, Result};

const ENCODING: &str = "write a password's @ / ? # % as %40 %2F %3F %23 %25";

#[derive(Clone, Debug)]
pub struct Address {
    /// Its `Debug` leaves the password out.
    pub(super) config: Config,
    pub schema: String,
    root_certificates: Option<String>,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let invalid = |why: String| Error::Fleet(format!("the database's URL is not valid: {why}"));
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut schema, mut root_certificates, mut mode, mut others) =
            ("inoculate".to_owned(), None, None, Vec::new());
        for (pair, (key, value)) in query
            .split('&')
            .filter(|pair| !pair.is_empty())
            .zip(form_urlencoded::parse(query.as_bytes()))
        {
            match &*key {
                "schema" => schema = value.into_owned(),
                "sslrootcert" => {
                    root_certificates = Some(value.into_owned()).filter(|path| path != "system")
                }
                "sslmode" => mode = Some(value.into_owned()),
                _ => others.push(pair),
            }
        }
        if base.matches('@').count() > 1
            || (!base.contains('@') && query.contains('@') && !query.contains('='))
        {
            return Err(invalid(ENCODING.to_owned()));
        }
        if root_certificates.as_ref().is_some_and(|path| std::path::Path::new(path).is_relative()) {
            return Err(invalid(
                "`sslrootcert` must be a full path, since every folder uses it".to_owned(),
            ));
        }
        let is_plain =
            |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
        if !(1..=63).contains(&schema.len()) || !schema.bytes().all(is_plain) {
            return Err(invalid(
                "`schema` takes up to 63 small letters, digits and underscores".to_owned(),
            ));
        }
        let parsed = format!("{base}?{}", others.join("&")).parse();
        let mut config: Config = parsed
            .map_err(|error| invalid(format!("{}; {ENCODING}", super::link::describe(&error))))?;
        let is_local = config.get_hosts().iter().all(is_local)
            && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        config.application_name("inoculate").ssl_mode(match mode.as_deref() {
            Some("disable") => SslMode::Disable,
            None | Some("allow" | "prefer") if is_local && root_certificates.is_none() => {
                SslMode::Disable
            }
            None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => {
                SslMode::Require
            }
            Some(_) => return Err(invalid("`sslmode` takes disable or verify-full".to_owned())),
        });
        Ok(Self { config, schema, root_certificates })
    }

    /// The server's certificate is always checked, name and all.
    pub(super) fn tls(&self) -> Result<MakeRustlsConnect> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.root_certificates {
            _ if self.config.get_ssl_mode() == SslMode::Disable => Vec::new(),
            Some(path) => CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect)
                .map_err(|error| Error::Fleet(format!("{path}: {error}")))?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        let versions = ClientConfig::builder_with_provider(
            rustls::crypto::aws_lc_rs::default_provider().into(),
        )
        .with_safe_default_protocol_versions();
        let versions = versions.map_err(|error| Error::Fleet(error.to_string()))?;
        Ok(MakeRustlsConnect::new(versions.with_root_certificates(roots).with_no_client_auth()))
    }
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}
