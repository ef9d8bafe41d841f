"""Self-contained HTML pages: one about a run, and one about a cohort."""
