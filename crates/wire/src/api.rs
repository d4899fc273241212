//! Which format a path has, and how each words an error.

use serde_json::json;

/// A provider's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// OpenAI Chat Completions.
    Chat,
    /// OpenAI Responses.
    Responses,
    /// Anthropic Messages.
    Messages,
    /// Gemini's `generateContent`.
    Gemini,
}

impl Api {
    /// For a decoded path to which conversations are posted. Servers differ in what spellings they
    /// forgive, so all are.
    pub fn of(path: &str) -> Option<Self> {
        let path = path.to_ascii_lowercase();
        let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        match segments[..] {
            [.., "chat", "completions"] => Some(Self::Chat),
            [.., "responses"] => Some(Self::Responses),
            ["messages"] | [.., "v1", "messages"] => Some(Self::Messages),
            [.., last] => match last.rsplit_once(':')?.1 {
                "generatecontent" | "streamgeneratecontent" => Some(Self::Gemini),
                "rawpredict" | "streamrawpredict" if last.starts_with("claude") => {
                    Some(Self::Messages)
                }
                _ => None,
            },
            [] => None,
        }
    }

    /// The id, if a request is answered with a stored reply of Responses, as in background mode.
    pub fn stored_reply<'a>(method: &str, path: &'a str) -> Option<&'a str> {
        let path = match (method, path.trim_end_matches('/')) {
            ("GET", path) => path,
            ("POST", path) => path.strip_suffix("/cancel")?,
            _ => return None,
        };
        let (rest, id) = path.rsplit_once('/')?;
        rest.ends_with("/responses").then_some(id)
    }

    /// For metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Responses => "responses",
            Self::Messages => "messages",
            Self::Gemini => "gemini",
        }
    }

    /// The body that this provider would send with an HTTP status.
    pub fn error(self, status: u16, message: &str) -> String {
        let (anthropic, google) = match status {
            401 => ("authentication_error", "UNAUTHENTICATED"),
            403 => ("permission_error", "PERMISSION_DENIED"),
            404 => ("not_found_error", "NOT_FOUND"),
            413 => ("request_too_large", "INVALID_ARGUMENT"),
            408 | 504 => ("timeout_error", "DEADLINE_EXCEEDED"),
            503 => ("overloaded_error", "UNAVAILABLE"),
            500.. => ("api_error", "INTERNAL"),
            _ => ("invalid_request_error", "INVALID_ARGUMENT"),
        };
        let openai = if status >= 500 { "server_error" } else { "invalid_request_error" };
        let body = match self {
            Self::Messages => {
                json!({"type": "error", "error": {"type": anthropic, "message": message}})
            }
            Self::Gemini => {
                json!({"error": {"code": status, "message": message, "status": google}})
            }
            Self::Chat | Self::Responses => {
                json!({"error": {"message": message, "type": openai, "param": null, "code": null}})
            }
        };
        body.to_string()
    }
}
