"""GDL text to a typed tree and back."""
