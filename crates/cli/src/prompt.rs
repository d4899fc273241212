//! `inoculate prompt`

use std::io::{Write, stdout};

use inoculate_core::{Error, Guard, Untrusted};
use inoculate_harness::read_file;

use crate::UntilClosed;
use crate::arguments::Prompt;
use crate::status::{Outcome, Status, remark};

pub fn run(guard: &Guard, arguments: Prompt) -> Outcome {
    let conversation = guard.conversation(&arguments.agent);
    let mut prompt =
        arguments.files.iter().fold(conversation.prompt(), |prompt, path| prompt.file(path));
    for (kind, paths) in [
        (Untrusted::Project, &arguments.context),
        (Untrusted::Skills, &arguments.skills),
        (Untrusted::Retrieved, &arguments.retrieved),
    ] {
        for path in paths {
            let name = path.display().to_string();
            let document = read_file(path)
                .map_err(|error| Error::File { path: name.clone(), message: error.to_string() })?;
            prompt = prompt.context(kind, &name, document.bytes());
        }
    }
    match prompt.assemble() {
        Ok(prompt) => {
            prompt.warnings.iter().for_each(|warning| remark("warning", warning));
            // Not through the report's stream, which strips escape codes from what it is given.
            let mut out = UntilClosed(stdout().lock());
            out.write_all(prompt.text.as_bytes()).and_then(|()| out.flush())?;
            Ok(Status::Fine)
        }
        Err(Error::Blocked(reasons)) => {
            reasons.iter().for_each(|reason| remark("blocked", reason));
            Ok(Status::Failed)
        }
        Err(error) => Err(error.into()),
    }
}
