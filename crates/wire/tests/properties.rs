//! Seeded properties of reading and splicing, on bodies of any shape.

use fastrand::Rng;
use inoculate_wire::{Api, Edit, Reply, Request};
use serde_json::{Map, Value, json};

const APIS: [Api; 4] = [Api::Chat, Api::Responses, Api::Messages, Api::Gemini];
const KEYS: &str = "messages input contents system instructions systemInstruction prompt role content parts text type output tools \
    choices delta message tool_calls function arguments index finish_reason content_block item response output_index candidates \
    functionCall functionResponse partial_json id name";
const WORDS: [&str; 16] = [
    "user",
    "system",
    "assistant",
    "tool",
    "tool_result",
    "tool_use",
    "function_call",
    "function_call_output",
    "content_block_start",
    "content_block_stop",
    "message_delta",
    "response.output_item.done",
    "response.completed",
    "",
    "é \"]}\\",
    "{\"a\": [\"b\"]}",
];

fn object(random: &mut Rng, depth: u32) -> Value {
    let keys: Vec<&str> = KEYS.split_whitespace().collect();
    let field = |_| (keys[random.usize(..keys.len())].to_owned(), value(random, depth));
    (0..3 + 3 * depth).map(field).collect::<Map<_, _>>().into()
}

fn value(random: &mut Rng, depth: u32) -> Value {
    match random.u32(..if depth == 0 { 6 } else { 9 }) {
        0 => json!(random.choice([None, Some(0), Some(1)]).flatten()),
        1..6 => json!(WORDS[random.usize(..WORDS.len())]),
        6 => object(random, depth - 1),
        _ => (0..random.u32(..3)).map(|_| object(random, depth - 1)).collect(),
    }
}

fn amended(api: Api, body: &str) -> Result<Vec<u8>, inoculate_wire::Error> {
    let request = Request::parse(api, body)?;
    let mut edits: Vec<Edit> = request.add_to_system("¡\"warning\"", "")?;
    request.system_text().and(request.tools_text())?;
    for at in 0..request.history().len() {
        for passage in request.message(at)?.passages {
            edits.extend(
                passage
                    .annotate(Some("¡label"), Some("¡notice"))
                    .map(|edit| request.placed(at, &edit)),
            );
        }
    }
    Ok(request.amended(&edits))
}

#[test]
fn splicing_keeps_json_valid_and_loses_no_text() {
    let mut random = Rng::with_seed(1);
    for (turn, api) in APIS.into_iter().cycle().take(1200).enumerate() {
        let body = object(&mut random, 3);
        let body = if turn % 3 == 0 { format!("{body:#}\n") } else { body.to_string() };
        let amended = String::from_utf8(amended(api, &body).unwrap()).unwrap();
        assert!(amended.parse::<Value>().is_ok(), "{api:?}: {amended}");
        let mut rest = amended.chars();
        assert!(
            body.replace("null", "").chars().all(|kept| rest.any(|found| found == kept)),
            "{api:?}: {body}\n{amended}"
        );
    }
}

#[test]
fn a_damaged_request_is_refused_exactly_when_it_is_not_json() {
    let mut random = Rng::with_seed(2);
    for _ in 0..4000 {
        let mut body: Vec<char> = json!({"model": value(&mut random, 1), "messages": [object(&mut random, 1), object(&mut random, 1)]}).to_string().chars().collect();
        let at = random.usize(..body.len());
        body.splice(
            at..at + random.usize(..2),
            random.choice("\"\\{}[],: é".chars().collect::<Vec<_>>()),
        );
        let body: String = body.into_iter().collect();
        match amended(Api::Messages, &body) {
            Ok(_) => assert!(body.parse::<Value>().is_ok(), "{body}"),
            Err(error) => assert!(
                body.parse::<Value>().is_err()
                    || matches!(error, inoculate_wire::Error::Repeated(_)),
                "{error}: {body}"
            ),
        }
    }
}

#[test]
fn any_stream_gives_the_same_well_formed_events_however_it_is_cut() {
    let mut random = Rng::with_seed(3);
    for api in APIS.into_iter().cycle().take(400) {
        let end = ["\n\n", "\r\n\r\n", "\r\r"][random.usize(..3)];
        let stream: String =
            (0..6).map(|_| format!("data: {}{end}", object(&mut random, 3))).collect();
        let passed = |piece: usize| {
            let (mut reply, mut out) = (Reply::new(api, true, 1 << 20), Vec::new());
            let _ = stream.as_bytes().chunks(piece).map(Some).chain([None]).try_for_each(|bytes| {
                match bytes {
                    Some(bytes) => reply.feed(bytes)?,
                    None => reply.end(),
                }
                while let Some(calls) = reply.advance(&mut out)? {
                    reply.release(
                        &(0..calls.len())
                            .map(|at| (at % 2 == 0).then(|| "Held.".to_owned()))
                            .collect::<Vec<_>>(),
                        &mut out,
                    )?;
                }
                Ok::<_, inoculate_wire::Error>(())
            });
            String::from_utf8(out).unwrap()
        };
        let whole = passed(1 << 20);
        assert_eq!(passed(random.usize(1..40)), whole);
        assert!(
            whole
                .split(['\r', '\n'])
                .filter_map(|line| line.strip_prefix("data: "))
                .all(|json| json.parse::<Value>().is_ok()),
            "{api:?}: {whole}"
        );
    }
}
