// This spec has no kernel of its own: its plan calls others.
