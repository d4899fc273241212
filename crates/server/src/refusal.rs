//! An answer of our own to a request that cannot be served.

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};
use inoculate_core::Error;
use inoculate_wire::Api;

use crate::body::{self, Body};

#[derive(Debug)]
pub struct Refusal {
    status: u16,
    message: String,
}

pub type Answer = Result<Response<Body>, Refusal>;

impl Refusal {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn into_response(self, api: Api) -> Response<Body> {
        let message = format!("Inoculate: {}", self.message);
        let mut response = Response::new(body::whole(api.error(self.status, &message)));
        *response.status_mut() = StatusCode::from_u16(self.status).unwrap_or_default();
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Blocked(_) => 403,
            Error::Denied(_) => 400,
            Error::File { .. } => 409,
            _ => 503,
        };
        Self::new(status, error.to_string())
    }
}

impl From<inoculate_wire::Error> for Refusal {
    fn from(error: inoculate_wire::Error) -> Self {
        Self::new(400, format!("this request was refused, because {error}"))
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        Self::new(500, error.to_string())
    }
}

/// Runs work that may wait for the disk or take long, away from the threads that carry streams.
pub async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|_| Err(Refusal::new(500, "the check crashed, so nothing was passed on")))
}
