"""The coin line: its posterior Q(L), and training at finite width."""
