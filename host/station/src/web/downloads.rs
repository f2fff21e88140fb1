//! The exports and the PDFs.

use anyhow::Result;
use axum::extract::{Path, Query, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use pitchline_documents::Document;

use super::api::{OfLot, OfPart};
use super::{Shared, answer};
use crate::store::Filter;
use crate::{export, papers};

fn download(kind: &'static str, name: &str, bytes: Vec<u8>) -> impl IntoResponse + use<> {
    ([(CONTENT_TYPE, kind.to_owned()), (CONTENT_DISPOSITION, format!("attachment; filename={name}"))], bytes)
}

/// It is named by the plain words of its title.
fn pdf(document: Document) -> Result<impl IntoResponse> {
    let words: Vec<&str> =
        document.title.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("-").chars().take(100).collect();
    Ok(download("application/pdf", &format!("{name}.pdf"), pitchline_documents::pdf(&document)?))
}

pub async fn csv(State(station): Shared, Query(filter): Query<Filter>) -> Response {
    answer(|| Ok(download("text/csv; charset=utf-8", "results.csv", export::csv(&station.store, &filter, &|_, _| {})?)))
}

pub async fn dfq(State(station): Shared, Query(filter): Query<Filter>) -> Response {
    answer(|| {
        Ok(download("text/plain; charset=utf-8", "results.dfq", export::dfq(&station.store, &filter, &|_, _| {})?))
    })
}

pub async fn scan_certificate(State(station): Shared, Path(scan): Path<i64>) -> Response {
    answer(|| pdf(papers::of_scan(&station.store, scan)?))
}

pub async fn lot_certificate(State(station): Shared, Query(lot): Query<OfLot>) -> Response {
    answer(|| pdf(papers::of_lot(&station.store, &lot.find(&station.store)?)?))
}

pub async fn process_report(State(station): Shared, Query(OfPart { part, .. }): Query<OfPart>) -> Response {
    answer(|| pdf(papers::of_part_number(&station.store, &part)?))
}

pub async fn study_report(State(station): Shared, Path(study): Path<i64>) -> Response {
    answer(|| pdf(papers::of_study(&station.store, study)?))
}
