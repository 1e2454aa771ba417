"""Sight between upright prisms. `scene` describes the table and `queries` asks about it."""
