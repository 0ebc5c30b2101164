//! What a query means, as far as the model can tell.
//!
//! The model has an embedding for any text, and that of nonsense is as close to every meme as a good description is to
//! its own. So most of what a query has in common with nonsense is taken out of it.

use std::sync::Arc;

use bowerbird_model::{Embedding, is_unspaced};
use bowerbird_vision::{DIMENSIONS, Model, QueryEncoder, VisionError};
use quick_cache::sync::Cache;
use tokio::{sync::Mutex, task::spawn_blocking};

use crate::{half_the_cores, models::LocalModels};

const NONSENSE: [&str; 4] = ["kqjx", "vbnzt ouwlk", "hgfwqpz", "ertkv zuhq mdlwy"];
const TAKEN_OUT: f32 = 0.75;
/// The likeness from which a picture shows what a query says, and the same for a query that may be nonsense.
const LEAST_LIKENESS: f32 = 0.035;
const LEAST_IF_DOUBTFUL: f32 = 0.075;
/// A query may be nonsense if it is this close to that, or if the model has to spell it out in pieces this short.
const DOUBTFUL_COSINE: f32 = 0.9;
const DOUBTFUL_CHARS_PER_TOKEN: f32 = 3.1;

#[derive(Clone)]
pub(crate) struct Meaning {
    pub embedding: Embedding,
    /// A picture's likeness is its cosine times this.
    pub scale: f32,
    pub least_likeness: f32,
}

struct Encoder {
    model: QueryEncoder,
    /// Of length 1.
    nonsense: Vec<f32>,
}

impl Encoder {
    fn load(models: &LocalModels) -> Result<Self, VisionError> {
        let (mut model, mut sum) = (models.folder.query_encoder(half_the_cores())?, [0.0; DIMENSIONS]);
        for text in NONSENSE {
            sum.iter_mut().zip(model.embed(text)?).for_each(|(sum, value)| *sum += value);
        }
        let length = dot(&sum, &sum).sqrt();
        Ok(Self { model, nonsense: sum.iter().map(|value| value / length).collect() })
    }

    fn meaning(&mut self, text: &str) -> Result<Meaning, VisionError> {
        let whole = self.model.embed(text)?;
        let shared = dot(&whole, &self.nonsense);
        let own =
            Vec::from_iter(whole.iter().zip(&self.nonsense).map(|(value, part)| value - TAKEN_OUT * shared * part));
        let tokens = self.model.token_count(text);
        let is_spelt_out = tokens > 2
            && (text.chars().count() as f32) < DOUBTFUL_CHARS_PER_TOKEN * tokens as f32
            && !bowerbird_model::tokens(text).iter().any(|token| is_unspaced(token));
        let least_likeness = if is_spelt_out || shared >= DOUBTFUL_COSINE { LEAST_IF_DOUBTFUL } else { LEAST_LIKENESS };
        Ok(Meaning { embedding: Embedding::new(&own), scale: dot(&own, &own).sqrt(), least_likeness })
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(crate) struct Meanings {
    /// Loaded on first use.
    encoder: Arc<Mutex<Option<Encoder>>>,
    /// A query comes again for each further page.
    recent: Cache<String, Meaning>,
}

impl Meanings {
    pub(crate) fn new() -> Self {
        Self { encoder: Arc::default(), recent: Cache::new(256) }
    }

    /// `None` without a model that works. The search then goes by words alone, and the status tells why.
    pub(crate) async fn of(&self, models: &Arc<LocalModels>, text: &str) -> Option<Meaning> {
        if let Some(known) = self.recent.get(text) {
            return Some(known);
        }
        let mut encoder = self.encoder.clone().lock_owned().await;
        if encoder.is_none() && !models.is_worth_loading(Model::Meaning) {
            return None;
        }
        let (models, query) = (models.clone(), text.to_owned());
        let embed = move || {
            if encoder.is_none() {
                *encoder = models.note_load(Model::Meaning, Encoder::load(&models)).ok();
            }
            encoder.as_mut()?.meaning(&query).inspect_err(|error| tracing::warn!("cannot embed a query: {error}")).ok()
        };
        let meaning = spawn_blocking(embed).await.ok()??;
        self.recent.insert(text.into(), meaning.clone());
        Some(meaning)
    }
}
