"""The actions that open a dialog, by subject. Each imports it only then: launch stays short."""
