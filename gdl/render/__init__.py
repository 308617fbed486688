"""Programs and models as pictures, pages and queries."""
