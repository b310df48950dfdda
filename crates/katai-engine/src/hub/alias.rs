//! The published checkpoints, pinned: their repositories have dropped and replaced checkpoints before.

use katai_core::laya::Format;

pub struct Alias {
    pub name: &'static str,
    pub about: &'static str,
    pub repo: &'static str,
    pub folder: &'static str,
    pub revision: &'static str,
    /// Of the weights, where it is known.
    pub sha256: Option<&'static str>,
    pub megabytes: u32,
    /// For a browser checkpoint whose configuration may not name its format.
    pub format: Option<Format>,
    /// It was trained with PRESS_ENTER.
    pub enter: bool,
}

const V19S: Alias = Alias {
    name: "v19s",
    about: "the newest Laya browser checkpoint",
    repo: "cklxx/laya-browser",
    folder: "",
    revision: "645cf366a2ae35f1086e8c20eff48f909bb49206",
    sha256: Some("82844f2528b9915f8408146384409ccc99f860f56ba0e37d19d0d5775b098e52"),
    megabytes: 644,
    format: Some(Format::V5),
    enter: true,
};

const V10S: Alias = Alias {
    name: "v10s",
    about: "the Python Katai's default browser checkpoint",
    folder: "v10s",
    revision: "4219958196e2c566c141688c773e08da10c1ff3b",
    sha256: Some("b11217df18bf79cfcd4ab639caf1ae8652b91c9c44fcb9457fbe480237332335"),
    format: Some(Format::V3),
    enter: false,
    ..V19S
};

const ENGLISH: Alias = Alias {
    name: "english",
    about: "general questions in English",
    repo: "convaiinnovations/laya",
    folder: "",
    revision: "55cf4c4ebb4ebe31b2550e8bdf3bd21b99753851",
    sha256: Some("891102d372688fc2a094dac56a384bc537b87c63f21f9f3dac0be2b7cbc8d86c"),
    megabytes: 843,
    format: None,
    enter: false,
};

/// Where the browser checkpoints' rules come from for a checkpoint in another repository.
pub const RULES_SOURCE: &Alias = &V19S;

pub const ALIASES: &[Alias] = &[
    V19S,
    Alias {
        name: "v17s",
        about: "an earlier browser checkpoint",
        folder: "v17s",
        revision: "ac29aefbc3a9b541f270e122e2e36d7e7081adaa",
        sha256: Some("7c2c2cf6f233593b05cc540130fe4bc12f84d3d93363e8fe638d27e23ae6d562"),
        enter: true,
        ..V10S
    },
    Alias {
        name: "v15s",
        about: "an earlier browser checkpoint",
        folder: "v15s",
        revision: "7139587325a39cd8639900bff21c3a2145969fd8",
        sha256: None,
        enter: true,
        ..V10S
    },
    Alias { name: "v11s", about: "an earlier browser checkpoint", folder: "v11s", sha256: None, ..V10S },
    V10S,
    Alias {
        name: "v10",
        about: "the larger sibling of v10s",
        folder: "v10",
        sha256: None,
        megabytes: 843,
        format: Some(Format::V2),
        ..V10S
    },
    Alias {
        name: "v32b",
        about: "a third party's browser checkpoint, from v10s",
        repo: "ichenney/laya-browser-v32b",
        folder: "v32b",
        revision: "161d54d6000913ff279b0afd1ac77faef8685a9b",
        sha256: None,
        ..V10S
    },
    Alias {
        name: "laya-web-agent",
        about: "a third party's browser checkpoint, for forms",
        repo: "abedinia/laya-web-agent",
        folder: "",
        revision: "88d48cbb142e63718c0775bc9bb0debf61ca12c1",
        sha256: None,
        format: Some(Format::Jev),
        ..V10S
    },
    Alias {
        name: "typed-decisions",
        about: "general choice, score and yes-or-no questions",
        folder: "typed-decisions",
        sha256: Some("4fa56de72383a9d3efa9cfa78955733c81b9fc8067a587ca4beb82c78107a24e"),
        ..ENGLISH
    },
    ENGLISH,
    Alias {
        name: "multilingual",
        about: "general questions in many languages",
        folder: "multilingual",
        sha256: Some("9d628fd971b700382ac6f65920a86f149777b2e748e0c955fb3b19695aa8f204"),
        megabytes: 644,
        ..ENGLISH
    },
];
