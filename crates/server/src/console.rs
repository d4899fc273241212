//! The console's files. They hold no data: the page gets all of it from the API, with the owner's token.

use bytes::Bytes;
use hyper::header::{self, HeaderValue};
use hyper::{Response, StatusCode};

use crate::body::{self, Body};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal),*) => { [$((concat!("/", $name), include_str!(concat!("../console/", $name)))),*] };
}
const FILES: &[(&str, &str)] = &files![
    "console.css",
    "icon.svg",
    "main.js",
    "api.js",
    "parts.js",
    "holds.js",
    "agents.js",
    "records.js",
    "overview.js"
];

pub fn page(path: &str) -> Option<Response<Body>> {
    let text = match path {
        "" => return Some(redirect()),
        "/" => include_str!("../console/index.html"),
        "/report.css" => inoculate_report::html::STYLE,
        _ => FILES.iter().find(|(name, _)| *name == path)?.1,
    };
    let kind = match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    Some(respond(kind, text))
}

pub fn redirect() -> Response<Body> {
    let mut response = respond("text/plain", "");
    *response.status_mut() = StatusCode::FOUND;
    response.headers_mut().extend(
        format!("{}/", crate::PREFIX).try_into().map(|to: HeaderValue| (header::LOCATION, to)),
    );
    response
}

/// For everything under our own prefix.
pub fn respond(content_type: &'static str, content: impl Into<Bytes>) -> Response<Body> {
    let mut response = Response::new(body::whole(content));
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
