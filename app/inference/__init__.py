"""The routes that read new text with a model: /infer, /labels and /evaluate."""
