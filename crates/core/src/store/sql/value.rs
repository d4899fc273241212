//! Values on their way into a statement, and out of its rows.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Digest, Error, Result};

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
}

/// A value in a column of JSON text.
pub struct Json<T>(pub T);

pub trait Parameter {
    fn value(&self) -> Result<Value<'_>>;
}

pub trait Column: Sized {
    fn of(value: &Value) -> Option<Self>;
}

/// A column, or a tuple of them.
pub trait Row: Sized {
    fn read(values: &[Value]) -> Option<Self>;
}

impl Value<'_> {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
            Self::Null | Self::Integer(_) => &[],
        }
    }

    pub fn owned(&self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Integer(number) => Value::Integer(*number),
            Self::Text(text) => Value::Text(text.to_string().into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.to_vec().into()),
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

macro_rules! parameters {
    ($($kind:ty => |$given:ident| $value:expr;)*) => {$(
        impl Parameter for $kind {
            fn value(&self) -> Result<Value<'_>> {
                let $given = self;
                Ok($value)
            }
        }
    )*};
}

parameters! {
    i64 => |number| Value::Integer(*number);
    u32 => |number| Value::Integer((*number).into());
    bool => |truth| Value::Integer((*truth).into());
    str => |text| Value::Text(text.into());
    String => |text| Value::Text(text.into());
    Path => |path| Value::Text(path.to_string_lossy());
    [u8] => |bytes| Value::Bytes(bytes.into());
    Digest => |digest| Value::Bytes(digest.bytes().into());
    Value<'_> => |value| value.clone();
}

impl<T: Parameter + ?Sized> Parameter for &T {
    fn value(&self) -> Result<Value<'_>> {
        T::value(self)
    }
}

impl<T: Parameter> Parameter for Option<T> {
    fn value(&self) -> Result<Value<'_>> {
        self.as_ref().map_or(Ok(Value::Null), T::value)
    }
}

impl<T: Serialize> Parameter for Json<T> {
    fn value(&self) -> Result<Value<'_>> {
        let text =
            serde_json::to_string(&self.0).map_err(|error| Error::State(error.to_string()))?;
        Ok(Value::Text(text.into()))
    }
}

macro_rules! columns {
    ($($kind:ty => |$value:ident| $read:expr;)*) => {$(
        impl Column for $kind {
            fn of($value: &Value) -> Option<Self> {
                $read
            }
        }
    )*};
}

columns! {
    i64 => |value| if let Value::Integer(number) = value { Some(*number) } else { None };
    u32 => |value| i64::of(value)?.try_into().ok();
    bool => |value| Some(i64::of(value)? != 0);
    String => |value| Some(value.text()?.to_owned());
    PathBuf => |value| Some(value.text()?.into());
    Vec<u8> => |value| Some(value.bytes().to_vec());
    Digest => |value| value.bytes().try_into().ok().map(Digest);
}

impl<T: Column> Column for Option<T> {
    fn of(value: &Value) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::of(value).map(Some) }
    }
}

impl<T: DeserializeOwned> Column for Json<T> {
    fn of(value: &Value) -> Option<Self> {
        serde_json::from_str(value.text()?).ok().map(Self)
    }
}

impl<T: Column> Row for T {
    fn read(values: &[Value]) -> Option<Self> {
        T::of(values.first()?)
    }
}

macro_rules! tuples {
    ($($($column:ident)*;)*) => {$(
        impl<$($column: Column),*> Row for ($($column),*) {
            fn read(values: &[Value]) -> Option<Self> {
                let mut values = values.iter();
                Some(($($column::of(values.next()?)?),*))
            }
        }
    )*};
}

tuples! { A B; A B C; A B C D; A B C D E; A B C D E F G; }
