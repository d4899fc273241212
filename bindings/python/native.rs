//! `inoculate._native`, through which the Python package calls the bridge.

use inoculate_bridge::{Call, Reply};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

/// Under this many bytes, taking the interpreter back could cost far more than the scan.
const SHORT_TEXT: usize = 16 << 10;

#[pyclass(frozen, module = "inoculate._native")]
struct Handle(inoculate_bridge::Handle);

#[pyfunction]
fn call(
    python: Python,
    on: Option<&Handle>,
    request: String,
    text: &Bound<PyAny>,
    other: Option<&Handle>,
) -> PyResult<(Option<&'static str>, String, String, Option<Handle>)> {
    let [on, other] = [on, other].map(|handle| Some(handle?.0.clone()));
    let call = Call { on, request, text: utf8(text)?, other };
    let is_brief = call.on.is_none() && call.text.len() < SHORT_TEXT;
    let Reply { json, text, handle, failure } =
        if is_brief { call.make() } else { python.detach(|| call.make()) };
    Ok((failure, json, text, handle.map(Handle)))
}

fn utf8(text: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    if let Ok(bytes) = text.cast::<PyBytes>() {
        return Ok(bytes.as_bytes().to_vec());
    }
    let Ok(text) = text.cast::<PyString>() else {
        return Err(PyTypeError::new_err(format!(
            "the text must be a str, not {}",
            text.get_type().name()?
        )));
    };
    // Half of a surrogate pair becomes one character, so that offsets stay true.
    let mended = |_| utf8(&text.call_method1("encode", ("utf-8", "replace"))?);
    text.to_str().map(|text| text.as_bytes().to_vec()).or_else(mended)
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Handle>()?;
    module.add_function(wrap_pyfunction!(call, module)?)
}
