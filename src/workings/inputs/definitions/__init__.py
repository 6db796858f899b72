"""A firm's own terms and approved answers: their file, and what a model is shown of them."""
