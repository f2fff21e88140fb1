//! Recipes, and an inspection's result.

pub mod measurement;
pub mod recipe;
