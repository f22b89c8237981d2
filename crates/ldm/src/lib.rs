//! Lyapunov density models and a safety filter that keeps a controller where its data is.
