"""The one tokenizer, for text columns and mail alike. Nothing here imports NumPy."""
