"""The Lark grammar of GDL."""
