//! Finds the calls in the JavaScript through which some harnesses use their tools.

use std::collections::HashMap;

use serde_json::{Map, Value};
use tree_sitter::Node;

use super::allowance::{Allowance, MAX_DEPTH};
use super::job::job_in;
use super::{Effect, Place, Tools, patch, shell, unwrapped};
use crate::Harness;

/// How a script calls a tool.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// `await tools.NAME(...)`
    Codex,
    /// `await NAME(...)`
    OpenClaw,
}

impl Dialect {
    fn harness(self) -> Option<&'static Harness> {
        Harness::named(if self == Self::Codex { "codex" } else { "openclaw" })
    }

    /// Whether a script that uses this name may be calling a tool.
    fn reaches_tools(self, name: &str) -> bool {
        match self {
            Self::Codex => name == "tools",
            Self::OpenClaw => self.harness().is_some_and(|own| job_in(&own.tools, name).is_some()),
        }
    }
}

struct Script<'a> {
    source: &'a str,
    dialect: Dialect,
    constants: HashMap<&'a str, Option<Value>>,
    allowance: &'a Allowance,
}

pub fn effects(
    allowance: &Allowance,
    source: &str,
    dialect: Dialect,
    place: &Place,
) -> Vec<Effect> {
    let Some(tree) = allowance.parse(tree_sitter_javascript::LANGUAGE, source) else {
        return Vec::new();
    };
    let mut script = Script { source, dialect, constants: HashMap::new(), allowance };
    let (mut effects, mut literals, mut unexplained) = (Vec::new(), Vec::new(), 0);
    let mut stack = vec![tree.root_node()];
    while let Some(node) = stack.pop() {
        match node.kind() {
            "variable_declarator" | "assignment_expression" | "augmented_assignment_expression" => {
                script.assign(node)
            }
            "call_expression" => {
                if let Some((tool, input)) = script.tool_call(node) {
                    let (job, tool, input) =
                        unwrapped(&Tools::new(), dialect.harness(), tool, &input);
                    let is_nested = job == Some(super::Job::Script);
                    effects.extend(super::effects_within(
                        allowance,
                        job.filter(|_| !is_nested),
                        tool,
                        input,
                        place,
                    ));
                    unexplained -= 1;
                }
            }
            "identifier" if dialect.reaches_tools(script.text(node)) => unexplained += 1,
            "property_identifier" if script.text(node) == "tools" => unexplained += 1,
            "string" | "template_string" => literals.push(node),
            _ => {}
        }
        stack.extend(children(node).into_iter().rev());
    }
    // Where a call cannot be worked out, any of the script's strings may be its argument.
    if unexplained > 0 || tree.root_node().has_error() {
        let texts: Vec<String> =
            literals.into_iter().map(|node| script.literal(node, 0).0).collect();
        effects.extend(patch::effects(allowance, &texts.join("\n"), place));
        let commands = texts.iter().filter(|text| !text.contains("*** "));
        effects.extend(commands.flat_map(|text| shell::effects(allowance, text, place)));
        effects.extend([Effect::Send(None, texts.join("\n")), Effect::Opaque]);
    }
    // Tools that no description lists cannot be told from its own functions.
    effects.extend((dialect == Dialect::OpenClaw).then_some(Effect::Opaque));
    effects
}

impl<'a> Script<'a> {
    fn text(&self, node: Node) -> &'a str {
        &self.source[node.byte_range()]
    }

    /// A name that is given a value twice has none that can be relied on.
    fn assign(&mut self, node: Node) {
        let field = |names: [&str; 2]| names.iter().find_map(|name| node.child_by_field_name(name));
        let Some(mut target) = field(["name", "left"]) else { return };
        while let Some(object) = target.child_by_field_name("object") {
            target = object;
        }
        let value = field(["value", "right"]).and_then(|value| self.value(value, 0));
        self.constants.entry(self.text(target)).and_modify(|known| *known = None).or_insert(value);
    }

    fn tool_call(&mut self, call: Node) -> Option<(&'a str, Value)> {
        let function = call.child_by_field_name("function")?;
        let part = |name: &str| function.child_by_field_name(name).map(|part| self.text(part));
        let (way, tool) = match self.dialect {
            Dialect::Codex => (part("object")?, part("property")?),
            Dialect::OpenClaw => (self.text(function), self.text(function)),
        };
        self.dialect.reaches_tools(way).then_some(())?;
        let arguments =
            call.child_by_field_name("arguments").filter(|list| list.kind() == "arguments")?;
        let first = children(arguments).first().map(|first| self.value(*first, 0));
        Some((tool, first.unwrap_or(Some(Value::Null))?))
    }

    fn value(&mut self, node: Node, depth: usize) -> Option<Value> {
        let depth = Some(depth + 1).filter(|depth| *depth < MAX_DEPTH)?;
        self.allowance.spend(size_of::<Value>() + node.byte_range().len() / 8).then_some(())?;
        let field = |name: &str| node.child_by_field_name(name);
        let value = match node.kind() {
            "string" | "template_string" => match self.literal(node, depth) {
                (text, true) => text.into(),
                _ => return None,
            },
            "number" | "true" | "false" | "null" => self.text(node).parse().unwrap_or_default(),
            "identifier" | "shorthand_property_identifier" => {
                let known = self.constants.get(self.text(node))?.as_ref()?;
                // A value takes several times the memory of its JSON.
                self.allowance.spend(4 * known.to_string().len()).then_some(())?;
                known.clone()
            }
            "parenthesized_expression" => self.value(*children(node).last()?, depth)?,
            "binary_expression" if field("operator")?.kind() == "+" => {
                let left = self.value(field("left")?, depth)?;
                [left.as_str()?, self.value(field("right")?, depth)?.as_str()?].concat().into()
            }
            "array" => children(node)
                .into_iter()
                .map(|item| self.value(item, depth))
                .collect::<Option<_>>()?,
            "object" => children(node)
                .into_iter()
                .map(|pair| self.pair(pair, depth))
                .collect::<Option<Map<_, _>>>()?
                .into(),
            "call_expression" if self.text(field("function")?) == "String.raw" => {
                let template = field("arguments")?;
                let is_plain =
                    children(template).iter().all(|part| part.kind() != "template_substitution");
                self.text(template)
                    .strip_prefix('`')?
                    .strip_suffix('`')
                    .filter(|_| is_plain)?
                    .into()
            }
            _ => return None,
        };
        Some(value)
    }

    fn pair(&mut self, pair: Node, depth: usize) -> Option<(String, Value)> {
        let key = pair.child_by_field_name("key").unwrap_or(pair);
        let name = match key.kind() {
            "string" => self.literal(key, depth).0,
            "property_identifier" | "shorthand_property_identifier" => self.text(key).to_owned(),
            _ => return None,
        };
        Some((name, self.value(pair.child_by_field_name("value").unwrap_or(pair), depth)?))
    }

    /// A string's text, and whether that is all of it.
    fn literal(&mut self, node: Node, depth: usize) -> (String, bool) {
        let (mut units, mut is_whole) = (Vec::new(), true);
        for part in children(node) {
            match part.kind() {
                "escape_sequence" => units.extend(unescaped(&self.text(part)[1..])),
                "template_substitution" => {
                    let value = children(part).first().and_then(|inner| self.value(*inner, depth));
                    let text = value.as_ref().and_then(Value::as_str);
                    is_whole &= text.is_some();
                    units.extend(text.unwrap_or("$unknown").encode_utf16());
                }
                _ => units.extend(self.text(part).encode_utf16()),
            }
        }
        (String::from_utf16_lossy(&units), is_whole)
    }
}

/// In UTF-16, where two escapes may make one character.
fn unescaped(escape: &str) -> Vec<u16> {
    let digits = escape.strip_prefix(['u', 'x']).map(|digits| digits.trim_matches(['{', '}']));
    let code = digits
        .map_or_else(|| u32::from_str_radix(escape, 8), |digits| u32::from_str_radix(digits, 16));
    match (code, escape) {
        (Ok(code), _) => char::from_u32(code)
            .map_or(vec![code as u16], |character| character.encode_utf16(&mut [0; 2]).to_vec()),
        (_, "n") => vec![10],
        (_, "t") => vec![9],
        (_, "r") => vec![13],
        _ => escape.trim_matches(['\r', '\n']).encode_utf16().collect(),
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}
