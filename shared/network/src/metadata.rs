//! What a YOLO file says of itself. The values are Python literals.

use anyhow::{Context, Result, ensure};
use tract_onnx::pb::tensor_shape_proto::dimension::Value::DimValue;
use tract_onnx::pb::type_proto::Value::TensorType;
use tract_onnx::pb::{ModelProto, ValueInfoProto};

/// For a model with dynamic axes that states no size.
const USUAL_SIDE: i64 = 640;
const LONGEST_SIDE: i64 = 4096;

#[derive(Clone)]
pub struct Metadata {
    /// The input's width and height.
    pub size: [usize; 2],
    pub class_names: Vec<String>,
    /// Set for a model that wants the thread upright at this scale. Any other gets the whole frame.
    pub pixels_per_pitch: Option<f32>,
}

impl Metadata {
    pub fn of(model: &ModelProto) -> Result<Self> {
        let value = |key: &str| model.metadata_props.iter().find(|entry| entry.key == key).map(|entry| &*entry.value);
        let task = value("task").unwrap_or("detect");
        ensure!(task == "detect", "its task is {task}, and only detection models are taken");
        let class_names = quoted_texts(value("names").unwrap_or_default());
        ensure!(!class_names.is_empty(), "its metadata names no classes, as a YOLO export does");
        let graph = model.graph.as_ref().context("it holds no graph")?;
        let shape = graph.input.first().and_then(shape).unwrap_or_default();
        let [None | Some(1), None | Some(3), height, width] = shape[..] else {
            anyhow::bail!("its input is not one RGB picture: export it with a batch of 1");
        };
        let stated: Vec<i64> = value("imgsz")
            .unwrap_or_default()
            .split(['[', ',', ']'])
            .filter_map(|word| word.trim().parse().ok())
            .collect();
        let size = [(width, stated.last()), (height, stated.first())]
            .map(|(fixed, stated)| fixed.or(stated.copied()).unwrap_or(USUAL_SIDE));
        ensure!(
            size.iter().all(|side| (32..=LONGEST_SIDE).contains(side)),
            "its input's sides are not 32 to {LONGEST_SIDE} pixels"
        );
        let pixels_per_pitch = value("pixels_per_pitch").and_then(|text| text.parse().ok());
        Ok(Self { size: size.map(|side| side as usize), class_names, pixels_per_pitch })
    }
}

/// A dynamic axis is `None`.
fn shape(input: &ValueInfoProto) -> Option<Vec<Option<i64>>> {
    let TensorType(tensor) = input.r#type.as_ref()?.value.as_ref()?;
    let axes = tensor.shape.as_ref()?.dim.iter();
    Some(axes.map(|axis| if let Some(DimValue(length @ 1..)) = axis.value { Some(length) } else { None }).collect())
}

/// The strings in a literal such as `{0: 'pit', 1: "maker's mark"}`.
fn quoted_texts(literal: &str) -> Vec<String> {
    let (mut texts, mut letters) = (Vec::new(), literal.chars());
    while let Some(quote) = letters.find(|letter| ['\'', '"'].contains(letter)) {
        let mut text = String::new();
        while let Some(letter) = letters.next().filter(|&letter| letter != quote) {
            text.extend(if letter == '\\' { letters.next() } else { Some(letter) });
        }
        texts.push(text);
    }
    texts
}

#[test]
fn class_names_may_hold_quotes_and_commas() {
    let literal = r#"{0: 'pit, deep', 1: "maker's mark", 2: '1/2" \'cut\'', 3: 'Gießfehler'}"#;
    assert_eq!(quoted_texts(literal), ["pit, deep", "maker's mark", "1/2\" 'cut'", "Gießfehler"]);
}
