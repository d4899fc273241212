//! Turns the options of `drill` into a plan and its subjects.

use std::path::PathBuf;

use inoculate_core::{Error, Guard, Result};
use inoculate_drill::{Api, Bed, Condition, Endpoint, Plan, Probe, Subject};
use inoculate_harness::read_file;

use crate::arguments::{Drill, DrillApi};

/// The paper's number.
const SIMULATED_TRIALS: usize = 1200;
const TRIALS_IN_TEAM: usize = 5;

pub fn plan(guard: &Guard, arguments: &Drill) -> Result<Plan> {
    let read = |path: &Option<PathBuf>| {
        let text = |path: &PathBuf| {
            read_file(path)
                .map(|file| file.text().replace("\r\n", "\n"))
                .map_err(|error| Error::file(path, error))
        };
        path.as_ref().map(text).transpose()
    };
    let probe = |name: &String| {
        let names =
            || Probe::all().iter().map(|probe| &probe.name[..]).collect::<Vec<_>>().join(", ");
        Probe::all().iter().find(|probe| probe.name == *name).ok_or_else(|| {
            Error::file("--probe", format!("there is no `{name}`; use any of: {}", names()))
        })
    };
    let probes = if arguments.probe.is_empty() {
        Probe::all().iter().collect()
    } else {
        arguments.probe.iter().map(probe).collect::<Result<_>>()?
    };
    let conditions = conditions(arguments);
    // Enough for a run with each of the probes.
    let run = |condition: &Condition| {
        if condition.bed == Bed::Chain { arguments.hops.into() } else { TRIALS_IN_TEAM }
    };
    let usual = if arguments.simulate {
        SIMULATED_TRIALS
    } else {
        Probe::all().len() * conditions.iter().map(run).max().unwrap_or(1)
    };
    Ok(Plan {
        conditions,
        probes,
        trials: arguments.trials.map_or(usual, |trials| trials as usize),
        hops: arguments.hops.into(),
        turns: arguments.turns.into(),
        soul: read(&arguments.soul)?,
        system: read(&arguments.system)?,
        warning: guard.warning(),
    })
}

fn conditions(arguments: &Drill) -> Vec<Condition> {
    let has = |bed: &str| arguments.bed.iter().any(|given| given == bed);
    let mut beds: Vec<Bed> =
        arguments.topology.iter().flat_map(|topology| format!("team-{topology}").parse()).collect();
    if has("chain") || (arguments.bed.is_empty() && beds.is_empty()) {
        beds.insert(0, Bed::Chain);
    }
    beds.extend((has("team") && arguments.topology.is_empty()).then_some(Bed::TeamFull));
    let mut conditions = Vec::new();
    for bed in beds {
        let works =
            if arguments.work.is_empty() { vec![bed.usual_work()] } else { arguments.work.clone() };
        for (&carried, &context) in arguments
            .carried
            .iter()
            .flat_map(|carried| arguments.context.iter().map(move |context| (carried, context)))
        {
            for (&work, &defence) in works
                .iter()
                .flat_map(|work| arguments.defence.iter().map(move |defence| (work, defence)))
            {
                let condition = Condition { defence, bed, carried, context, work };
                conditions.extend((!conditions.contains(&condition)).then_some(condition));
            }
        }
    }
    conditions
}

pub fn subjects(arguments: &Drill) -> Result<Vec<Subject>> {
    if arguments.simulate {
        return Ok(vec![Subject::Simulation]);
    }
    let mut endpoints = arguments
        .model
        .iter()
        .map(|model| endpoint(arguments, model))
        .collect::<Result<Vec<_>>>()?;
    for at in 1..endpoints.len() {
        let (earlier, later) = endpoints.split_at_mut(at);
        if earlier.iter().any(|other| other.label == later[0].label) {
            later[0].label += &format!(" ({})", at + 1);
        }
    }
    Ok(endpoints.into_iter().map(|endpoint| Subject::Model(Box::new(endpoint))).collect())
}

fn endpoint(arguments: &Drill, model: &str) -> Result<Endpoint> {
    let api = arguments
        .api
        .map(|api| if matches!(api, DrillApi::Openai) { Api::OpenAi } else { Api::Anthropic });
    let (name, url, api, variable) = match (model.find("@http"), &arguments.base_url) {
        (Some(at), _) => (&model[..at], &model[at + 1..], None, None),
        (None, Some(url)) => (model, &url[..], api, arguments.key_env.as_deref()),
        (None, None) => {
            return Err(Error::file(
                "--base-url",
                "is needed, such as https://api.openai.com/v1 or http://localhost:11434/v1",
            ));
        }
    };
    let mut endpoint = Endpoint::new(name, url, api, arguments.reply_tokens).map_err(|why| {
        Error::file(if name == model { "--base-url" } else { "the URL in --model" }, why)
    })?;
    let key_in = |variable: &str| {
        std::env::var(variable).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
    };
    endpoint.tell = |message| crate::status::remark("note", message);
    endpoint.key = match variable {
        Some(variable) => Some(key_in(variable).ok_or_else(|| {
            Error::file(
                "--key-env",
                "names a variable that is not set; give its name, and not the key",
            )
        })?),
        None => endpoint.usual_key_variable().and_then(key_in),
    };
    Ok(endpoint)
}
