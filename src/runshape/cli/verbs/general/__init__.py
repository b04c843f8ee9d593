"""The verbs that serve every subject."""
