"""Hard-margin support-vector classification (Section 3)."""
