//! The addon through which the Node package calls the bridge.

use inoculate_bridge::{Call, Handle, Reply};
use napi::bindgen_prelude::{AsyncTask, Either, External, Uint8ArraySlice};
use napi::{Env, Result, Task};
use napi_derive::napi;

type Text<'a> = Either<String, Uint8ArraySlice<'a>>;

#[napi(object, object_from_js = false)]
pub struct Answer {
    pub failure: Option<String>,
    pub json: String,
    pub text: String,
    pub handle: Option<External<Handle>>,
}

pub struct Pending(Option<Call>);

#[napi]
pub fn call(
    on: Option<&External<Handle>>,
    request: String,
    text: Text,
    other: Option<&External<Handle>>,
) -> Answer {
    answer(prepare(on, request, text, other).make())
}

/// On a worker thread.
#[napi]
pub fn call_async(
    on: Option<&External<Handle>>,
    request: String,
    text: Text,
    other: Option<&External<Handle>>,
) -> AsyncTask<Pending> {
    AsyncTask::new(Pending(Some(prepare(on, request, text, other))))
}

impl Task for Pending {
    type Output = Reply;
    type JsValue = Answer;

    fn compute(&mut self) -> Result<Reply> {
        Ok(self.0.take().map(Call::make).unwrap_or_default())
    }

    fn resolve(&mut self, _: Env, reply: Reply) -> Result<Answer> {
        Ok(answer(reply))
    }
}

fn prepare(
    on: Option<&External<Handle>>,
    request: String,
    text: Text,
    other: Option<&External<Handle>>,
) -> Call {
    let [on, other] = [on, other].map(|handle| Some(Handle::clone(handle?)));
    let text = match text {
        Either::A(text) => text.into_bytes(),
        Either::B(bytes) => bytes.to_vec(),
    };
    Call { on, request, text, other }
}

fn answer(Reply { json, text, handle, failure }: Reply) -> Answer {
    Answer { failure: failure.map(str::to_owned), json, text, handle: handle.map(External::new) }
}
