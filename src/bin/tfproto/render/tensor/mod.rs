//! Tensors on a screen.
