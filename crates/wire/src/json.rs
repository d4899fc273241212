//! JSON as slices of the original text, so that whatever is not amended keeps its bytes.

use std::borrow::Cow;

use inoculate_harness::read_json;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::split::{Cursor, MAX_MEMBERS, string_end};
use crate::{Error, Result};

/// One value. Empty where a key is absent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Node<'a>(pub &'a str);

/// An object's keys and values, in order.
#[derive(Debug, Default)]
pub struct Object<'a> {
    pub fields: Vec<(Cow<'a, str>, Node<'a>)>,
    /// The items of the array that [`Node::object_with_list`] was asked for, whose own node is just `[`.
    pub list: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    pub fn is_absent(self) -> bool {
        matches!(self.0, "" | "null")
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_absent() { other } else { self }
    }

    /// Where it starts in a text that it is a slice of.
    pub fn offset_in(self, text: &str) -> usize {
        self.0.as_ptr().addr() - text.as_ptr().addr()
    }

    /// Empty for anything but a string.
    pub fn text(self) -> Cow<'a, str> {
        match self.0.strip_circumfix('"', '"') {
            Some(inner) if inner.as_bytes().contains(&b'\\') => {
                read_json::<String>(self.0).unwrap_or_default().into()
            }
            inner => inner.unwrap_or_default().into(),
        }
    }

    pub fn number(self) -> Option<u64> {
        self.0.parse().ok()
    }

    /// An array's items. Any other value stands for a list of itself, as Gemini has it.
    pub fn items(self) -> Result<Vec<Self>> {
        if !self.is_array() {
            return Ok(if self.is_absent() { Vec::new() } else { vec![self] });
        }
        items(&mut Cursor::new(self.0))
    }

    /// Empty for anything but an object.
    pub fn object(self) -> Result<Object<'a>> {
        if self.0.starts_with('{') { self.object_with_list("") } else { Ok(Object::default()) }
    }

    /// Splits the array under one key in the same pass, since it is most of a request.
    pub fn object_with_list(self, list: &str) -> Result<Object<'a>> {
        let (mut cursor, mut object) =
            (Cursor::new(self.0), Object { fields: Vec::with_capacity(8), list: Vec::new() });
        cursor.members(*b"{}", |cursor| {
            let (written, rest) = (Node(cursor.key()?), cursor.rest());
            let key = written.text();
            key.is_empty().then(|| written.validate()).transpose()?;
            let node = if rest.starts_with('[') && !list.is_empty() && is_named(&key, list) {
                object.list = items(cursor)?;
                &rest[..1]
            } else {
                cursor.value()?
            };
            object.fields.push((key, Node(node)));
            Ok(())
        })?;
        cursor.end().map(|()| object)
    }

    /// Refuses what is not JSON, which splitting alone would let by.
    pub fn validate(self) -> Result<()> {
        match serde_json::from_str::<IgnoredAny>(self.0) {
            Err(error) if !self.0.is_empty() => {
                Err(Error::Syntax(format!("{error} of one of its values")))
            }
            _ => Ok(()),
        }
    }

    /// Every string in it that could be prose: all values, and keys of more than a word.
    pub fn strings(self) -> impl Iterator<Item = Self> {
        pieces(self.0).filter(|piece| piece.starts_with('"')).map(Self).filter(move |string| {
            let after = &self.0[string.offset_in(self.0) + string.0.len()..];
            !after.trim_start().starts_with(':')
                || string.0.contains([' ', '\\'])
                || !string.0.is_ascii()
        })
    }

    /// `None` unless every parser would read it alike, and it has no more than [`MAX_MEMBERS`] in all.
    pub fn value(self) -> Option<Value> {
        fn keys(value: &Value) -> usize {
            match value {
                Value::Array(items) => items.iter().map(keys).sum(),
                Value::Object(fields) => fields.len() + fields.values().map(keys).sum::<usize>(),
                _ => 0,
            }
        }
        let count = |marks: &[char]| -> usize {
            let between = pieces(self.0).filter(|piece| !piece.starts_with('"'));
            between.map(|piece| piece.matches(marks).count()).sum()
        };
        if self.0.len() > MAX_MEMBERS && count(&[',', '[', '{']) > MAX_MEMBERS {
            return None;
        }
        read_json(self.0).ok().filter(|value| keys(value) == count(&[':']))
    }
}

impl<'a> Object<'a> {
    pub fn get(&self, name: &str) -> Result<Node<'a>> {
        let mut found = self.fields.iter().filter(|(key, _)| is_named(key, name));
        match (found.next(), found.next()) {
            (_, Some(_)) => Err(Error::Repeated(name.to_owned())),
            (only, None) => Ok(only.map(|(_, node)| *node).unwrap_or_default()),
        }
    }

    pub fn text(&self, name: &str) -> Result<Cow<'a, str>> {
        Ok(self.get(name)?.text())
    }

    pub fn object(&self, name: &str) -> Result<Self> {
        self.get(name)?.object()
    }

    /// Its JSON with some keys set to other JSON, or removed where that is empty.
    pub fn with(&self, changes: &[(&str, &str)]) -> String {
        let change =
            |key: &str| changes.iter().find(|(name, _)| is_named(key, name)).map(|(_, new)| *new);
        let old = self.fields.iter().map(|(key, node)| (&key[..], change(key).unwrap_or(node.0)));
        let is_new =
            |(name, _): &(&str, &str)| self.fields.iter().all(|(key, _)| !is_named(key, name));
        let fields =
            old.chain(changes.iter().copied().filter(is_new)).filter(|(_, json)| !json.is_empty());
        let fields: Vec<String> =
            fields.map(|(key, json)| format!("{}:{json}", quoted(key))).collect();
        format!("{{{}}}", fields.join(","))
    }
}

/// Servers in Go ignore case, and Gemini takes both `snake_case` and `camelCase`.
#[inline]
pub fn is_named(key: &str, name: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    let may_be = key
        .bytes()
        .next()
        .zip(name.bytes().next())
        .is_some_and(|(one, other)| one.eq_ignore_ascii_case(&other));
    may_be && (key == name || letters(key).eq(letters(name)))
}

pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

pub fn array(items: &[String]) -> String {
    format!("[{}]", items.join(","))
}

fn items<'a>(cursor: &mut Cursor<'a>) -> Result<Vec<Node<'a>>> {
    let mut items = Vec::new();
    cursor.members(*b"[]", |cursor| cursor.value().map(|item| items.push(Node(item))))?;
    Ok(items)
}

/// Strings with their quotation marks, and what lies between them.
fn pieces(mut json: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match json.find('"') {
            Some(0) => string_end(json.as_bytes(), 0),
            start => start,
        };
        let (piece, rest) = json.split_at(end.unwrap_or(json.len()));
        json = rest;
        Some(piece).filter(|piece| !piece.is_empty())
    })
}
